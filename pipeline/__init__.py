"""Studies: run folders, resuming, running stages side by side, statistics and the report."""
