"""A reward as the source of a Python module that needs only NumPy.

A column's name reaches that source only as an escaped string, or as an identifier made of its letters and digits.
"""

import inspect
import keyword
import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import assert_never

import numpy as np

from eairl.errors import EairlError
from eairl.rewards.formula import Formula
from eairl.rewards.network import NetworkReward
from eairl.rewards.quantities import Quantities
from eairl.rewards.reward import Reward
from eairl.rewards.terms import AnyTerm, Gap, Region, Term, nearest_distance, wrapped

_WIDTH = 116
_SIGNATURE = "(observations, actions, previous_actions=None)"
_HEADER = '''"""A reward learned by eairl. It needs only NumPy.

Give `reward` the flat observation that a step {when}, and the step's action in the environment's own units,
or rows of both. `after_end` is what every later step is paid, for ever, if that step is a true end.
"""

import numpy as np'''
_OWN_WORDS = "np len ValueError observations actions previous_actions rows units previous_units total reward after_end"
_OWN_WORDS += " unit_actions inputs"


def reward_as_python(reward: Reward) -> str:
    """Its function `reward` agrees with `reward.values`."""
    if isinstance(reward, Formula):
        module, when = _Module(reward.quantities), "reached"
        functions = [_formula(module, reward), _formula_end(module, reward)]
    elif isinstance(reward, NetworkReward):
        module, when = _Module(reward.quantities), "began in"
        functions = [_network(module, reward), _constant_end(reward.absorbing.item())]
    else:
        raise EairlError(f"Only a formula or a network can be exported, not a {type(reward).__name__}.")
    constants = ["\n".join(module.constants)] if module.constants else []
    return "\n\n\n".join([_HEADER.format(when=when), *functions, *module.helpers.values(), *constants]) + "\n"


class _Module:
    """The helpers and constants that the functions need, and the lines of the function being written."""

    def __init__(self, quantities: Quantities) -> None:
        self.quantities, self.layout = quantities, quantities.layout
        self.helpers: dict[str, str] = {}
        self.constants: list[str] = []
        self._lines: list[str] = []
        self._variables: dict[str, str] = {}
        helpers = [wrapped, nearest_distance, *(each.function for each in quantities.derived.values())]
        self._reserved = {*keyword.kwlist, *_OWN_WORDS.split(), *(helper.__name__ for helper in helpers)}

    def function(self, name: str, ending: Sequence[str]) -> str:
        """The lines gathered so far, then `ending`, which sets `total`."""
        size = self.layout.observation_size
        body = [
            "rows = np.atleast_2d(np.asarray(observations, np.float32))",
            f"if rows.shape[1:] != ({size},):",
            f'    raise ValueError("An observation must have {size} columns.")',
            *self._lines,
            *ending,
            "return total if np.ndim(observations) > 1 else total[0]",
        ]
        self._lines, self._variables = [], {}
        return f"def {name}{_SIGNATURE}:\n" + textwrap.indent("\n".join(body), "    ")

    def call(self, helper: Callable, *arguments: str) -> str:
        self.helpers.setdefault(helper.__name__, inspect.getsource(helper).rstrip())
        return f"{helper.__name__}({', '.join(arguments)})"

    def constant(self, name: str, values: np.ndarray) -> str:
        name = f"_{name}"  # no variable begins so
        rows = np.atleast_2d(values)
        text = [f"[{', '.join(map(_number, row))}]" for row in rows]
        literal = text[0] if values.ndim == 1 else f"[{', '.join(text)}]"
        line = f"{name} = np.array({literal}, np.{values.dtype})"
        self.constants.append(textwrap.fill(line, _WIDTH, subsequent_indent="    ", break_on_hyphens=False))
        return name

    def read(self, name: str) -> str:
        """An expression for a quantity, once the lines that it needs are written."""
        quantities = self.quantities
        if name in self._variables:
            return self._variables[name]
        if name in quantities.observed:
            value = f"rows[:, {quantities.observed[name]}]"
        elif name in quantities.acted:
            value = f"{self.units()}[:, {quantities.acted[name]}]"
        else:
            derivation = quantities.derived[name]
            if derivation.of_actions:
                return self.call(derivation.function, *map(self.units, derivation.arguments))
            value = self.call(derivation.function, *map(self.read, derivation.arguments))
        variable = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")
        variable = variable if variable[:1].isalpha() else f"column_{variable}"
        while variable in self._reserved or variable in self._variables.values():
            variable += "_"
        self._lines.append(f"{variable} = {value}" + ("" if variable.rstrip("_") == name else f"  # {name!a}"))
        self._variables[name] = variable
        return variable

    def units(self, field: str = "actions") -> str:
        """The variable that holds `actions` or `previous_actions` as unit actions."""
        lines = ["units = unit_actions(actions)"]
        if field == "previous_actions":
            lines.append("previous_units = units if previous_actions is None else unit_actions(previous_actions)")
        self._lines += [line for line in lines if line not in self._lines]
        if "unit_actions" not in self.helpers:
            self.helpers["unit_actions"] = f"def unit_actions(actions):\n    {self._encoding()}"
        return field.replace("actions", "units")

    def _encoding(self) -> str:
        layout = self.layout
        if layout.first_choice is not None:
            choices = f"np.arange({layout.first_choice}, {layout.first_choice + layout.action_size})"
            return f"return (np.reshape(actions, (-1, 1)) == {choices}).astype(np.float32)"
        names = ("LOW", "HIGH", "CENTRE", "UNIT")
        low, high, centre, unit = map(self.constant, names, layout.action_scaling, strict=True)
        clipped = f"np.reshape(actions, (-1, {layout.action_size})).clip({low}, {high})"
        return f"return (({clipped} - {centre}) / {unit}).astype(np.float32)"


