"""T-REX in heading worlds."""

import numpy as np
import pytest
from minigrid.minigrid_env import MiniGridEnv
from minigrid.utils.baby_ai_bot import BabyAIBot

import mazebench
from mazebench import Demonstration, InputError, Preference
from mazebench.algorithms.imitation.preference_pairs import PreferencePairs
from mazebench.algorithms.imitation.trex_settings import TRexSettings
from mazebench.algorithms.tabular import heading_base
from mazebench.algorithms.tabular.minigrid_env import RewardTable
from mazebench.evaluation.minigrid_score import rollout_policy
from mazebench.worlds.episode_runner import EpisodeRunner
from mazebench.worlds.step_encoder import StepEncoder
from mazebench.worlds.tiles import Tile
from tests.mazes import create_maze
from tests.rankings import rank_in_order
from tests.scripted_demonstrators import (
    create_preference_cases,
    load_task,
    record_demonstration,
    record_session,
)

PREFERENCE_CASES = create_preference_cases()


def train_trex(world, demos, **settings):
    return mazebench.train(world, "t-rex", demos=demos, **{"controls": "off", **settings})


@pytest.mark.parametrize(
    ("name", "least"), [("Empty-6x6", 0.95), ("DoorKey-6x6", 0.95), ("Dynamic-Obstacles-6x6", 0.9)]
)
def test_four_imperfect_demonstrations_solve_the_tasks_of_the_study(name, least):
    world = load_task(name)
    for seed, demos in enumerate(
        (record_session(world, 4, 1), mazebench.demonstrate(world, count=4))
    ):
        assert train_trex(world, demos, seed=seed).mean_return >= least


@pytest.mark.parametrize("name", PREFERENCE_CASES)
def test_policy_follows_either_ranking_and_tolerates_wrong_pairs(name):
    case = PREFERENCE_CASES[name]
    for preferred, wrong_fraction in ((0, 0), (1, 0.15)):
        ranking, budget = case.create_ranking(preferred, 5, seed=0), {"policy_steps": 500_000}
        assert case.is_followed(
            train_trex(case.world, ranking, wrong_pairs=wrong_fraction, **budget), preferred
        )


@pytest.mark.parametrize(
    "settings",
    [{}, {"method": "original", "fit_steps": 20}, {"solver": "ppo", "policy_steps": 2048}],
)
@pytest.mark.parametrize("drawn", [False, True])
def test_learner_does_not_use_true_reward(monkeypatch, drawn, settings):
    """Changing every source of the true reward must not change what is learned."""
    world = load_task("LavaGapS5").to_editable() if drawn else load_task("LavaGapS5")
    demos, settings = (
        rank_in_order(record_session(world, 4, 0)),
        {"policy_steps": 50_000, **settings},
    )
    first = train_trex(world, demos, **settings)
    monkeypatch.setattr(MiniGridEnv, "_reward", lambda self: -5.0 * self.step_count)
    monkeypatch.setattr(heading_base, "compute_goal_reward", lambda _, steps: -5.0 * steps)
    create_reward_table = RewardTable.from_maze.__func__
    monkeypatch.setattr(
        RewardTable,
        "from_maze",
        lambda maze, learned: create_reward_table(RewardTable, maze, learned or 1 / 0),
    )
    second = train_trex(world, [demo.replace_fields(world=None) for demo in demos], **settings)
    assert (first.snapshot.reward, first.steps) == (second.snapshot.reward, second.steps)
    assert first.snapshot.policy == second.snapshot.policy
    assert first.snapshot.measures != second.snapshot.measures


def test_engine_learned_reward_matches_replay():
    case = PREFERENCE_CASES["drawn: a goal behind a door"]
    run = mazebench.start(
        case.world, "t-rex", demos=case.create_ranking(0, 3, 0, 0.2), controls="off"
    )
    result = run.finish()
    rollout_policy(runner := EpisodeRunner(case.world), result.act)
    replay_rewards = result.snapshot.reward.compute_step_rewards(
        StepEncoder(case.world), runner.get_trajectory()
    )
    assert {3, 5} <= set(runner.actions)
    assert run._learner._solver._evaluate_policy()["paid"] == pytest.approx(
        [replay_rewards.mean(0).sum()]
    )


