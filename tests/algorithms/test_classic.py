import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.stats import spearmanr

import mazebench
from mazebench import Demonstration, InputError
from mazebench.algorithms.imitation.apprenticeship import find_closest_mixture
from mazebench.algorithms.imitation.classic_settings import ClassicSettings, IrleedSettings
from mazebench.algorithms.imitation.irl_problem import IRLProblem
from mazebench.algorithms.imitation.max_entropy import Irleed, Likelihood
from mazebench.demonstrations.dataset import DemonstrationDataset
from mazebench.demonstrations.settings import UNEQUAL_NOISE_LEVELS
from mazebench.evaluation.mdp_solvers import StoppingCriteria, compute_optimal_q
from mazebench.evaluation.paths import trace_path
from mazebench.training import recovery_metrics
from mazebench.worlds.gridworld.engine import Grid
from mazebench.worlds.gridworld.graph_search import get_reachable_mask, search_breadth_first
from mazebench.worlds.gridworld.rollout import rollout_policy
from mazebench.worlds.tabular_mdp import TabularMDP
from mazebench.worlds.tiles import Tile
from tests import classic
from tests.mazes import create_maze, small_mazes

CLASSIC_METHODS = [name for name in classic.METHODS if name != "T-REX"]
REWARD_METHODS = [name for name in CLASSIC_METHODS if "cloning" not in name]
ICE = create_maze("S.~.G .#~.. S..H.", slip=0.2, step_reward=-0.01)
EXACT = StoppingCriteria(1e-13)


def train_method(method, world, demos, **settings):
    algorithm, method_settings = classic.METHODS[method]
    return mazebench.train(world, algorithm, demos=demos, **method_settings | settings)


def create_problem(features="cells-and-tiles"):
    demos = [*mazebench.demonstrate(ICE, count=4), Demonstration(seed=0, actions=(1, 0, 3))]
    settings = ClassicSettings(features=features, patches=2, horizon=10)
    return IRLProblem(ICE, DemonstrationDataset.from_demonstrations(ICE, demos), settings)


@pytest.mark.parametrize("near_goal", [False, True])
@pytest.mark.parametrize("method", CLASSIC_METHODS)
def test_agent_reaches_demonstrated_goal_from_five_demonstrations(method, near_goal):
    for seed in range(5):
        assert classic.evaluate_method(method, *classic.create_case(seed, 20, near_goal))[0]


def test_linear_program_tolerates_unexplainable_detours():
    for seed in (39, 87, 97):
        assert classic.evaluate_method(
            "linear program", *classic.create_case(seed, near_goal=True)
        )[0]


@pytest.mark.parametrize(
    "features", sorted(set(ClassicSettings.get_choices("features")) - {"ahead"})
)
@pytest.mark.parametrize("method", REWARD_METHODS)
def test_policy_reaches_goal_from_new_starts(method, features):
    world = create_maze("S....... ..HH.... .......G H.......")
    demos = mazebench.demonstrate(world, count=5, skill=1)
    result = train_method(method, world, demos, features=features)
    grid, policy = Grid.from_maze(world), result.q.argmax(axis=-1).astype(np.uint8).ravel()
    starts = (
        grid._replace(starts=np.array([cell])) for cell in np.flatnonzero(~grid.get_terminal_mask())
    )
    assert {rollout_policy(start_grid, 0, policy, 100).outcome for start_grid in starts} == {"goal"}


@pytest.mark.parametrize("method", REWARD_METHODS)
def test_policy_terminates_from_every_reachable_cell(method):
    for seed in range(4):
        world, demos, _, _ = classic.create_case(seed, 14)
        grid, q = Grid.from_maze(world), train_method(method, world, demos).q
        policy = q.argmax(axis=-1).astype(np.uint8).ravel()
        ends = {
            trace_path(grid, policy, cell)[-1] for cell in np.flatnonzero(get_reachable_mask(grid))
        }
        assert grid.get_terminal_mask()[list(ends)].all()


