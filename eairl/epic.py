"""The EPIC distance, under the name that users import it by."""

from eairl.rewards.epic import Coverage, EpicUndefinedError, RewardFunction, measure_coverage

__all__ = ["Coverage", "EpicUndefinedError", "RewardFunction", "measure_coverage"]
