# The study. Edit it and run again: only what changed is run. Every key is in docs/first-study.md.

seeds: [0]  # each is a full train and transfer
expert_seeds: [0]  # several experts share a task's demonstrations
reference_seeds: [0]  # the best of these true-reward policies is a target's reference
demonstrations: [all]  # or numbers of episodes, such as [1, 5, 20]; an expert's "all" is 20

settings: {}  # for every run, such as {steps: 100000}

methods:  # each with its own settings, such as {discriminator.updates: 4}
  eairl_plus: {}
  eairl: {}
  airl_s: {}
  airl_sa: {}
  gail: {}
  bc: {}

tasks:  # where rewards are learned; add `demos: FILE` to learn from a file in place of an expert
  pendulum:
    env: Pendulum-v1
  maze:
    env: eairl/PointMazeRight-v0
  reach:  # several aims at once, and a goal that differs by episode
    env: eairl/Reach-v0
    only: [eairl_plus, eairl, bc]

targets:  # where they are used, as TASK/NAME
  pendulum/heavy:
    env: eairl/HeavyPendulum-v0
    settings: {steps: 150000, search: {restarts: 1, scouts: 0}}  # less than the defaults, to keep this study short
  maze/left:
    env: eairl/PointMazeLeft-v0
    settings: {search: {restarts: 1}}
  reach/miswired:  # a longer arm with weaker motors, one of them wired backwards
    world: {length: {body1: 1.3}, motor: {joint0: 0.5, joint1: -0.5}}
    settings: {steps: 300000, search: {restarts: 1, scouts: 0}}

files: []  # your own modules, models and data, such as [my_env.py, walks.npz], for DVC to watch
