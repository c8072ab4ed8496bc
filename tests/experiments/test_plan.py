"""From a study file to its conditions."""

import pytest

import mazebench
from mazebench import InputError
from mazebench.demonstrations.grade_sampler import generate_graded_demonstrations
from mazebench.demonstrations.grades import Grader
from mazebench.demonstrations.ranks import rank_demonstrations
from mazebench.evaluation.default_gamma import choose_gamma
from mazebench.experiments.plan import Plan
from mazebench.experiments.runner import load_plan
from mazebench.experiments.spec import Study, list_built_in_studies
from mazebench.io.demonstration_jsonl import write_demonstrations
from tests.custom_learner import write_example_learner
from tests.scripted_demonstrators import load_task

BASE = 'worlds = "dyna-maze"\nalgorithms = ["q-learning", "dyna-q"]\n'
CLAIM = '[[claims]]\ntext = "So."\nmeasure = "steps"\nbelow = 1\n'


def get_titles(plan):
    return [condition.format_title(plan.factors) for condition in plan.conditions]


def test_a_setting_is_swept_for_the_algorithms_that_take_it(written):
    plan = load_plan(written(BASE + "[settings]\nplanning_steps = [1, 5]\nalpha = 0.3"))
    assert get_titles(plan) == [
        "Q-learning",
        "Dyna-Q−, planning_steps 1",
        "Dyna-Q−, planning_steps 5",
    ]
    settings = [condition.run_config.settings for condition in plan.conditions]
    assert [(s["alpha"], s["planning_steps"], s["episodes"]) for s in settings] == [
        (0.3, k, 50) for k in (0, 1, 5)
    ]


def test_keys_and_names_may_be_in_any_letter_case(written):
    clean = load_plan(written(BASE + "[settings]\nplanning_steps = [1, 5]"))
    text = 'Worlds = "dyna-maze"\r\nALGORITHMS = ["Q-Learning", "Dyna-Q"]\r\n[Settings]\r\n'
    loose = load_plan(written("\ufeff" + text + 'Planning-Steps = ["1", 5.0]'))
    assert get_titles(loose) == get_titles(clean)


def test_repeated_algorithm_is_named_by_its_settings(written):
    arms = '[{ algorithm = "sarsa", alpha = 0.1 }, { algorithm = "sarsa", alpha = 0.9 }]'
    plan = load_plan(written(f'worlds = "dyna-maze"\nalgorithms = {arms}'))
    assert get_titles(plan) == ["sarsa, alpha 0.1", "sarsa, alpha 0.9"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("worlds = [", "not TOML"),
        ('worlds = "dyna-maze"', "algorithms: Field required"),
        (BASE + "seed = 3", 'unknown key "seed": did you mean "seeds"'),
        (BASE + "seeds = 0", "seeds: must be a count"),
        (BASE + "seeds = [1, 1]", "a seed is given twice"),
        (BASE + 'measures = ["retrun"]', "unknown measure"),
        (BASE + "[settings]\nalhpa = 1", 'did you mean "alpha"'),
        (BASE + "[settings]\nalpha = [0.1, 7]", "q-learning in dyna-maze: alpha must be"),
        (BASE + "[settings]\nalpha = [1, 1.0]", "given twice"),
        (BASE + "[settings]\nalpha = []", "settings.alpha"),
        (BASE + "[settings]\nalpha = [[1]]", "must be a number or a word"),
        (BASE + "[settings]\nseeds = 5", r'"seeds" must stand above \[settings\]'),
        (BASE + CLAIM + 'where = { algorithm = "dyna" }', 'did you mean "dyna-q"'),
        (BASE + "seeds = 100000", "at most 10,000 conditions and 100,000 runs"),
        (BASE.replace("dyna-maze", "dyna-mace"), 'did you mean "dyna-maze"'),
        (BASE.replace("dyna-maze", "gone.txt"), "gone.txt: no such file"),
        (BASE.replace("q-learning", "dyna-q"), 'two algorithms are both "dyna-q"'),
        (BASE.replace("q-learning", "mine.py"), "unknown algorithm"),
        ('worlds = "two-ways"\nalgorithms = "value-iteration"', "needs a compass maze"),
    ],
)
def test_invalid_study_is_rejected_before_any_run(written, tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"^mine\.toml: .*{cause}"):
        mazebench.study(written(text))
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("name", list_built_in_studies())
def test_every_claim_and_published_figure_of_a_built_in_study_names_some_condition(name):
    plan = load_plan(name)
    wheres = [item.where for item in (*plan.study.published, *plan.study.claims)]
    wheres += [side for claim in plan.study.claims for side in (claim.more, claim.less) if side]
    assert wheres
    assert all(
        any(condition.matches_selector(where) for condition in plan.conditions) for where in wheres
    )


@pytest.mark.parametrize("name", ["Empty-6x6", "DoorKey-6x6", "Dynamic-Obstacles-6x6"])
def test_scripted_stages_are_nested_successful_and_have_expected_grade_counts(name):
    world = load_task(name)
    twenty = generate_graded_demonstrations(world, "mixed", 20, seed=3)
    assert (
        generate_graded_demonstrations(world, "mixed", 4, seed=3)
        == twenty[:4]
        != generate_graded_demonstrations(world, "mixed", 4, seed=4)
    )
    episodes = [entry.episode for entry in rank_demonstrations(world, twenty)]
    grades = [Grader(world).grade_episode(episode, "excess") for episode in episodes]
    assert [grades.count(grade) for grade in ("good", "moderate", "poor")] == [9, 7, 4]
    assert {episode.outcome for episode in episodes} == {"goal"}


