"""`dvc repro` with independent stages side by side, on this machine or on a Ray cluster."""
