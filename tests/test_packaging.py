import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from zipfile import ZipFile

import pytest

ROOT = Path(__file__).parents[1]
INSTALL_SCRIPT = ROOT / "packaging" / "desktop" / "install.sh"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="desktop entries are Linux's")


def run_python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], check=True, capture_output=True, **options)


def test_wheel_built_from_sdist_contains_every_module_and_resource(tmp_path):
    pytest.importorskip("hatchling")
    run_python("-m", "hatchling", "build", "-t", "sdist", "-d", tmp_path, cwd=ROOT)
    (sdist,) = tmp_path.glob("*.tar.gz")
    run_python("-m", "tarfile", "--extract", sdist, tmp_path)
    unpacked = tmp_path / sdist.name.removesuffix(".tar.gz")
    run_python("-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=unpacked)
    with ZipFile(*tmp_path.glob("*.whl")) as wheel:
        wheel_files = set(wheel.namelist())
    modules = {path.relative_to(ROOT).as_posix() for path in ROOT.glob("mazebench/**/*.py")}
    data = {
        f"mazebench/{path.relative_to(ROOT).as_posix()}" for path in ROOT.glob("resources/**/*.*")
    }
    assert modules | data <= wheel_files


def test_piped_output_is_utf_8_for_any_code_page():
    cp1252_env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert (
        "Dyna-Q−" in run_python("-m", "mazebench", "list", cwd=ROOT, env=cp1252_env).stdout.decode()
    )


@pytest.mark.skipif(sys.platform == "win32", reason="a shell script cannot be sys.executable")
def test_launcher_acts_as_interpreter_for_joblib_workers(tmp_path):
    app = tmp_path / "app"
    app.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{ROOT}/packaging/launcher.py" "$@"\n')
    app.chmod(0o755)
    script = f"""
import sys
sys.executable = {str(app)!r}
from joblib.externals.loky import ProcessPoolExecutor
with ProcessPoolExecutor(1) as workers:
    print(workers.submit(pow, 2, 5).result())
"""
    process = run_python("-c", script, text=True, timeout=60)
    assert (process.stdout, process.stderr) == ("32\n", "")


@pytest.fixture
def share(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "share"))
    return tmp_path / "share"


@linux_only
@pytest.mark.skipif(not shutil.which("gio"), reason="needs GLib's launcher")
def test_desktop_entry_opens_project_with_special_characters_in_path(tmp_path, share):
    (directory := tmp_path / 'my "$apps"').mkdir()
    program, arguments_path, project = (
        directory / "mazebench",
        tmp_path / "told",
        tmp_path / "a b.mazebench",
    )
    program.write_text(
        f'#!/bin/sh\nprintf "%s|" "$@" >{arguments_path}.part && mv {arguments_path}.part '
        f"{arguments_path}\n"
    )
    program.chmod(0o755)
    subprocess.run(["sh", INSTALL_SCRIPT, program], check=True)
    subprocess.run(["gio", "launch", share / "applications/mazebench.desktop", project], check=True)
    deadline = time.monotonic() + 10
    while not arguments_path.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert arguments_path.read_text() == f"open|{project}|"


@linux_only
def test_removing_desktop_entry_deletes_all_installed_files(share):
    subprocess.run(["sh", INSTALL_SCRIPT, sys.executable], check=True)
    assert {path.suffix for path in share.rglob("mazebench.*")} == {".desktop", ".png", ".xml"}
    subprocess.run(["sh", INSTALL_SCRIPT, "--remove"], check=True)
    assert not list(share.rglob("*mazebench*"))
