"""PyInstaller's recipe for the app: a folder, as one file would be unpacked on every start."""

import py_compile
import shutil
import sys
from importlib.metadata import version
from importlib.util import cache_from_source
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

HERE = Path(SPECPATH)
ROOT = HERE.parent
ICON = str(HERE / "desktop" / "mazebench.png")
SOURCES = [path.relative_to(ROOT) for path in sorted((ROOT / "mazebench").rglob("*.py"))]
# Named in strings, where PyInstaller cannot see them.
NAMED = "minigrid", "gymnasium.envs.classic_control", "minari.dataset", "joblib.externals.loky"
UNWANTED = ["dask", "distributed", "hypothesis", "mypy", "pytest", "readline", "tkinter", "tornado"]
# Our copy of GTK would meet the themes and settings of another version.
GTK = "libqgtk3", "libgtk-3", "libgdk-3"


def module_of(source):
    return ".".join(source.with_suffix("").parts).removesuffix(".__init__")


def bytecode_of(source):
    """Our modules ship as source, and a read-only app could not keep what it compiled."""
    cached = Path(cache_from_source(source))
    mode = py_compile.PycInvalidationMode.CHECKED_HASH
    made = Path(workpath, "bytecode", cached)
    py_compile.compile(ROOT / source, made, str(source), doraise=True, invalidation_mode=mode)
    return str(cached), str(made), "DATA"


def needed(entry):
    """Not PyTorch's own test programs, nor GTK, nor the record of where the checkout was."""
    path = Path(entry[0])
    if path.parts[:2] in (("torch", "bin"), ("torch", "test")):
        return path.stem == "torch_shm_manager"
    return path.name != "direct_url.json" and not path.name.startswith(GTK)


found = Analysis(
    [str(HERE / "launcher.py")],
    pathex=[str(ROOT)],
    hiddenimports=[
        *map(module_of, SOURCES),
        "qtawesome",  # never imported, but its place is looked up
        *(module for package in NAMED for module in collect_submodules(package)),
    ],
    datas=[
        (str(ROOT / "resources"), "mazebench/resources"),
        *collect_data_files("stable_baselines3"),
        *collect_data_files("qtawesome", includes=["fonts/materialdesignicons6-*"]),
        # A study records versions, and the libraries' licences travel with them.
        *copy_metadata("mazebench", recursive=True),
        *copy_metadata("minari"),
    ],
    excludes=UNWANTED,
    hooksconfig={"matplotlib": {"backends": ["Agg", "SVG", "PDF"]}},
    # numba caches only what has a source file, and `compiled.py` names the cache after them.
    module_collection_mode={"mazebench": "py"},
)
archive = PYZ(found.pure)


def program(name, **options):
    icon = None if sys.platform == "linux" else ICON
    return EXE(archive, found.scripts, exclude_binaries=True, name=name, icon=icon, **options)


if sys.platform == "win32":  # there a program has a console always, or never
    programs = [program("mazebench"), program("mazebench-window", console=False)]
elif sys.platform == "darwin":  # Finder gives the file to open as an event
    programs = [program("mazebench", console=False, argv_emulation=True)]
else:
    programs = [program("mazebench")]

contents = [*filter(needed, found.binaries + found.datas), *map(bytecode_of, SOURCES)]
folder = COLLECT(*programs, contents, name="mazebench", upx=False)

if sys.platform == "linux":
    shutil.copytree(HERE / "desktop", Path(folder.name, "desktop"))
elif sys.platform == "darwin":
    project = {
        "CFBundleTypeName": "mazebench project",
        "CFBundleTypeExtensions": ["mazebench"],
        "CFBundleTypeRole": "Editor",
    }
    BUNDLE(
        folder,
        name="mazebench.app",
        icon=ICON,
        version=version("mazebench"),
        info_plist={"CFBundleDocumentTypes": [project]},
    )
