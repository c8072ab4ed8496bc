import pytest

import mazebench
from mazebench.training.optimality import is_optimal
from tests.mazes import create_maze

GREEDY = {"policy": "greedy", "initial_value": 0}


@pytest.mark.parametrize("rows", ["S...G ..... ..... .....", "S...G ..... ..... ~...."])
@pytest.mark.parametrize("slip", [0, 0.001])
def test_only_shortest_path_is_optimal_with_zero_step_cost(rows, slip):
    world = create_maze(rows, slip=slip)
    runs = [mazebench.train(world, "q-learning", seed=s, episodes=50, **GREEDY) for s in range(20)]
    assert {(result.path_length == 4, is_optimal(result)) for result in runs} == {(1, 1), (0, 0)}


def test_detour_around_mud_is_optimal():
    result = mazebench.train(create_maze("S~G ..."), "dyna-q")
    assert (result.path_length, is_optimal(result)) == (4, True)


@pytest.mark.parametrize(
    "world", [create_maze("S.........G", slip=0.2, step_reward=-0.085), "frozen-lake"]
)
def test_exact_policy_is_optimal_for_any_seed(world):
    assert all(is_optimal(mazebench.train(world, "value-iteration", seed=s)) for s in range(10))