@pytest.mark.parametrize("method", CLASSIC_METHODS)
def test_demonstrated_detour_is_followed(method):
    demos = [Demonstration(actions=(2,) * 4 + (1,) * 3 + (0,) * 4)]
    assert train_method(method, create_maze("S..G .##. .##. .##. ...."), demos).path_length == 11


@settings(max_examples=50)
@given(small_mazes(), st.floats(-5, 5))
def test_a_constant_added_to_every_reward_changes_no_advantage(world, constant):
    model, rewards = TabularMDP.from_maze(world), Grid.from_maze(world).rewards
    plain, raised = (
        compute_optimal_q(model, rewards + offset, 0.9)[model.decision_states]
        for offset in (0, constant)
    )
    assert raised - plain == pytest.approx(constant / 0.1, abs=1e-6)


@pytest.mark.parametrize("method", CLASSIC_METHODS)
def test_true_reward_and_automatic_ranking_are_not_used(method):
    demos = mazebench.demonstrate(ICE, count=6)
    inverted = ICE.with_rules(
        ICE.rules.replace_fields(goal_reward=-1, hole_reward=1, mud_reward=0.5)
    )
    assert np.array_equal(*(train_method(method, world, demos).q for world in (ICE, inverted)))


def test_reward_transfers_to_edited_maze_and_clone_does_not():
    world = mazebench.load("dyna-maze").maze
    demos, tiles = mazebench.demonstrate(world, count=5, skill=1), world.tiles.copy()
    tiles[3, 3:8] = Tile.WALL
    lengths = {}
    for algorithm in ("cloning", "linear-program", "apprenticeship", "max-entropy"):
        (run := mazebench.start(world, algorithm, demos=demos)).finish()
        run.change(world.with_tiles(tiles))
        lengths[algorithm] = run.finish().path_length
    assert lengths.pop("cloning") is None
    assert all(lengths.values())


@pytest.mark.parametrize("method", REWARD_METHODS)
@pytest.mark.parametrize(
    "edited", ["S....... ..HH.... ........ H...G...", "S.....#. ..HH..#. ......#G H...G.#."]
)
def test_one_failed_demonstration_does_not_reward_holes_and_moved_goal_is_found(method, edited):
    algorithm, settings = classic.METHODS[method]
    demos = [Demonstration(actions=(1,) * 7 + (2, 2))] * 9 + [Demonstration(actions=(2, 2, 2))]
    world = create_maze("S....... ..HH.... .......G H.......")
    run = mazebench.start(world, algorithm, demos=demos, features="tiles", **settings)
    assert run.finish().path_length == 9
    run.change(create_maze(edited))
    assert run.finish().path_length == 7


def test_longer_budget_extends_shorter_run_and_curve_ends_at_result():
    demos = mazebench.demonstrate("four-corners")
    short, long = (
        train_method("its sampled trajectories", "four-corners", demos, iterations=count)
        for count in (5, 6)
    )
    distances = [
        result.snapshot.curves["Distance from the expert"].y[:5] for result in (short, long)
    ]
    assert np.array_equal(*distances)
    result = train_method(
        "maximum entropy", "muddy-field", mazebench.demonstrate("muddy-field", seed=1)
    )
    assert result.snapshot.curves["True return"].y[-1] == result.mean_return


def test_on_ng_and_russells_grid_the_reward_makes_the_expert_optimal_and_peaks_at_the_goal():
    demos = mazebench.demonstrate("ng-russell-grid", count=150, style="expert")
    result = mazebench.train("ng-russell-grid", demos=demos)
    assert "form known-policy" in result.summary()["progress"]
    assert np.unravel_index(result.reward.argmax(), (5, 5)) == (0, 4)
    expert = mazebench.train("ng-russell-grid", "value-iteration", gamma=0.99)
    expert_actions = expert.q > expert.q.max(axis=-1, keepdims=True) - 1e-7
    assert (
        (expert_actions & (result.q > result.q.max(axis=-1, keepdims=True) - 1e-7))
        .any(axis=-1)
        .all()
    )
    sampled = mazebench.train("ng-russell-grid", demos=demos[:20], form="sampled-trajectories")
    assert recovery_metrics.compute_value_share(sampled) > 0.95