def test_the_controls_show_what_the_ranking_added():
    world = load_task("Dynamic-Obstacles-5x5")
    result = train_trex(world, record_session(world, 4, 0), controls="on", policy_steps=300_000)
    assert result.success_rate == 1
    constant = result.controls["constant_cost"]
    assert (constant.mean_return, constant.collision_rate) == (-1, 1)
    alone = train_trex(world, record_session(world, 4, 0), ranks="shuffled", policy_steps=300_000)
    assert result.summary()["controls"]["shuffled_ranks"]["mean_return"] == alone.mean_return


def test_notes_report_looping_and_deliberate_termination():
    world = load_task("LavaGapS5")
    demos, budget = mazebench.demonstrate(world), {"policy_steps": 200_000}
    original = train_trex(world, demos, method="original", fit_steps=50, **budget)
    assert original.time_out_rate == 1
    assert "exploits the reward: it loiters" in original.snapshot.notes[-1]
    assert (
        "on purpose" in train_trex(world, demos, method="constant-cost", **budget).snapshot.notes[0]
    )
    assert train_trex(world, demos, **budget).snapshot.notes == ()


def test_the_original_method_learns_from_snippets_a_reward_of_the_state_between_0_and_1():
    case = PREFERENCE_CASES["drawn: round a ring"]
    result = train_trex(case.world, case.create_ranking(1, 3, 0), method="original", fit_steps=200)
    reward, steps = result.reward, result.snapshot.reward.steps
    assert reward[5, 2:7].mean() > reward[0, 2:7].mean() + 0.1
    assert 0 <= steps.min() < steps.max() <= 1
    assert np.ptp(steps.reshape(len(steps), -1, 4), axis=-1).max() == 0  # by action


def test_stage_includes_all_earlier_stages():
    world, short_budget = load_task("Empty-5x5"), {"policy_steps": 1000}
    demos = record_session(world, 10, 0)
    staged, first_six = (
        train_trex(world, demos, stage=2, **short_budget),
        train_trex(world, demos[:6], **short_budget),
    )
    assert (
        staged.snapshot == first_six.snapshot != train_trex(world, demos, **short_budget).snapshot
    )
    with pytest.raises(InputError, match="and has 0 up to stage 1"):
        train_trex(world, [demo.replace_fields(stage=2) for demo in demos], stage=1)


@pytest.mark.parametrize(
    ("settings", "turned"), [({"wrong_pairs": 0.15}, 7), ({"ranks": "reversed"}, 45)]
)
def test_wrong_pairs_inverts_that_fraction(settings, turned):
    pairs = PreferencePairs.from_ranking(
        range(10), range(10), [], TRexSettings(**settings), np.random.default_rng(0)
    )
    assert np.sum(pairs.better > pairs.worse) == turned


@pytest.mark.parametrize("moves", ["compass", "heading"])
@pytest.mark.parametrize("row", [0, 2])
def test_answered_queries_change_learned_reward(moves, row):
    """Both demonstrations follow the middle row; the simulated preferences favour `row`."""
    world = create_maze("..... S...G .....", moves=moves)
    straight = (2,) * 4 if moves == "heading" else (1,) * 4
    pause = (6,) if moves == "heading" else (3,)
    demos, answers = [Demonstration(actions=pause * n + straight) for n in (0, 8)], []

    def get_preference_key(rated):
        rows = np.unique(rated.episode.cells) // 5
        return rated.episode.terminated, np.sum(rows == row) - np.sum(rows == 2 - row)

    for _ in range(8):
        result = train_trex(world, demos, preferences=answers)
        worse, better = sorted(mazebench.examine(result).question, key=get_preference_key)
        assert worse.demonstration.seed == better.demonstration.seed
        tie = get_preference_key(worse) == get_preference_key(better)
        answers.append(Preference(better=better.demonstration, worse=worse.demonstration, tie=tie))
    reward = train_trex(world, demos, preferences=answers).reward
    assert reward[row].mean() > reward[2 - row].mean() + 0.1


