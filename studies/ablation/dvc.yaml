# The stages of the study in params.yaml, which is the file to edit.
#
# `plan` checks params.yaml and writes one small file a run, with its resolved settings and the hashes of the code and
# files that it uses. A run depends on its own file, so an edit reruns just the runs that it changes.
# In a command, DVC writes out ${item} as quoted options: no name can become shell syntax.
# `persist` stops DVC from deleting a folder with all that is in it. Each stage clears only what eairl wrote there.

vars:
  - plan/inputs/code.yaml
  - extra_transfers: {}  # DVC merges those of params.yaml into this, so the key can be left out there

stages:
  watch:
    matrix:
      file: ${files}
    cmd: eairl stage watch ${item}
    deps:
      - ${item.file}
    outs:
      - plan/inputs/_${item.file}.sha256:
          cache: false

  plan:
    cmd: eairl stage plan
    deps:
      - params.yaml
      - plan/inputs
      - ${code.library}
      - ${code.commands}
      - ${code.study}
      - ${code.runs}
    outs:
      - plan/runs:
          persist: true

  expert:
    matrix:
      task: ${tasks}
      seed: ${expert_seeds}
    cmd: eairl stage expert ${item}
    deps:
      - plan/runs/${item.task}/expert/seed${item.seed}.json
    outs:
      - runs/${item.task}/expert/seed${item.seed}:
          persist: true

  demos:
    matrix:
      task: ${tasks}
      count: ${demonstrations}
    cmd: eairl stage demos ${item}
    deps:
      - plan/runs/${item.task}/demos/${item.count}.json
      - runs/${item.task}/expert
    outs:
      - runs/${item.task}/demos/${item.count}:
          persist: true

  train:
    matrix:
      task: ${tasks}
      method: ${methods}
      count: ${demonstrations}
      seed: ${seeds}
    cmd: eairl stage train ${item}
    deps:
      - plan/runs/${item.task}/train/${item.method}/${item.count}-seed${item.seed}.json
      - runs/${item.task}/demos/${item.count}
    outs:
      - runs/${item.task}/train/${item.method}/${item.count}-seed${item.seed}:
          persist: true

  reference:
    matrix:
      target: ${targets}
      seed: ${reference_seeds}
    cmd: eairl stage reference ${item}
    deps:
      - plan/runs/${item.target}/reference/seed${item.seed}.json
      # A target is TASK/NAME, so the folder above it is its task's.
      - runs/${item.target}/../expert
    outs:
      - runs/${item.target}/reference/seed${item.seed}:
          persist: true

  transfer:
    matrix:
      target: ${targets}
      method: ${methods}
      count: ${demonstrations}
      seed: ${seeds}
    cmd: eairl stage transfer ${item}
    deps:
      - plan/runs/${item.target}/transfer/${item.method}/${item.count}-seed${item.seed}.json
      - runs/${item.target}/../train/${item.method}/${item.count}-seed${item.seed}
    outs:
      - runs/${item.target}/transfer/${item.method}/${item.count}-seed${item.seed}:
          persist: true

  extra_transfer:
    matrix:
      target: ${targets}
      method: ${methods}
      count: ${demonstrations}
      seed: ${seeds}
      extra: ${extra_transfers}
    cmd: eairl stage extra_transfer ${item}
    deps:
      - plan/runs/${item.target}/transfer/${item.method}/${item.count}-seed${item.seed}-${item.extra}.json
      - runs/${item.target}/../train/${item.method}/${item.count}-seed${item.seed}
    outs:
      - runs/${item.target}/transfer/${item.method}/${item.count}-seed${item.seed}-${item.extra}:
          persist: true

  results:
    cmd: eairl stage results
    deps:
      - plan/runs
      - runs
      - ${code.study}
      - ${code.runs}
    metrics:
      - results/metrics:
          cache: false
          persist: true
    plots:
      - results/curves:
          x: steps
          y: return_mean
          persist: true

  report:
    cmd: eairl report
    deps:
      - params.yaml
      - plan/inputs
      - runs
      - ${code.library}
      - ${code.commands}
      - ${code.study}
      - ${code.runs}
      - ${code.report}
    outs:
      - report:
          cache: false
          persist: true

params:
  - params.yaml
