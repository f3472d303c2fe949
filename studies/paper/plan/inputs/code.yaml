# This study is a DVC project of its own, so that the root's `dvc status` and `dvc pull` leave it out.
# It reaches the source through links, because .dvcignore does not apply outside a project.
code:
  library: .source/eairl
  commands: .source/commands
  study: .source/study
  runs: .source/runs.py
  report: .source/report
