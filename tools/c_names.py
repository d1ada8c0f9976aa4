"""List the names that an exported C function must not take, by asking the compiler.

Run it with GCC and glibc:  python tools/c_names.py > src/leanfit/io/exporters/c_names.txt
"""

import re
import subprocess
import textwrap

# A function that shares a name with one of the C library's replaces it for the whole program.
LINKED = """
    complex ctype dirent dlfcn errno fcntl fenv inttypes locale poll setjmp signal string strings
    sys/ioctl sys/mman sys/socket sys/stat sys/time sys/times sys/wait threads time uchar unistd
    wchar wctype
"""
# Macros clash only where their header is included, as these nearly always are.
INCLUDED = "assert float math stdarg stdbool stddef stdio stdlib"
KEYWORDS = """
    alignas alignof asm auto bool break case char const constexpr continue default do double else
    enum errno extern false float for goto if inline int long main nullptr register restrict return
    short signed sizeof static static_assert struct switch thread_local true typedef typeof
    typeof_unqual union unsigned void volatile while
"""


def includes(headers: str) -> str:
    """Return C that includes each of the headers."""
    return "".join(f"#include <{header}.h>\n" for header in headers.split())


def gcc(source: str, *flags: str) -> str:
    """Return all that the compiler says."""
    command = ["gcc", "-fdiagnostics-plain-output", *flags, "-x", "c", "-"]
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    return done.stdout + done.stderr


def declared(source: str) -> set[str]:
    """Return the names in `source` that cannot be declared again as something else."""
    source = gcc(source, "-E", "-P")
    words = sorted(set(re.findall(r"\b[A-Za-z]\w*", source)) - set(KEYWORDS.split()))
    trials = "".join(f"extern struct trial {word};\n" for word in words)
    errors = gcc(f'{source}\n#line 1 "trials"\n{trials}', "-fsyntax-only")
    return {words[int(line) - 1] for line in re.findall(r"trials:(\d+):\d+: error", errors)}


if __name__ == "__main__":
    macros = re.findall(r"#define ([A-Za-z]\w*)", gcc(includes(INCLUDED), "-E", "-dM"))
    names = {*KEYWORDS.split(), *macros, *declared(includes(LINKED + INCLUDED))}
    print(textwrap.fill(" ".join(sorted(names)), 100))
