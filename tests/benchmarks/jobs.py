"""One job per feature. Given a size, a job creates its input and returns a callable to time."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import mazebench
from mazebench.api import load_demonstrations
from mazebench.io.demonstration_jsonl import write_demonstrations
from tests.mazes import generate_maze

DOOR_KEY = "MiniGrid-DoorKey-6x6-v0"
SIDES_FORMAT, DEMONSTRATIONS_FORMAT = "{0}×{0}, {1}×{1}", "{:,}, {:,} demonstrations"
STEPS_FORMAT, RUNS_FORMAT = "{:,}, {:,} steps", "{:,}, {:,} runs"
CLASSIC_METHODS = {
    "cloning": ("cloning", {}),
    "cloning by a network": ("cloning", {"clone": "network"}),
    "linear program": ("linear-program", {}),
    "projection": ("apprenticeship", {}),
    "max-margin": ("apprenticeship", {"variant": "max-margin"}),
    "maximum entropy": ("max-entropy", {}),
    "IRLEED": ("irleed", {}),
}


class BenchmarkJob(NamedTuple):
    prepare: Callable
    size_format: str
    warm_up_size: int
    sizes: tuple[int, int]


def generate_rooms(side):
    return generate_maze("rooms", side, side, 1)


def create_demonstrated_maze(side, count=5):
    world = generate_rooms(side)
    return world, mazebench.demonstrate(world, count=count, skill=0.9)


def clear_task_caches():
    """Clear the caches, so that layouts are generated and solved again."""
    from mazebench.evaluation import rollout_cache
    from mazebench.training import run_evaluation
    from mazebench.worlds.minigrid import layouts

    for cached_function in (
        layouts._sample_layouts,
        run_evaluation.get_optimal_return,
        rollout_cache._get_task_cache,
    ):
        cached_function.cache_clear()


def prepare_convergence(side):
    def run_job():
        assert mazebench.train(world, "dyna-q").converged

    world = generate_rooms(side)
    return run_job


def prepare_fixed_steps(world, algorithm, steps, **settings):
    clear_task_caches()
    return partial(mazebench.train, world, algorithm, steps=steps, **settings)


def prepare_inverse_method(algorithm, settings, side):
    world, demonstrations = create_demonstrated_maze(side)
    return partial(mazebench.train, world, algorithm, demos=demonstrations, **settings)


def prepare_t_rex_on_task(count):
    demonstrations = mazebench.demonstrate(DOOR_KEY, count=count, seed=count)
    clear_task_caches()
    return partial(mazebench.train, DOOR_KEY, "t-rex", demos=demonstrations)


def prepare_method_comparison(side):
    world, demonstrations = create_demonstrated_maze(side)
    return partial(mazebench.side_by_side, world, demos=demonstrations)


def prepare_scripted_demonstrations(world, count):
    clear_task_caches()
    return partial(mazebench.demonstrate, world, count=count, seed=count)


def prepare_demonstration_import(count):
    """Return a job that loads, replays, validates and ranks `count` demonstrations."""
    from mazebench.demonstrations.ranks import rank_demonstrations

    world, demonstrations = create_demonstrated_maze(20, count)
    write_demonstrations(demonstrations, path := Path(f"{count}.jsonl"))
    return lambda: rank_demonstrations(world, load_demonstrations(path))


def prepare_study(name, condition_count, run_count):
    return partial(
        mazebench.study, name, seeds=run_count // condition_count, jobs=1, out=str(run_count)
    )


def prepare_ambiguity(side):
    """Return the work of `mazebench ambiguity --cell` for the true and a learned reward."""

    def run_job():
        analysis = mazebench.explain(
            world, demos=demonstrations, candidates=[true_candidate, learned]
        )
        for index in range(2):
            analysis.gamma_flips(index)
            analysis.thresholds(index, (side // 2, side // 2))
        return analysis.best_start(), analysis.best_pair()

    world = generate_rooms(side)
    demonstrations = mazebench.demonstrate(world, count=2, style="expert")
    true_candidate = mazebench.explain(world).candidates[0].candidate
    learned = mazebench.train(world, "linear-program", demos=demonstrations)
    return run_job


def prepare_load_and_solve(side):
    mazebench.convert(generate_rooms(side), path := f"{side}.txt")
    return lambda: mazebench.solve(path)


def prepare_generation(side):
    return partial(mazebench.generate, "braided", rows=side, columns=side)


def train_on_rooms(side):
    return mazebench.train(generate_rooms(side), "dyna-q", steps=100_000)


def prepare_save_and_load(side):
    """Return a job that saves and loads a project with one run and its tables."""
    project, path = (
        mazebench.load(generate_rooms(side)).with_run(train_on_rooms(side)),
        f"{side}.mazebench",
    )
    return lambda: (project.save(path), mazebench.load(path))


def prepare_table_export(side):
    result = train_on_rooms(side)
    return lambda: [
        mazebench.export_tables(result, f"{side}.{suffix}") for suffix in ("npz", "csv")
    ]


def prepare_dataset_export(count):
    world, demonstrations = create_demonstrated_maze(20, count)
    return partial(mazebench.export_minari, world, f"walks-v{count}", demos=demonstrations)


def prepare_image_export(side):
    world = generate_rooms(side)
    return lambda: [mazebench.convert(world, f"{side}.{suffix}") for suffix in ("png", "svg")]


LONG_RUN_SIZES = 1000, (10**7, 10**8)
JOBS = {
    "Dyna-Q to convergence": BenchmarkJob(prepare_convergence, SIDES_FORMAT, 9, (32, 101)),
    "a long run": BenchmarkJob(
        partial(prepare_fixed_steps, "dyna-maze", "dyna-q", tolerance=0),
        STEPS_FORMAT,
        *LONG_RUN_SIZES,
    ),
    "heading engine": BenchmarkJob(
        partial(prepare_fixed_steps, DOOR_KEY, "q-learning", tolerance=0),
        STEPS_FORMAT,
        1000,
        (10**6, 10**7),
    ),
    "Q(λ) on the mountain car": BenchmarkJob(
        partial(prepare_fixed_steps, "mountain-car", "linear-q"), STEPS_FORMAT, 1000, (10**5, 10**6)
    ),
    "T-REX on a maze": BenchmarkJob(
        partial(prepare_inverse_method, "t-rex", {}), SIDES_FORMAT, 9, (20, 63)
    ),
    "T-REX on a task": BenchmarkJob(prepare_t_rex_on_task, DEMONSTRATIONS_FORMAT, 3, (4, 40)),
    **{
        name: BenchmarkJob(partial(prepare_inverse_method, *arguments), SIDES_FORMAT, 9, (40, 128))
        for name, arguments in CLASSIC_METHODS.items()
    },
    "every inverse method side by side": BenchmarkJob(
        prepare_method_comparison, SIDES_FORMAT, 7, (12, 38)
    ),
    "scripting in a maze": BenchmarkJob(
        lambda count: prepare_scripted_demonstrations(generate_rooms(20), count),
        DEMONSTRATIONS_FORMAT,
        2,
        (100, 1000),
    ),
    "scripting in a task": BenchmarkJob(
        partial(prepare_scripted_demonstrations, DOOR_KEY), DEMONSTRATIONS_FORMAT, 2, (10, 100)
    ),
    "importing demonstrations": BenchmarkJob(
        prepare_demonstration_import, DEMONSTRATIONS_FORMAT, 2, (100, 1000)
    ),
    "a study and its report": BenchmarkJob(
        partial(prepare_study, "dyna-maze", 3), RUNS_FORMAT, 6, (90, 900)
    ),
    "ambiguity": BenchmarkJob(prepare_ambiguity, SIDES_FORMAT, 7, (20, 63)),
    "open and solve": BenchmarkJob(prepare_load_and_solve, SIDES_FORMAT, 9, (200, 632)),
    "generating a maze": BenchmarkJob(prepare_generation, SIDES_FORMAT, 9, (200, 632)),
    "saving and opening a project": BenchmarkJob(
        prepare_save_and_load, SIDES_FORMAT, 9, (200, 632)
    ),
    "exporting a run's tables": BenchmarkJob(prepare_table_export, SIDES_FORMAT, 9, (200, 632)),
    "exporting a Minari dataset": BenchmarkJob(
        prepare_dataset_export, DEMONSTRATIONS_FORMAT, 2, (100, 1000)
    ),
    "exporting PNG and SVG": BenchmarkJob(prepare_image_export, SIDES_FORMAT, 9, (200, 632)),
}
