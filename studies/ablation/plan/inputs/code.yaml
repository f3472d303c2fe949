# The stages depend on the installed eairl, through these version stamps.
code:
  commands: plan/installed/planning.json
  library: remote://installed-eairl/version.py
  report: plan/installed/stamp.json
  runs: plan/installed/planning.json
  study: plan/installed/planning.json
