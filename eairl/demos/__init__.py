"""Demonstrations: the type, the file, and readers of other layouts."""
