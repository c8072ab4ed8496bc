"""File access with one-line error messages and atomic writes."""

import os
import shutil
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import time
from typing import BinaryIO
from uuid import uuid4

from pydantic import ValidationError

from mazebench.core.cancellation import raise_if_cancelled
from mazebench.core.errors import InputError
from mazebench.core.values import format_validation_error

TEMPORARY_PREFIX = ".mazebench-"
STALE_SECONDS = 3600


@contextmanager
def add_error_context(location: object) -> Iterator[None]:
    """Raise I/O and validation errors as InputError, prefixed with `location` (file or line)."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{location}: {(error.strerror or str(error)).lower()}") from None
    except UnicodeDecodeError:
        raise InputError(f"{location}: not UTF-8 text; save it as UTF-8") from None
    except ValidationError as error:
        raise InputError(f"{location}: {format_validation_error(error)}") from None
    except InputError as error:
        separator = ", " if str(error).startswith("line ") else ": "
        error.args = (f"{location}{separator}{error}",)
        raise


def read_text(path: Path, max_megabytes: int) -> str:
    """Return the UTF-8 text of `path`; reject a file larger than `max_megabytes`."""
    if path.stat().st_size > max_megabytes * 2**20:
        raise InputError(f"larger than the limit of {max_megabytes} MB")
    return path.read_text(encoding="utf-8-sig")


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` when the block exits without an error."""
    target = Path(os.path.realpath(path))
    prefix = f"{TEMPORARY_PREFIX}{zlib.crc32(os.fsencode(target.name)):08x}"
    temporary_path = target.parent / f"{prefix}{uuid4().hex}.part"
    with add_error_context(path):
        raise_if_cancelled()
        check_writable(target)
        _delete_stale_temporary_files(target.parent, prefix)
        try:
            with temporary_path.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            raise_if_cancelled()
            if target.exists():
                shutil.copymode(target, temporary_path)
            temporary_path.replace(target)
        finally:
            temporary_path.unlink(missing_ok=True)


def check_writable(target: Path) -> None:
    """Raise InputError unless `target` is writable; a rename would ignore its type and mode."""
    if target.exists() and not target.is_file():
        raise InputError("is a directory" if target.is_dir() else "is not a plain file")
    if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
        raise InputError("is read-only; save under another name")
    if target.parent.exists() and not os.access(target.parent, os.W_OK):
        raise InputError("its folder is read-only; save in another")


def _delete_stale_temporary_files(directory: Path, prefix: str) -> None:
    """Delete temporary files of killed processes: any with `prefix`, and others once stale."""
    for temporary_path in directory.glob(f"{TEMPORARY_PREFIX}{'[0-9a-f]' * 32}*.part"):
        with suppress(OSError):
            if (
                temporary_path.name.startswith(prefix)
                or time() - temporary_path.stat().st_mtime > STALE_SECONDS
            ):
                temporary_path.unlink()


def write_bytes(content: bytes, path: Path) -> None:
    """Write `content` atomically to `path`, creating its parent directory if needed."""
    with add_error_context(path.parent):
        path.parent.mkdir(exist_ok=True)
    with write_atomically(path) as file:
        file.write(content)


def check_output_path(output_path: Path, force: bool) -> None:
    """Raise InputError unless `output_path` is writable and, without `force`, does not exist.

    Call it before the work, to fail early, and after it, since the file may have appeared since.
    """
    with add_error_context(output_path):
        if not output_path.parent.is_dir():
            raise InputError(f"there is no folder {output_path.parent}")
        if output_path.is_dir():
            raise InputError("is a folder; name a file")
        if (output_path.exists() or output_path.is_symlink()) and not force:
            raise InputError("already exists; choose another name, or add --force")
        check_writable(output_path.resolve())


def check_suffix(path: Path, suffixes: Collection[str], content: str) -> None:
    """Refuse `path` unless its suffix is in `suffixes`; `content` names what is to be written."""
    if path.suffix.lower() not in suffixes:
        expected = " or ".join(filter(None, suffixes))
        raise InputError(
            f'{path}: {content} cannot be written as "{path.suffix}"; end the name in {expected}'
        )


def is_same_file(first: str | Path, second: str | Path) -> bool:
    """Return whether both paths exist and refer to one file."""
    try:
        return Path(first).samefile(second)
    except OSError:
        return False


def check_not_input(output: Path, inputs: Iterable[str | Path]) -> None:
    """Refuse an `output` that would replace one of the operation's `inputs`."""
    if any(is_same_file(output, path) for path in inputs):
        raise InputError(f"{output}: is also an input; choose another name")
