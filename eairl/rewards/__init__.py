"""What a reward is, how it is fitted, and how it is judged."""
