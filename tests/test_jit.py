import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import pytest

from mazebench import precompile
from mazebench.cli.main import run
from mazebench.core import jit, kernel_cache
from mazebench.core.kernel_cache import CACHE_DIRECTORY


def do_nothing():
    pass


def test_concurrently_defined_kernels_use_package_cache_directory():
    before, interval = numba.config.CACHE_DIR, sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    with ThreadPoolExecutor(4) as threads:
        kernels = list(threads.map(jit.kernel, [do_nothing] * 200))
    sys.setswitchinterval(interval)
    assert {Path(function.stats.cache_path).parent for function in kernels} == {CACHE_DIRECTORY}
    assert before == numba.config.CACHE_DIR


def test_every_module_with_kernels_is_part_of_the_cache_key():
    root = Path(jit.__file__).parents[1]
    packages = {
        path.relative_to(root).parts[0]
        for path in root.rglob("*.py")
        if re.search(r"@(kernel|inlined)", path.read_text(encoding="utf-8"))
    }
    assert "algorithms" in packages
    assert packages <= set(kernel_cache.KERNEL_PACKAGES)


def add_one(value):
    return value + 1


def zero_the_middle(data):
    third = len(data) // 3
    return data[:third] + bytes(third) + data[2 * third :]


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(kernel_cache, "CACHE_DIRECTORY", tmp_path / "cache")
    return tmp_path / "cache"


def is_loaded_from_cache():
    """Compile or load a new dispatcher, as a new process would."""
    function = jit.kernel(add_one)
    assert function(1) == 2
    return bool(function.stats.cache_hits)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda data: data[:40], zero_the_middle, lambda _: b"text"]
)
def test_damaged_cache_file_is_rewritten(cache_directory, suffix, damage):
    assert not is_loaded_from_cache()
    (path,) = cache_directory.rglob(f"*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    assert not is_loaded_from_cache()
    assert is_loaded_from_cache()


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_unwritable_cache_file_is_bypassed(cache_directory, suffix):
    is_loaded_from_cache()
    (path,) = cache_directory.rglob(f"*.{suffix}")
    path.unlink()
    path.mkdir()  # unlike file permissions, this also blocks root
    assert not is_loaded_from_cache()


def test_cache_directory_replaced_after_import_is_bypassed(cache_directory):
    function = jit.kernel(add_one)
    shutil.rmtree(cache_directory)
    cache_directory.touch()
    assert function(1) == 2


def test_eof_error_in_a_command_is_not_reported_as_an_interrupt(monkeypatch):
    def raise_eof_error():
        raise EOFError

    monkeypatch.setattr(precompile, "get_tasks", raise_eof_error)
    with pytest.raises(EOFError):
        run(["compile"])
