import pytest

from mazebench import InputError, load
from mazebench.algorithms.settings import DynaSettings, QLearningSettings
from mazebench.core.settings import format_setting

DYNA_PROJECT = load("dyna-maze")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"alpa": 1}, 'unknown setting "alpa": did you mean "alpha"'),
        ({"alpha": 1.5}, 'alpha must be a number from 0 to 1, not "1.5"'),
        ({"alpha": "nan"}, "alpha must be a number"),
        ({"alpha": "0,5"}, "alpha must be a number"),
        ({"alpha": None}, "alpha must be a number"),
        ({"steps": 2.5}, "steps must be a whole number"),
        ({"policy": "boltzman"}, 'did you mean "boltzmann"'),
        ({"planning_steps": 5}, "planning_steps must be 0 for this algorithm"),
    ],
)
def test_invalid_setting_error_names_setting(given, message):
    with pytest.raises(InputError, match=message):
        QLearningSettings.from_values(given)


def test_text_values_are_parsed_leniently():
    settings = DynaSettings.from_values({"steps": "1e6", "policy": " Greedy", "episodes": "None"})
    assert (settings.steps, settings.policy, settings.episodes) == (10**6, "greedy", None)


def test_formatted_values_round_trip():
    settings = DynaSettings.resolve_settings(DYNA_PROJECT.maze, {}, {"alpha": 1 / 3})
    assert (
        DynaSettings.from_values({name: format_setting(value) for name, value in settings})
        == settings
    )


def test_overriding_one_budget_clears_the_other():
    def resolve_budgets(project_settings, overrides):
        settings = DynaSettings.resolve_settings(DYNA_PROJECT.maze, project_settings, overrides)
        return settings.steps, settings.episodes

    assert resolve_budgets(DYNA_PROJECT.settings, {}) == (None, 50)
    assert resolve_budgets(DYNA_PROJECT.settings, {"steps": 7}) == (7, None)
    assert resolve_budgets({}, {"episodes": 3}) == (None, 3)
    assert resolve_budgets({}, {"steps": 7, "episodes": 3}) == (7, 3)


def test_preset_planning_steps_do_not_apply_to_q_learning():
    settings = QLearningSettings.resolve_settings(DYNA_PROJECT.maze, DYNA_PROJECT.settings, {})
    assert (settings.planning_steps, settings.alpha) == (0, 0.1)
