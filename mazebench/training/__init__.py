"""Run configurations, runs, results, races and method comparisons."""
