"""The location of the built-in presets, legends and studies."""

from pathlib import Path


def get_resource_directory() -> Path:
    """Return `resources/`: inside the package when installed, and beside it in a checkout."""
    package_directory = Path(__file__).parents[1]
    return (
        package_directory / "resources"
        if (package_directory / "resources").is_dir()
        else package_directory.parent / "resources"
    )
