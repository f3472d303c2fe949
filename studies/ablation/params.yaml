# The default method without each of its parts, on six of the suite's pairs: `make ablation`.

seeds: [551]
expert_seeds: [561]
reference_seeds: [541]

demonstrations:
  flawed: {episodes: 20, failures: 4}

extra_transfers:
  fresh: {settings: {search.fresh: true}, only: [eairl_plus]}
  no_scouts: {settings: {search.scouts: 0}, only: [eairl_plus]}

methods:
  eairl_plus: {formula.check: false}
  no_formula: {method: eairl, start: best}
  no_mending: {method: eairl_plus, formula.check: false, formula.mend: false}
  no_learned_terms: {method: eairl_plus, formula.check: false, formula.learned_terms: false}
  failures_kept: {method: eairl_plus, formula.check: false, formula.drop_failures: false}
  no_clone: {method: eairl_plus, formula.check: false, start: random}
  # Empowerment acts only in adversarial imitation, so this is to be compared with no_clone.
  no_empowerment: {method: airl_sa, formula.enabled: true, formula.check: false}

tasks:
  pendulum: Pendulum-v1
  reach: eairl/Reach-v0
  push: eairl/Push-v0
  car: {env: MountainCarContinuous-v0, expert: "eairl.envs.suite.pilots:car"}
  course: eairl/Course-v0
  ring: eairl/Ring-v0

targets:
  pendulum/heavy: eairl/HeavyPendulum-v0
  reach/miswired:
    world: {length: {body1: 1.3}, motor: {joint0: 0.5, joint1: -0.5}}
  push/heavy:
    world: {mass: {puck: 4}, motor: {hand_y: 0.5}}
  car/reversed: eairl/ReversedCar-v0
  course/miswired:
    world: {motor: {y: -0.2}, damping: {x: 0.3}}
  ring/heavy:
    world: {mass: 2, damping: 0.2, motor: {x: 0.8}}

files: []
