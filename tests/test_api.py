import pytest

import mazebench
from mazebench import InputError


@pytest.mark.parametrize(
    "call",
    [
        lambda: mazebench.demonstrate("dyna-maze", seed=-1),
        lambda: mazebench.train("dyna-maze", seed=1.5),
        lambda: mazebench.train("dyna-maze", "t-rex", demos=[[1], [2]]),
        lambda: mazebench.train("dyna-maze").act((1, 2)),
        lambda: mazebench.train("dyna-maze").act(54),
        lambda: mazebench.solve("dyna-maze", start="1,2"),
    ],
)
def test_bad_input_raises_input_error(call):
    with pytest.raises(InputError):
        call()


def test_start_and_goal_can_be_swapped():
    assert mazebench.solve("dyna-maze", start=(0, 8), goal=(2, 0)).shortest_path == 14


def test_run_on_other_demonstrations_keeps_project_demonstrations():
    own, other = (mazebench.demonstrate("muddy-field", seed=seed) for seed in (0, 1))
    result = mazebench.train("muddy-field", demos=other)
    project = mazebench.load("muddy-field")
    assert list(project.with_run(result).demonstrations) == other
    assert list(project.replace_fields(demonstrations=own).with_run(result).demonstrations) == own


@pytest.mark.parametrize(
    ("algorithm", "figure"), [("max-entropy", "agreement"), ("t-rex", "ranking_accuracy")]
)
def test_algorithm_metrics_are_result_attributes(algorithm, figure):
    result = mazebench.train("muddy-field", algorithm, demos=mazebench.demonstrate("muddy-field"))
    assert getattr(result, figure) == result.summary()[figure] > 0.5
    assert not hasattr(result, "agreeement")
