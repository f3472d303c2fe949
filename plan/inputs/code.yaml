# The source that the stages in dvc.yaml depend on. For an installed copy, every entry names its version stamp.
code:
  library: eairl
  commands: pipeline/commands
  study: pipeline/study
  runs: pipeline/artifacts
  report: pipeline/report
