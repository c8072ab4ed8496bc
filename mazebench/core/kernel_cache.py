"""The on-disk cache of compiled kernels. A damaged or unwritable cache only costs a compilation."""

import hashlib
import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache
from numba.core.serialize import dumps
from platformdirs import user_cache_path

# The packages that define kernels, or constants and functions that kernels use.
KERNEL_PACKAGES = ("algorithms", "core", "evaluation", "policies", "reward_analysis", "worlds")


def _get_cache_directory() -> Path:
    """Name it after the kernels' sources: numba misses a change to a callee in another file."""
    package = Path(__file__).parents[1]
    digest = hashlib.sha256()
    if getattr(sys, "frozen", False):  # numba would drop what the app's other program has cached
        digest.update(Path(sys.executable).name.encode())
    for name in KERNEL_PACKAGES:
        for source in sorted((package / name).rglob("*.py")):
            digest.update(source.read_bytes())
    return user_cache_path("mazebench") / f"kernels-{digest.hexdigest()[:16]}"


CACHE_DIRECTORY = _get_cache_directory()
_CONFIG_LOCK = Lock()  # numba.config.CACHE_DIR is global, and two threads may import kernels


class _VerifiedCacheFile(IndexDataCacheFile):
    """Each entry has a checksum (zlib's) and its own key, so that wrong code is never loaded."""

    def save(self, key: object, data: object) -> None:
        with suppress(OSError):
            super().save(key, zlib.compress(dumps((key, data)), level=1))

    def load(self, key: object) -> object:
        with suppress(Exception):  # unpickling a damaged file can raise any exception
            stored_key, data = pickle.loads(zlib.decompress(super().load(key)))
            if stored_key == key:
                return data
        return None

    def _load_index(self) -> object:
        try:
            return super()._load_index()
        except Exception:
            return {}  # the next save rewrites the index


class _KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        source_stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _VerifiedCacheFile(
            self.cache_path, self._impl.filename_base, source_stamp
        )

    def save_overload(self, signature: object, data: object) -> None:
        with suppress(OSError):  # the directory has been replaced or made read-only
            super().save_overload(signature, data)


def create_cache(function: Callable[..., Any]) -> object:
    """Return a numba cache for `function`; it stores nothing if no directory is writable."""
    with _CONFIG_LOCK:
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE_DIRECTORY)
        try:
            return _KernelCache(function)
        except RuntimeError:
            return NullCache()
        finally:
            numba.config.CACHE_DIR = previous
