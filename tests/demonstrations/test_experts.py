import numpy as np
import pytest

import mazebench
from mazebench import InputError
from mazebench.demonstrations.ranks import rank_demonstrations
from mazebench.demonstrations.settings import UNEQUAL_NOISE_LEVELS
from tests.mazes import create_maze


def test_expert_achieves_optimal_return_under_slip():
    demos = mazebench.demonstrate("icy-bridge", count=2000, style="expert")
    returns = [
        entry.total_reward
        for entry in rank_demonstrations(mazebench.load("icy-bridge").maze, demos)
    ]
    assert np.mean(returns) == pytest.approx(mazebench.solve("icy-bridge").optimal_return, abs=0.03)


def test_unequal_demonstrators_alternate_and_smaller_count_is_prefix():
    few, more = (mazebench.demonstrate("mixed-company", count=n, style="unequal") for n in (5, 9))
    assert ([demo.by for demo in few], few) == (list(UNEQUAL_NOISE_LEVELS), more[:5])


def test_unsupported_style_options_are_rejected():
    with pytest.raises(InputError, match="never ends"):
        mazebench.demonstrate(create_maze("S.#G"), style="expert")
    with pytest.raises(InputError, match="only stumbling has a skill"):
        mazebench.demonstrate("dyna-maze", style="expert", skill=0.1)


@pytest.mark.parametrize("side", [3, 5, 20])
def test_macrocell_maze_has_two_rewarded_cells_and_round_trips_as_text(side, tmp_path):
    for seed in range(30):
        world = mazebench.generate("macrocells", rows=side, columns=side, seed=seed).maze
        weights = np.unique(world.get_rewards())
        assert np.count_nonzero(weights) >= 2
        assert weights.sum() == pytest.approx(1)
    mazebench.convert(world, tmp_path / "m.txt")
    assert mazebench.load(tmp_path / "m.txt").maze == world
