"""Whether T-REX follows a ranking when nothing else identifies the preferred behaviour."""

from multiprocessing import Pool

import mazebench
from tests.benchmarks.table import print_header, print_row
from tests.scripted_demonstrators import create_preference_cases, create_random_preference_case

GENERATED_DILEMMAS = ("two goals", "round a ring", "lava or goal")
TASKS = {name: dilemma for name, dilemma in create_preference_cases().items() if dilemma.world.task}
SEEDS = range(2000, 2040)
CONDITIONS = {
    "4 shown": (2, 0, {}),
    "10 shown": (5, 0, {}),
    "15% of pairs turned": (5, 0, {"wrong_pairs": 0.15}),
    "4 shown, 1 of 6 turned": (2, 0, {"wrong_pairs": 0.15}),
    "15% out of order": (5, 0.15, {}),
    "shuffled ranks": (5, 0, {"ranks": "shuffled"}),
}


def follows_ranking(name, condition, seed):
    dilemma = TASKS.get(name) or create_random_preference_case(name, seed)
    (count_per_option, inverted, settings), preferred = CONDITIONS[condition], seed % 2
    demos = dilemma.create_ranking(preferred, count_per_option, seed, inverted)
    result = mazebench.train(
        dilemma.world, "t-rex", demos=demos, seed=seed, controls="off", **settings
    )
    return dilemma.is_followed(result, preferred)


if __name__ == "__main__":
    print_header(f"of {len(SEEDS)} runs", *CONDITIONS)
    with Pool(2) as pool:
        for name in (*GENERATED_DILEMMAS, *TASKS):
            jobs = ([(name, condition, seed) for seed in SEEDS] for condition in CONDITIONS)
            title = name if name in TASKS else f"drawn: {name}"
            print_row(title, *(sum(pool.starmap(follows_ranking, arguments)) for arguments in jobs))
