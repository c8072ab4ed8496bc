"""Control of torch's thread count."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def use_single_thread() -> Iterator[None]:
    """Run torch on one thread, which makes sums reproducible and small tensors faster."""
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(thread_count)
