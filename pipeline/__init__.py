"""The function behind each command, what commands write, and studies with their scheduler and report."""