def _number(value: float | np.floating) -> str:
    """The fewest digits that give the same number back."""
    return re.sub("inf|nan", r"np.\g<0>", str(value))


def _less(expression: str, value: float) -> str:
    return f"{expression} {'-' if value > 0 else '+'} {_number(abs(value))}" if value else expression


def _difference(module: _Module, gap: Gap) -> str:
    text = _less(" - ".join(map(module.read, gap.inputs)), gap.at or 0)
    return module.call(wrapped, text) if module.quantities.is_angle(gap.of) else text


def _size(module: _Module, term: AnyTerm, place: int) -> str:
    if isinstance(term, Region):
        scale = module.constant(f"SCALE_{place}", np.array(term.scale))
        points = module.constant(f"POINTS_{place}", np.array(term.points))
        rows = f"np.column_stack([{', '.join(map(module.read, term.region))}])"
        distance = module.call(nearest_distance, f"{rows} / {scale}", f"{points} / {scale}")
        return f"np.maximum({_less(distance, term.within)}, 0)"
    if not isinstance(term, Term):
        assert_never(term)
    value = _difference(module, term)
    if term.at is not None:
        return f"np.abs({value})"
    if term.is_straight:
        return value if term.minus is None else f"({value})"
    sides = [] if term.at_least is None else [f"np.maximum(-({_less(value, term.at_least)}), 0)"]
    sides += [] if term.at_most is None else [f"np.maximum({_less(value, term.at_most)}, 0)"]
    return sides[0] if len(sides) == 1 else f"({' + '.join(sides)})"


def _formula(module: _Module, formula: Formula) -> str:
    lines = [
        f"    {'-' if term.weight < 0 else '+'} {_number(abs(term.weight))} * {_size(module, term, place)}"
        for place, term in enumerate(formula.terms, 1)
    ]
    return module.function("reward", ["total = (", *lines, ")"] if lines else ["total = np.zeros(len(rows))"])


def _formula_end(module: _Module, formula: Formula) -> str:
    ends = formula.ends
    if ends.goal is None or not ends.goal_when:
        return _constant_end(ends.failure if ends.goal is None else ends.goal)
    tests = " & ".join(test for condition in ends.goal_when for test in _tests(module, condition))
    return module.function("after_end", [f"total = np.where({tests}, {_number(ends.goal)}, {_number(ends.failure)})"])


def _tests(module: _Module, condition: Gap) -> Iterable[str]:
    value, bounds = _difference(module, condition), {">=": condition.at_least, "<=": condition.at_most}
    return (f"({value} {sign} {_number(bound)})" for sign, bound in bounds.items() if bound is not None)


def _constant_end(paid: float) -> str:
    return f"def after_end{_SIGNATURE}:\n    return {_number(paid)}"


def _network(module: _Module, reward: NetworkReward) -> str:
    standardiser, layers = reward.standardiser, []
    columns = textwrap.wrap(", ".join(map(module.read, reward.inputs)), _WIDTH - 8, break_long_words=False)
    effort = (
        [f"total = total - {_number(reward.effort_cost.item())} * np.square({module.units()}).mean(axis=1)"]
        if reward.effort_cost
        else []
    )
    mean, scale = (
        module.constant("MEAN", standardiser.mean.numpy()),
        module.constant("SCALE", standardiser.scale.numpy()),
    )
    for place, parts in enumerate(zip(reward.network.weights, reward.network.biases, strict=True), 1):
        weight, bias = (
            module.constant(f"{name}_{place}", part.detach().numpy())
            for name, part in zip(("WEIGHT", "BIAS"), parts, strict=True)
        )
        layers += [f"inputs = inputs @ {weight} + {bias}", "inputs = inputs * (1 + np.tanh(inputs / 2)) / 2  # SiLU"]
    return module.function(
        "reward",
        [
            "inputs = np.column_stack([",
            *(f"    {line}" for line in columns),
            "])",
            f"inputs = ((inputs - {mean}) * {scale}).clip(-{standardiser.LIMIT}, {standardiser.LIMIT})",
            *layers[:-1],
            "total = inputs[:, 0]",
            *effort,
        ],
    )