def test_value_share_matches_worked_example():
    world = create_maze("S.G ...")
    result = mazebench.train(
        world, "cloning", demos=[Demonstration(actions=(2, 1, 1, 0))], horizon=10
    )
    assert recovery_metrics.compute_value_share(result) == pytest.approx(0.9**2)


def test_apprenticeship_with_5_trajectories_beats_cloning_with_50_on_macrocells():
    world = mazebench.generate("macrocells", rows=48, columns=48, seed=3)
    demos = mazebench.demonstrate(world, count=50)
    assert {len(demo.actions) for demo in demos} == {500}
    apprenticeship_share = recovery_metrics.compute_value_share(
        mazebench.train(world, "apprenticeship", demos=demos[:5])
    )
    assert apprenticeship_share > max(
        0.9, recovery_metrics.compute_value_share(mazebench.train(world, "cloning", demos=demos))
    )


def test_mixture_score_is_weighted_mean_and_mixture_is_saved(tmp_path):
    world = create_maze("G..S....G", step_reward=-0.1)
    demos = [Demonstration(actions=(3,) * 3)] * 3 + [Demonstration(actions=(1,) * 5)]
    result = mazebench.train(world, "apprenticeship", demos=demos, pick="mixture")
    assert [weight for weight, _ in result.snapshot.members] == pytest.approx([0.75, 0.25])
    assert result.mean_return == pytest.approx(0.75 * 0.8 + 0.25 * 0.6)
    mazebench.load(world).with_run(result).save(tmp_path / "p.mazebench")
    opened = mazebench.load(tmp_path / "p.mazebench").runs[0]
    assert np.mean([opened.act(3, episode) == 3 for episode in range(200)]) == pytest.approx(
        0.75, abs=0.01
    )


def test_oversized_problem_error_names_size():
    world = mazebench.generate("scattered", rows=129, columns=40)
    with pytest.raises(InputError, match="up to 128×128, not 129×40; try t-rex"):
        mazebench.train(world, "max-entropy", demos=[Demonstration(actions=(1,))])


def test_known_policy_form_requires_action_in_every_cell():
    demos = mazebench.demonstrate("dyna-maze", count=1, skill=1)
    with pytest.raises(InputError, match="an action in every cell, and 32 have none"):
        mazebench.train("dyna-maze", "linear-program", demos=demos, form="known-policy")


def test_duplicate_start_is_searched_once():
    grid = Grid.from_maze(create_maze("S.G"))
    assert search_breadth_first(grid.moves, np.zeros(50, int), grid.get_terminal_mask())[
        0
    ].tolist() == [0, 1, -1]


def test_expected_visits_match_sampled_episodes():
    irl_problem = create_problem()
    q = irl_problem.solve_q(np.random.default_rng(1).normal(size=irl_problem.features.shape[1]))
    grid, policy = (
        Grid.from_maze(ICE)._replace(starts=irl_problem.starts),
        q.argmax(axis=1).astype(np.uint8),
    )
    sampled = irl_problem.compute_empirical_visits(
        [rollout_policy(grid, seed, policy, 200) for seed in range(20_000)]
    )
    assert irl_problem.compute_expected_visits(q) == pytest.approx(sampled, abs=0.06)
    assert sampled.sum() == pytest.approx(10)


def compute_finite_differences(function, point):
    steps = 1e-5 * np.eye(point.size).reshape(-1, *point.shape)
    return (
        np.reshape([function(point + h) - function(point - h) for h in steps], point.shape) / 2e-5
    )


