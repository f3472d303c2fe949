"""The Python function behind each command: folders in, folders out."""
