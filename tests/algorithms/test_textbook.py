import numpy as np
import pytest

import mazebench

FIRST_EPISODE_MEAN_STEPS = 868.7  # a random walk's exact mean


def test_the_first_episode_is_a_random_walk():
    steps = np.array([mazebench.train("dyna-maze", seed=s, episodes=1).steps for s in range(3000)])
    error = steps.std() / len(steps) ** 0.5
    assert steps.mean() == pytest.approx(FIRST_EPISODE_MEAN_STEPS, abs=3 * error)


def test_value_propagates_backwards_from_goal_on_dyna_maze():
    run = mazebench.start("dyna-maze")
    positive_cells = []
    for episode in (1, 2, 10):
        list(run.iter_slices(episodes=episode))
        positive_cells.append(np.argwhere(run.get_snapshot().layers["Values"] > 0).tolist())
    assert positive_cells[0] == [[1, 8]]
    assert 1 < len(positive_cells[1]) < len(positive_cells[2])