def test_the_learned_return_rises_with_the_true_one_on_unseen_episodes():
    world = load_task("DoorKey-5x5")
    evaluation = mazebench.examine(
        train_trex(world, record_session(world, 4, 0), policy_steps=200_000)
    )
    terminated = [rated for rated in evaluation.unseen if rated.episode.terminated]
    returns = [(rated.true_return, rated.learned_return) for rated in terminated]
    assert len(set(returns)) > 10
    assert np.corrcoef(np.transpose(returns))[0, 1] > 0.95
    assert [rated.rewards.shape[1] for rated in evaluation.demonstrations] == [
        len(demo.actions) for demo in record_session(world, 4, 0)
    ]


@pytest.mark.parametrize("name", ["Dynamic-Obstacles-5x5", "LavaGapS5"])
def test_agent_reaches_goal_when_all_demonstrations_collide(name):
    world = load_task(name)
    crashes = [Demonstration(seed=0, actions=actions) for actions in ((0, 2), (0, 1, 0, 2))]
    if "Lava" in name:
        crashes = [
            record_demonstration(world, seed, 0.1, terminal_tile=Tile.LAVA) for seed in range(3)
        ]
    result = train_trex(world, crashes, policy_steps=300_000)
    assert result.success_rate == 1
    assert any("No demonstration reaches a goal" in note for note in result.snapshot.notes)


def test_long_pause_in_best_demonstration_does_not_reward_idling():
    world = load_task("DoorKey-6x6")
    first, *rest = (record_demonstration(world, seed, 0.2) for seed in range(4))
    demos = rank_in_order([first.replace_fields(actions=(6,) * 100 + first.actions), *rest])
    assert train_trex(world, demos).mean_return > 0.9


def test_insufficient_budget_note_suggests_larger_budget():
    world = mazebench.generate("perfect", rows=41, columns=41)
    notes = train_trex(world, mazebench.demonstrate(world), policy_steps=1000).snapshot.notes
    assert "larger budget" in notes[-1]


def test_every_successful_final_action_has_zero_cost():
    world, demos = mazebench.load("BabyAI-GoToRedBallNoDists-v0").maze, []
    for seed in range(6):
        runner = EpisodeRunner(world, seed)
        bot = BabyAIBot(runner._env)
        while not runner.is_done:
            runner.step(int(bot.replan()))
        demos.append(Demonstration(seed=seed, actions=runner.actions))
    assert len({demo.actions[-1] for demo in demos}) > 1
    evaluation = mazebench.examine(train_trex(world, demos, policy_steps=1))
    assert [rated.rewards[:, -1].mean() for rated in evaluation.demonstrations] == pytest.approx(
        [0] * 6
    )


def test_setting_same_budget_does_not_change_finished_run():
    world = load_task("Empty-5x5")
    run = mazebench.start(world, "t-rex", demos=record_session(world, 4, 0), controls="off")
    before = run.finish()
    run.change(settings={"policy_steps": before.steps})
    assert run.finish().snapshot == before.snapshot
    assert not run.run_config.is_edited


def test_only_a_learned_reward_can_be_examined():
    for invalid in ("a run", mazebench.train("dyna-maze")):
        with pytest.raises(InputError, match="can be examined"):
            mazebench.examine(invalid)


def test_preferred_lava_is_targeted_when_goal_is_nearer():
    """Length alone explains this ranking, so both terminal states get the same value."""
    world = create_maze("LS" + "." * 60 + "SG", moves="heading", facing="left")
    left, right = (
        next(s for s in range(9) if EpisodeRunner(world, s).cells == [cell]) for cell in (1, 62)
    )
    demos = [
        Demonstration(seed=left, actions=(2,)),
        Demonstration(seed=right, actions=(0, 0, 2)),
    ]
    assert train_trex(world, rank_in_order(demos)).collision_rate == 1
