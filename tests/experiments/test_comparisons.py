"""Which conditions of a study are compared."""

import numpy as np
import pytest

import mazebench
from mazebench.experiments import comparisons, tables
from mazebench.experiments.plan import Plan
from mazebench.experiments.result_table import ResultTable
from mazebench.experiments.spec import Study


def run_study_in_memory(**study):
    plan = Plan.from_study(
        Study.model_validate({"worlds": "four-rooms", "measures": "steps"} | study)
    )
    result_table = ResultTable(plan)
    result_table.add_records(
        plan.conditions[n].execute_run(n, seed, plan.study.curves, bool)
        for n, seed in result_table.get_pending_tasks()
    )
    return result_table


def get_claim_evidence(result_table):
    return comparisons.evaluate_claim(result_table, result_table.plan.study.claims[0]).evidence


def test_claim_pairs_matching_conditions_when_algorithm_lacks_factor():
    claim = {"text": "", "measure": "steps", "more": {"alpha": 0.5}, "less": {"alpha": 0.51}}
    settings = {"alpha": [0.5, 0.51], "planning_steps": [0, 50]}
    result_table = run_study_in_memory(
        algorithms=["Q-learning", "dyna-q"], settings=settings, claims=[claim]
    )
    assert get_claim_evidence(result_table) == "significant in 0 of 3 comparisons"


def test_an_algorithm_with_a_fixed_value_is_tested_against_each_of_a_swept_one():
    arms = [{"algorithm": "q-learning", "alpha": 0.9}, {"algorithm": "dyna-q", "alpha": [0.1, 0.5]}]
    assert [
        comparison[1:3]
        for comparison in comparisons.run_pairwise_tests(run_study_in_memory(algorithms=arms))
    ] == [
        (0, 1),
        (0, 2),
        (1, 2),
    ]


def test_runs_that_never_converge_count_as_the_slowest():
    claim = {"text": "", "measure": "steps_to_convergence"}
    claim |= {"more": {"algorithm": "Q-Learning"}, "less": {"algorithm": "dyna-q"}}
    result_table = run_study_in_memory(
        algorithms=["q-learning", "dyna-q"], settings={"steps": 8000}, claims=[claim]
    )
    assert not result_table.get_values("converged")[0].any()
    assert get_claim_evidence(result_table) == "significant in 1 of 1 comparison"


def test_a_swept_budget_has_a_column_beside_the_measure_of_its_name():
    rows = tables.create_summary(
        run_study_in_memory(algorithms="dyna-q", settings={"steps": [100, 10**6]})
    )
    assert [row["steps_setting"] for row in rows] == [100, 10**6]
    assert rows[0]["steps"] == 100 < rows[1]["steps"] < 10**6


def test_mean_curve_uses_actual_points_when_run_lengths_differ():
    result_table = run_study_in_memory(
        algorithms="dyna-q+", curves=["steps per episode", "Nothing"]
    )
    runs = [mazebench.train("four-rooms", "dyna-q+", seed=seed).episode_steps for seed in range(10)]
    band = result_table.compute_band("Steps per episode", 0)
    assert max(map(len, runs)) > 200
    expected = np.mean(
        [episode_steps[band.x[:-1].astype(int) - 1] for episode_steps in runs], axis=0
    )
    assert band.y.mean[:-1] == pytest.approx(expected)
    assert result_table.notes == ['No run has a curve called "Nothing".']
