"""The ``leanfit`` command: flags in, a library call, text out.

A module that defines a command imports NumPy and everything heavier inside its functions, so
that ``--help`` is immediate.
"""

import atexit
import contextlib
import os
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter, UnknownOptionError

import leanfit
from leanfit.cli.console import notice, streams
from leanfit.cli.startup import on_one_stack, tune_process
from leanfit.cli.values import refuse_fractions
from leanfit.core.registry import KINDS

BAD_INPUT = 2
INTERRUPTED = 130
CLOSED_PIPE = 141


def application() -> App:
    """Return the parser: a command for each registered kind, and those for saved models."""
    app = App(
        name="leanfit",
        help="Find the smallest model that fits.",
        help_format="plaintext",
        version=leanfit.__version__,
        default_parameter=Parameter(negative=()),
        config=refuse_fractions,
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for kind in KINDS.values():
        if kind.command:
            app.command(f"{kind.folder}.command:command", name=kind.command, help=kind.summary)
    app.command(
        "leanfit.cli.predict:predict", name="predict", help="Evaluate a saved model on a file."
    )
    app.command(
        "leanfit.cli.export:export", name="export", help="Write a saved model as code or CSV."
    )
    app.command(
        "leanfit.cli.compile:compile_kernels", name="compile", help="Compile ahead of first use."
    )
    return app


@streams()
def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status. Without `arguments`, it owns the process."""
    if arguments is None:
        tune_process()
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: notice(str(message))
            status = application()(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except KeyboardInterrupt:
        notice("interrupted")
        if arguments is None:  # Python would wait here for threads that are fitting or compiling
            with contextlib.suppress(OSError):
                sys.stdout.flush()
            os._exit(INTERRUPTED)
        return INTERRUPTED
    except BrokenPipeError:
        return CLOSED_PIPE
    except (CycloptsError, ValueError, OSError, MemoryError, ModuleNotFoundError) as error:
        if sys.flags.dev_mode:
            raise
        notice(f"error: {_explain(error)}")
        return BAD_INPUT
    return status or 0


def run() -> NoReturn:
    """Be the whole program: run the command, and exit without freeing each library's objects."""
    status: list[int] = []
    atexit.register(lambda: status and os._exit(*status))  # registered first, so it runs last
    status.append(on_one_stack(main))
    sys.exit(*status)


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, MemoryError):
        return f"Out of memory. {error}"
    if isinstance(error, UnknownOptionError) and error.command_chain:
        flag = (error.token.keyword or error.token.value).partition("=")[0]
        if owners := ", ".join(_commands_with(flag)):
            return f"{error.command_chain[0]} has no {flag}. It belongs to leanfit {owners}."
    return str(error).strip()


def _commands_with(flag: str) -> list[str]:
    app = application()
    names = [name for name in app if not name.startswith("-")]
    flags = {name: app[name].assemble_argument_collection() for name in names}
    return [name for name in names if any(flag in each.names for each in flags[name])]
