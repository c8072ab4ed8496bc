"""Studies: their specification, worker pool, result store, statistics and report."""