def test_steps_gets_default_when_episodes_is_none(written):
    plan = load_plan(written(BASE + 'settings = { episodes = "none" }'))
    assert all(condition.run_config.settings["steps"] for condition in plan.conditions)


def test_project_stage_and_preferences_do_not_leak_into_study_stages(written):
    demos = mazebench.demonstrate("muddy-field", count=8)
    preference = mazebench.Preference(better=demos[6], worse=demos[7])
    fields = {"demonstrations": demos, "preferences": [preference], "settings": {"stage": 1}}
    mazebench.load("muddy-field").replace_fields(**fields).save("p.mazebench")
    plan = load_plan(
        written('worlds = "p.mazebench"\nalgorithms = "t-rex"\ndemonstrations = [6, 8]')
    )
    run_configs = [condition.run_config for condition in plan.conditions]
    assert [
        (len(config.active_demonstrations), len(config.preferences)) for config in run_configs
    ] == [(6, 0), (8, 1)]


def test_plan_keeps_learner_source_from_creation_time(written, tmp_path):
    mazebench.load_learner(write_example_learner(tmp_path))
    plan = load_plan(written('worlds = "dyna-maze"\nalgorithms = "double-q"'))
    mazebench.load_learner(write_example_learner(tmp_path, "rewritten = True"))
    assert [b"rewritten" in source.code for source in plan.sources] == [False]


def get_stage_counts(plan):
    """Return, by world, each T-REX stage's demonstration count and whether it is scripted."""
    trex_conditions = [
        condition for condition in plan.conditions if condition.levels["algorithm"] == "t-rex"
    ]
    return {
        loaded_world.name: [
            (len(condition.run_config.demonstrations), bool(condition.demonstration_spec))
            for condition in trex_conditions
            if condition.levels["world"] == loaded_world.name
        ]
        for loaded_world in plan.worlds
    }


def test_recordings_are_assigned_to_their_task_and_other_tasks_are_scripted(written, tmp_path):
    demos = mazebench.demonstrate(load_task("DoorKey-6x6"), count=7)
    write_demonstrations(demos, tmp_path / "mine.jsonl")
    plan = load_plan("trex-stages", ["mine.jsonl"])
    assert get_stage_counts(plan)["DoorKey"] == [(4, False), (6, False), (7, False)]
    assert get_stage_counts(plan)["Empty"] == [(4, True), (6, True), (8, True), (10, True)]
    assert "In DoorKey it has your 7 demonstrations, so no stage has more." in plan.notes


def test_recordings_that_replay_in_two_tasks_need_explicit_world(written, tmp_path):
    world = mazebench.load("MiniGrid-Dynamic-Obstacles-6x6-v0")
    demos = [
        demo.replace_fields(world=None)
        for demo in generate_graded_demonstrations(world.maze, "good", 2, seed=1)
    ]
    write_demonstrations(demos, tmp_path / "balls.jsonl")
    world.replace_fields(demonstrations=demos).save("balls.mazebench")
    with pytest.raises(InputError, match="replays in Empty and Dynamic Obstacles"):
        load_plan("trex-stages", ["balls.jsonl"])
    for argument in ("dynamic obstacles=balls.jsonl", "balls.mazebench"):
        assert get_stage_counts(load_plan("trex-stages", [argument]))["Dynamic Obstacles"] == [
            (2, False)
        ]
    with pytest.raises(InputError, match="replay in none of its worlds"):
        load_plan("ng-russell-grid", ["balls.mazebench"])


def test_fresh_world_differs_per_seed_and_grades_require_goal():
    world_spec = {"generate": {"kind": "macrocells"}, "fresh": True}
    (condition,) = Plan.from_study(Study(worlds=[world_spec], algorithms=["cloning"])).conditions
    assert [condition.create_run_config(seed).maze.rules.patch_seed for seed in (0, 7)] == [0, 7]
    with pytest.raises(InputError, match="only in a maze with a goal"):
        Plan.from_study(
            Study(worlds=[world_spec], algorithms=[{"algorithm": "cloning", "grades": "poor"}])
        )


@pytest.mark.parametrize(
    "text",
    [
        'worlds = "dyna-maze"\nalgorithms = "sarsa"\ndemonstrations = 4',
        'worlds = "dyna-maze"\nalgorithms = ["t-rex", { algorithm = "sarsa", grades = "poor" }]',
        'worlds = { world = "dyna-maze", demos = "a.jsonl" }\nalgorithms = "sarsa"',
    ],
)
def test_unused_demonstrations_are_rejected(written, text):
    with pytest.raises(InputError, match=r"learns? from (recorded )?demonstrations"):
        load_plan(written(text))


def test_each_seed_has_the_default_gamma_of_its_own_maze(written):
    world = '{ generate = { kind = "perfect", rows = 11, columns = 11, mud = 0.1 }, fresh = true }'
    (condition,) = load_plan(written(f'worlds = {world}\nalgorithms = "dyna-q"')).conditions
    run_configs = [condition.create_run_config(seed) for seed in range(12)]
    gammas = [run_config.settings["gamma"] for run_config in run_configs]
    assert gammas == [choose_gamma(run_config.maze) for run_config in run_configs]
    assert len(set(gammas)) > 1
