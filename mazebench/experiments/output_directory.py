"""A study's output directory: ownership checks, and copies of the inputs for reproduction."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from mazebench.core.errors import InputError
from mazebench.experiments.output_files import OutputFiles
from mazebench.experiments.plan import Plan
from mazebench.experiments.result_store import DATABASE_FILENAME, ResultStore
from mazebench.experiments.spec import STUDY_FILENAME, read_study
from mazebench.io.filesystem import add_error_context
from mazebench.io.project import ProjectFile

REPORT_FILENAME, FIGURES_DIRECTORY, LEARNERS_DIRECTORY = "report.html", "figures", "learners"
TABLE_NAMES = "runs", "summary", "curves", "settings", "tests", "published"
GENERATED_PATTERNS = (
    REPORT_FILENAME,
    f"{FIGURES_DIRECTORY}/*.svg",
    f"{FIGURES_DIRECTORY}/*.png",
    *(f"{name}.csv" for name in TABLE_NAMES),
)
FILE_SUFFIXES = ".csv", ".html", ".json", ".mazebench", ".pdf", ".png", ".svg", ".toml", ".zip"


@contextmanager
def open_output_directory(
    plan: Plan, directory: Path, force: bool
) -> Iterator[tuple[ResultStore, OutputFiles]]:
    """Lock `directory` for `plan`, and yield its result store and output files.

    It must be new, empty or this study's. With `force` it may be any study's, and is reset.
    """
    with add_error_context(directory):
        if directory.suffix.lower() in FILE_SUFFIXES and not directory.exists():
            raise InputError(f'a study writes a directory, not a "{directory.suffix}" file')
        if directory.is_file():
            raise InputError("is a file; name a folder")
        directory.mkdir(parents=True, exist_ok=True)
        if not (directory / DATABASE_FILENAME).exists() and any(directory.iterdir()):
            if not (
                (directory / STUDY_FILENAME).exists()
                and read_study(directory / STUDY_FILENAME).versions
            ):
                raise InputError("holds other files; name a new or an empty folder")
            if not force:
                raise InputError("holds a study's results; name another folder, or add --force")
    with closing(ResultStore(directory)) as store:
        if store.get_fingerprint() not in (None, plan.fingerprint) and not force:
            raise InputError(
                f"{directory}: holds another study, or this one with other versions; "
                "name another folder, or add --force"
            )
        files = OutputFiles(directory, store)
        if force or not store.get_fingerprint():
            store.reset_study(plan.fingerprint)
            files.delete_generated(GENERATED_PATTERNS)
        _copy_inputs(plan, directory, files)
        yield store, files


def _copy_inputs(plan: Plan, directory: Path, files: OutputFiles) -> None:
    for world in plan.worlds:
        if world.needs_copy:
            with files.reserve_path(str(world.spec.world)) as path:
                ProjectFile(path).write(world.project)
    filenames = [Path(source.filename).name.casefold() for source in plan.sources]
    for index, source in enumerate(plan.sources):
        prefix = f"{index + 1}-" if len(set(filenames)) < len(filenames) else ""
        files.write_file(f"{LEARNERS_DIRECTORY}/{prefix}{Path(source.filename).name}", source.code)
    with suppress(InputError):
        if read_study(directory / STUDY_FILENAME) == plan.study:
            return  # keeps any comments that the user has added
    files.write_file(STUDY_FILENAME, plan.study.toml().encode())
