"""The command that compiles the kernels."""

lazy from mazebench.precompile import get_tasks


def compile_kernels() -> None:
    """Compile the inner loops now, so that no later run waits for the compiler."""
    tasks = get_tasks()
    for task_number, (description, task) in enumerate(tasks.items(), 1):
        print(
            f"Compiling the kernels for {description} ({task_number} of {len(tasks)})", flush=True
        )
        task()
