# Sixteen pairs of a task and a changed world that its old policy fails in: `make suite`.

seeds: [511, 512, 513]
expert_seeds: [521]
reference_seeds: [531, 532, 533]

demonstrations:
  twenty: {episodes: 20}
  three: {episodes: 3, seeds: [511]}
  flawed: {episodes: 20, failures: 4, seeds: [511]}

extra_transfers:
  fresh: {settings: {search.fresh: true}, demonstrations: [twenty], seeds: [511]}

methods:
  eairl_plus: {formula.check: false}  # tests/eairl/rewards/measure_verdicts.py measures the check

tasks:
  ant: eairl/Ant-v0
  cheetah: HalfCheetah-v5
  maze: eairl/PointMazeRight-v0
  pendulum: Pendulum-v1
  hopper: Hopper-v5
  walker: {env: Walker2d-v5, expert: {steps: 1500000, search: {restarts: 1, scouts: 0}}, train: {steps: 1000000}}
  reach: eairl/Reach-v0
  arm: {env: eairl/Arm-v0, expert: "eairl.envs.suite.pilots:arm"}
  push: eairl/Push-v0
  crouch: {env: eairl/CrouchingCheetah-v0, expert: {search: {restarts: 2, scouts: 0}}}
  command: {env: eairl/CommandedCheetah-v0, expert: {search: {restarts: 2, scouts: 0}}}
  turn: {env: eairl/CirclingAnt-v1, expert: {search: {restarts: 2, scouts: 0}}}
  car: {env: MountainCarContinuous-v0, expert: "eairl.envs.suite.pilots:car"}
  lander: {env: LunarLander-v3, expert: "eairl.envs.suite.pilots:lander"}
  course: eairl/Course-v0
  ring: eairl/Ring-v0

# Seven costly worlds get fewer candidates, and most of them fewer steps, than the defaults, for references and transfers alike.
targets:
  ant/disabled:
    env: eairl/DisabledAnt-v0
    settings: {search: {restarts: 2, scouts: 0}}
  cheetah/disabled: eairl/DisabledHalfCheetah-v0
  maze/left: eairl/PointMazeLeft-v0
  pendulum/heavy: eairl/HeavyPendulum-v0
  hopper/heavy:
    world: {mass: 1.5}
    settings: {steps: 700000, search: {restarts: 1, scouts: 0}}
  walker/weak:
    world: {motor: {"*_left_joint": 0.2}}
    settings: {steps: 700000, search: {restarts: 1, scouts: 0}}
  reach/miswired:
    world: {length: {body1: 1.3}, motor: {joint0: 0.5, joint1: -0.5}}
  arm/longer:
    world: {mass: 2, length: {upper: 0.8, fore: 1.5}, motor: {lift: 0.1}}
  push/heavy:
    world: {mass: {puck: 4}, motor: {hand_y: 0.5}}
  crouch/lame:
    world: {motor: {bshin: 0, ffoot: 0}}
    settings: {steps: 600000, search: {restarts: 2, scouts: 0}}
  command/lame:
    world: {motor: {bshin: 0, ffoot: 0}}
    settings: {steps: 600000, search: {restarts: 2, scouts: 0}}
  turn/disabled:
    env: eairl/DisabledCirclingAnt-v1
    settings: {steps: 600000, search: {restarts: 2, scouts: 0}}
  car/reversed: eairl/ReversedCar-v0
  lander/windy:
    kwargs: {enable_wind: true, wind_power: 12.0, turbulence_power: 1.0, gravity: -11.9}
    settings: {steps: 600000, search: {restarts: 1, scouts: 0}}
  course/miswired:
    world: {motor: {y: -0.2}, damping: {x: 0.3}}
  ring/heavy:
    world: {mass: 2, damping: 0.2, motor: {x: 0.8}}

files: []
