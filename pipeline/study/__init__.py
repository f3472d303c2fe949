"""A study: `params.yaml` read, checked and expanded into the runs that it names."""

from pipeline.study.expanding import PlannedDemos, PlannedRun, PlannedTarget, PlannedTask, Study, load_study

__all__ = ["PlannedDemos", "PlannedRun", "PlannedTarget", "PlannedTask", "Study", "load_study"]
