"""Compare mode: races, studies and method comparisons."""
