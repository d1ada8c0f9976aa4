"""Writing files so that a failure never leaves half of one."""

import contextlib
import errno
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

PathLike = str | os.PathLike[str]

# A file that may be written but not replaced: it is another's, or in another's folder, or mounted.
_IRREPLACEABLE = (errno.EPERM, errno.EACCES, errno.EROFS, errno.EBUSY, errno.EINVAL)
_MOST_LINKS = 40  # as many as Linux follows


def write(path: PathLike, content: str | bytes) -> None:
    """Put `content` in the file at `path`, or fail and leave it as it was. Text is UTF-8.

    The file keeps its owner, its permissions and its other names. A pipe, a device, or an open
    stream such as /dev/stdout is added to.
    """
    data = content.encode() if isinstance(content, str) else content
    target = Path(path)
    check_writable(target)
    with naming(path):
        if (descriptor := _descriptor(target)) is not None:
            if sys.stdout:
                sys.stdout.flush()
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(data)
        elif is_special(target):
            target.write_bytes(data)
        elif not _replace(target.resolve(), data):
            _overwrite(target, data)


def check_writable(path: Path) -> None:
    """Raise the error that writing to `path` would meet, before any work is spent."""
    if path.is_dir():
        raise IsADirectoryError(f"Cannot write {path}: it is a folder. Name a file.")
    folder = Path(os.path.realpath(path)).parent
    if not folder.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {folder}.")
    # Only trying shows what access lists forbid, or that a spreadsheet has locked the file.
    with naming(path):
        if (descriptor := _descriptor(path)) is not None:
            os.write(descriptor, b"")
        elif not is_special(path):
            try:
                os.close(os.open(path, os.O_WRONLY))
            except FileNotFoundError:
                draft = _draft(folder)
                draft.touch()
                draft.unlink()


def is_special(path: Path) -> bool:
    """Say whether there is something at `path` that holds no content, such as a pipe."""
    return path.exists() and not path.is_file()


@contextlib.contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Make a failure to write name `path`, where it would name a draft or nothing."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or str(error)
        if isinstance(error, PermissionError):
            cause += ". Name another file, or close any program that has this one open"
        raise OSError(error.errno, cause, os.fspath(path)) from None


@contextlib.contextmanager
def replacing(target: Path) -> Iterator[BinaryIO]:
    """Open a draft that takes the place of `target` if all goes well, and else vanishes."""
    draft = _draft(target.parent)
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _draft(folder: Path) -> Path:
    return folder / f".leanfit-{secrets.token_hex(8)}.tmp"


def _descriptor(path: Path) -> int | None:
    """Return the open descriptor that a name such as /dev/stdout or /dev/fd/3 stands for."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _replace(target: Path, data: bytes) -> bool:
    """Swap in a new file in one step. Return False if it could not be all that the old one is."""
    old = target.stat() if target.exists() else None
    if old and old.st_nlink > 1:
        return False
    try:
        with replacing(target) as draft:
            if old:  # first, so that a private file's content is never open to others
                new = os.fstat(draft.fileno())
                if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
                    os.fchown(draft.fileno(), old.st_uid, old.st_gid)
                shutil.copystat(target, draft.name)
            draft.write(data)
    except OSError as error:
        if old and error.errno in _IRREPLACEABLE:
            return False
        raise
    return True


def _overwrite(target: Path, data: bytes) -> None:
    """Write over a file where it lies. It keeps its space meanwhile, so it can be put back."""

    def put(start: bytes, length: int) -> None:
        with target.open("r+b") as file:
            file.write(start)
            file.flush()
            os.fsync(file.fileno())
            file.truncate(length)

    with target.open("rb") as file:
        old = file.read(len(data)), file.seek(0, os.SEEK_END)
    try:
        put(data, len(data))
    except BaseException:
        put(*old)
        raise
