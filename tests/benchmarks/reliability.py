"""Default settings on mazes that the tests do not use."""

import numpy as np

import mazebench
from tests.benchmarks.table import print_header, print_row
from tests.mazes import KINDS, generate_maze
from tests.mazes import create_shortcut_maze as with_shortcut
from tests.rankings import create_muddy_case, create_two_goal_demos, train_and_get_final_cell

SEEDS = range(5000, 5100)


def sample_size(seed):
    """Return random (rows, columns) for `seed`; every fifth seed gets the maximum size."""
    return (64, 64) if seed % 5 == 0 else map(int, np.random.default_rng(seed).integers(5, 65, 2))


def converges_to_shortest_path(world, algorithm, seed):
    result = mazebench.train(world, algorithm, seed=seed)
    return result.converged and result.path_length == result.shortest_path


def create_shortcut_maze(seed):
    rows, columns = sample_size(seed)
    return with_shortcut(rows, columns, step=20 * (rows * columns) ** 2 // 100)


print_header("of 100", *KINDS, "shortcut")
for algorithm in ("q-learning", "dyna-q", "dyna-q+"):
    worlds = [[generate_maze(kind, *sample_size(seed), seed) for seed in SEEDS] for kind in KINDS]
    worlds.append([create_shortcut_maze(seed) for seed in SEEDS])
    print_row(
        algorithm,
        *(
            sum(map(converges_to_shortest_path, mazes, [algorithm] * 100, SEEDS, strict=False))
            for mazes in worlds
        ),
    )

returns = []
for seed in range(5000, 5300):
    world, demonstrations = create_muddy_case(seed)
    result = mazebench.train(world, "t-rex", demos=demonstrations, seed=seed)
    scores = result, *result.controls.values()
    returns.append([result.best_demonstration_return, *(score.mean_return for score in scores)])
best_returns, *columns = np.round(returns, 8).T
print()
print_header(
    "of 300 muddy mazes", "beats the best", "matches it", "falls short", "T-REX higher", "lower"
)
for name, column in zip(["T-REX", *result.controls], columns, strict=True):
    counts = [sum(np.sign(column - best_returns) == sign) for sign in (1, 0, -1)]
    print_row(name.replace("_", " "), *counts, sum(columns[0] > column), sum(columns[0] < column))

followed = []
for seed in SEEDS[:50]:
    world, paths_by_goal = create_two_goal_demos(seed)
    for (first, to_first), (second, to_second) in (
        paths_by_goal.items(),
        reversed(paths_by_goal.items()),
    ):
        ranking = to_first + to_second
        reached = (
            train_and_get_final_cell(world, ranking, seed),
            train_and_get_final_cell(world, ranking[::-1], seed),
        )
        followed.append(np.equal(reached, (first, second)))
print(f"T-REX on two goals, of {len(followed)}: as ranked, and reversed", np.sum(followed, axis=0))
