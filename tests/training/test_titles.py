import mazebench
from mazebench.training.titles import create_titles
from tests.rankings import rank_in_order


def test_a_title_names_only_what_differs_on_the_same_maze():
    demos = mazebench.demonstrate("dyna-maze")
    runs = [
        mazebench.start("dyna-maze", "dyna-q", temperature=3),
        mazebench.start("dyna-maze", "dyna-q", policy="greedy", seed=1),
        mazebench.start("four-corners", "dyna-q"),
        mazebench.start("dyna-maze", "t-rex", demos=demos),
        mazebench.start("dyna-maze", "t-rex", demos=rank_in_order(demos)),
    ]
    assert create_titles([run.run_config for run in runs]) == [
        "Dyna-Q− · seed 0 · epsilon-greedy · maze 1",
        "Dyna-Q− · seed 1 · greedy · maze 1",
        "Dyna-Q− · maze 2",
        "T-REX · ranking 1 · maze 1",
        "T-REX · ranking 2 · maze 1",
    ]
