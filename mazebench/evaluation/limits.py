"""Which compass mazes are solved exactly during an ordinary run. This module needs no numba."""

MAX_CELLS, MAX_CELLS_WITH_SLIP = 256**2, 64**2


def is_quick_to_solve(cell_count: int, slip: float) -> bool:
    return cell_count <= (MAX_CELLS_WITH_SLIP if slip else MAX_CELLS)
