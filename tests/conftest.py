import os

import pytest
from hypothesis import HealthCheck, settings

from mazebench.algorithms import registry

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

# Use the same examples on every machine, and no deadline because a first call may compile.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_learners_left_loaded():
    yield
    registry._loaded_plugins.clear()
