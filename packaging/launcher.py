"""Where the frozen app starts. It has no Python beside it, so it is also its own workers."""

import multiprocessing
import os
import runpy
import sys
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

LOKY = "joblib.externals.loky.backend"
TRACKERS = tuple(f"from {each}.resource_tracker import main;" for each in (LOKY, "multiprocessing"))


def keep_libraries_to_ourselves() -> None:
    """The browser that shows a report must not load our copies of the system's libraries."""
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"  # a worker then finds them by itself
    for name in ("QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
        os.environ.pop(name, None)
    if sys.platform == "linux":
        os.environ.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
            os.environ["LD_LIBRARY_PATH"] = original


def keep_the_font_list() -> None:
    """PyInstaller gives matplotlib a new folder in each process, which a killed worker leaves."""
    with suppress(KeyError, OSError):
        Path(os.environ["MPLCONFIGDIR"]).rmdir()
    os.environ["MPLCONFIGDIR"] = str(user_cache_path("mazebench") / "matplotlib")


def serve_joblib(arguments: list[str]) -> None:
    """joblib starts its helpers as if this program were Python. If this is one, never return."""
    match arguments:
        case ["-m", module, *rest] if module == f"{LOKY}.popen_loky_posix":
            sys.argv[1:] = rest
            runpy.run_module(module, run_name="__main__")
        case ["--multiprocessing-fork", pipe] if pipe.isdecimal():
            from joblib.externals.loky.backend.popen_loky_win32 import main

            main(int(pipe), os.getppid())
        case [*_, "-c", code] if code.startswith(TRACKERS):
            exec(code, {})
        case _:
            return
    sys.exit()


if __name__ == "__main__":
    keep_libraries_to_ourselves()
    keep_the_font_list()
    serve_joblib(sys.argv[1:])
    multiprocessing.freeze_support()

    from mazebench.cli.main import main

    main()