@pytest.mark.parametrize("features", ["cells-and-tiles", "gaussians"])
def test_likelihood_gradient_matches_finite_differences(features):
    irl_problem = create_problem(features)
    likelihood = Likelihood(irl_problem, irl_problem.episodes)
    weights = np.random.default_rng(0).normal(size=irl_problem.features.shape[1])
    expected = compute_finite_differences(
        lambda point: likelihood.compute_with_gradient(point, EXACT)[0], weights
    )
    assert likelihood.compute_with_gradient(weights, EXACT)[1] == pytest.approx(expected, abs=1e-5)


def test_irleed_gradients_match_finite_differences():
    demos = [
        demo.replace_fields(by="ab"[n % 3 > 0]) for n, demo in enumerate(mazebench.demonstrate(ICE))
    ]
    learner = Irleed(
        ICE,
        IrleedSettings(features="tiles"),
        0,
        DemonstrationDataset.from_demonstrations(ICE, demos),
    )
    point = [np.random.default_rng(0).normal(0, 0.5, shape) for shape in (5, (2, 5), 2)]
    for part, gradient in enumerate(learner.compute_objective(*point, EXACT)[1]):

        def compute_objective(perturbed, part=part):
            return learner.compute_objective(*point[:part], perturbed, *point[part + 1 :], EXACT)[0]

        assert gradient == pytest.approx(
            compute_finite_differences(compute_objective, point[part]), abs=1e-5
        )


def test_large_weights_do_not_overflow():
    irl_problem = create_problem()
    weights = 1e4 * np.random.default_rng(0).normal(size=irl_problem.features.shape[1])
    assert all(
        np.isfinite(output).all()
        for output in Likelihood(irl_problem, irl_problem.episodes).compute_with_gradient(weights)
    )


def test_irleed_orders_demonstrators_by_skill_and_beats_maximum_entropy():
    cases = [classic.create_mixed_skill_case(seed) for seed in range(5)]
    max_entropy_results, irleed_results = (
        [mazebench.train(world, algorithm, demos=demos) for world, demos in cases]
        for algorithm in ("max-entropy", "irleed")
    )
    for result in irleed_results:
        skills = [result.snapshot.measures[f"skill of {name}"] for name in UNEQUAL_NOISE_LEVELS]
        order = -spearmanr(skills, list(UNEQUAL_NOISE_LEVELS.values())).statistic
        assert order == pytest.approx(recovery_metrics.compute_skill_correlation(result))
        assert order > 0.65
    assert (
        sum(
            a.mean_return - b.mean_return
            for a, b in zip(irleed_results, max_entropy_results, strict=True)
        )
        > 0.1
    )
    assert "Bias of worst" in irleed_results[0].snapshot.layers


def test_closest_mixture_matches_scipy_minimize():
    offsets = np.random.default_rng(0).normal(1, 1, (6, 9))
    sum_to_one = {"type": "eq", "fun": lambda weights: weights.sum() - 1}
    best = minimize(
        lambda weights: np.sum((weights @ offsets) ** 2),
        np.ones(6) / 6,
        bounds=[(0, 1)] * 6,
        constraints=sum_to_one,
        tol=1e-12,
    )
    assert find_closest_mixture(offsets) == pytest.approx(best.x, abs=1e-4)


@pytest.mark.parametrize("variant", ["projection", "max-margin"])
def test_margin_decreases_and_any_iteration_can_be_selected(variant):
    demos = mazebench.demonstrate("muddy-field", count=6, skill=0.8)
    run = mazebench.start("muddy-field", "apprenticeship", demos=demos, variant=variant)
    curves = run.finish().snapshot.curves
    margins, returns = curves["Margin"].y, curves["True return"].y
    assert (np.diff(margins) <= 1e-9).all()
    assert margins[-1] < margins[0] / 2
    for iteration in (1, 2, len(returns)):
        run.change(settings={"iteration": iteration})
        assert run.finish().mean_return == returns[iteration - 1]
