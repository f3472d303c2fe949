"""Reinforcement learning: networks, rollouts and the one PPO."""
