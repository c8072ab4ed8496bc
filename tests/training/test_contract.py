"""Conformance tests for every algorithm."""

import gc
from copy import deepcopy
from itertools import cycle

import pytest

import mazebench
from mazebench import InputError
from mazebench.algorithms.registry import ALGORITHMS
from mazebench.algorithms.tabular import minigrid_env, q_lambda, td_control
from mazebench.training.run_seeker import RunSeeker
from tests.mazes import create_maze
from tests.scripted_demonstrators import load_task

OPENED = create_maze("S...G .~#.. S...H", step_reward=-0.01)
CHANGING = (
    create_maze("S.#.G .~#.. S...H", step_reward=-0.01)
    .with_change(333)
    .with_tiles(OPENED.tiles, 333)
)
SLIPPERY = OPENED.replace_fields(rules=OPENED.rules.replace_fields(slip=0.2, episode_limit=30))
DOORS = create_maze("S.#.G K.X.L ..#..", moves="heading")
BALLS = create_maze("S.... ..O.. ....G", moves="heading", senses="view").with_change(333)
KERNELS = (
    td_control.train_until_converged,
    td_control.train_until_limits,
    q_lambda.run_training_steps,
    minigrid_env.run_greedy_episodes,
)
TASK = load_task("DoorKey-5x5")
SHORT_BUDGETS = {
    "ppo": {"steps": 2100, "epochs": 1},
    "t-rex": {"fit_steps": 50, "policy_steps": 30_000},
}
SHORT_BUDGETS["value-iteration"] = {"sweeps": 2000}
CLASSIC_METHODS = "cloning", "linear-program", "apprenticeship", "max-entropy", "irleed"
SHORT_BUDGETS |= {name: {"iterations": 60} for name in CLASSIC_METHODS}
SHORT_BUDGETS |= {name: {"steps": 30_000} for name in ALGORITHMS.keys() - SHORT_BUDGETS}


@pytest.fixture(params=[name for name in ALGORITHMS if name != "linear-q"])
def start(request):
    def start(world=CHANGING, seed=0):
        if (
            incompatibility := ALGORITHMS[request.param]
            .settings.resolve_settings(world, {}, {})
            .get_incompatibility(world)
        ):
            pytest.skip(incompatibility)
        uses_demonstrations = ALGORITHMS[request.param].min_demonstrations
        demonstrations = mazebench.demonstrate(world) if uses_demonstrations else None
        short_budget = SHORT_BUDGETS.get(request.param, {})
        return mazebench.start(
            world, request.param, demos=demonstrations, seed=seed, **short_budget
        )

    return start


def strip_timing(result):
    return result.replace_fields(seconds=0)


@pytest.mark.parametrize("world", [CHANGING, SLIPPERY, DOORS, BALLS, TASK])
def test_slice_size_and_snapshots_do_not_change_result(start, world):
    sliced, sizes = start(world), cycle([(0, 1), (1, 9), (7, 1), (1000, 3), (3, 9), (10**5, 500)])
    while not sliced.get_progress().stop:
        sliced.advance(*next(sizes))
        sliced.get_snapshot()
    assert strip_timing(sliced.get_result()) == strip_timing(start(world).finish())


def test_seed_zero_is_reproducible_and_other_seed_differs(start):
    first, again, other = (start(seed=seed).finish() for seed in (0, 0, 1))
    assert first.snapshot == again.snapshot
    assert first.snapshot != other.snapshot or first.recipe.algorithm in (
        *CLASSIC_METHODS,
        "value-iteration",
    )


@pytest.mark.parametrize("world", [CHANGING, DOORS, TASK])
def test_copy_continues_identically_without_recompiling(start, world):
    run = start(world)
    run.finish(steps=1e2)
    assert strip_timing(deepcopy(run).finish()) == strip_timing(run.finish())
    assert all(len(kernel.signatures) <= 1 for kernel in KERNELS)


def test_live_changes_are_recorded_and_repeat_exactly(start):
    run = start()
    first = run.finish(steps=50)
    run.change(SLIPPERY)
    second = run.finish(steps=400)
    run.change(OPENED)
    stopped = run.finish()
    run.change(CHANGING.replace_fields(changes=()))
    result = run.finish()
    assert [change.step for change in result.recipe.changes] == [
        checkpoint.steps for checkpoint in (first, second, stopped)
    ]
    assert strip_timing(mazebench.repeat(result)) == strip_timing(result)


def test_stopped_run_repeats_to_same_step(start):
    result = start().finish(steps=123)
    assert strip_timing(mazebench.repeat(result)) == strip_timing(result)


@pytest.mark.parametrize("world", [SLIPPERY, TASK])
def test_rewind_restores_episode_snapshot(start, world):
    run, snapshots = start(world), {}
    for episode in range(1, 9):
        list(run.iter_slices(episodes=episode))
        snapshots[episode] = run.get_snapshot()
    rewind = RunSeeker(run.run_config, interval=0)
    for episode in (7, 2, 8, 5, 5, 1):
        list(rewind.seek_episode(episode))
        assert rewind.run.get_snapshot() == snapshots[episode]


def test_acting_in_the_environment_gives_the_reported_return(start):
    world = create_maze("S..# .~.G", step_reward=-0.01, episode_limit=20)
    result, env = start(world).finish(), world.make_env()
    cell, rewards, terminated = env.reset(seed=0)[0], [], False
    while not terminated and len(rewards) < 20:
        cell, reward, terminated, _, _ = env.step(result.act(cell))
        rewards.append(reward)
    assert sum(rewards) == pytest.approx(result.mean_return)
    assert result.path_length == (len(rewards) if terminated else None)


def test_a_heading_maze_can_be_edited_live_and_the_run_repeats(start):
    run = start(DOORS)
    run.finish(steps=1500)
    run.change(create_maze("S...G K.X.L ..#..", moves="heading"))
    result = run.finish()
    assert result.shortest_path == 4
    assert strip_timing(mazebench.repeat(result)) == strip_timing(result)


def test_invalid_change_does_not_modify_run():
    run = mazebench.start(OPENED, "dyna-q")
    for change in (
        {"maze": "dyna-maze"},
        {"settings": {"memory": 2}},
        {"settings": {"alpha": 7}},
        {"maze": create_maze("SG")},
        {"maze": DOORS},
    ):
        with pytest.raises(InputError):
            run.change(**change)
    assert strip_timing(run.finish()) == strip_timing(mazebench.train(OPENED, "dyna-q"))


def test_setting_change_applies_from_its_step():
    run = mazebench.start("dyna-maze", planning_steps=0, steps=300)
    run.finish(steps=100)
    run.change(settings={"planning_steps": 9})
    assert run.finish().backups == 100 + 200 * 10


@pytest.mark.parametrize("world", ["muddy-field", "MiniGrid-DoorKey-6x6-v0"])
def test_run_creates_no_reference_cycles(world):
    """Reference cycles would retain large tables; in the GUI, possibly indefinitely."""
    demos = mazebench.demonstrate(world, count=4)
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        mazebench.train(world, "t-rex", demos=demos, controls="off")
        gc.collect()
        garbage_types = {type(instance) for instance in gc.garbage}
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert not {cls for cls in garbage_types if cls.__module__.startswith("mazebench")}
