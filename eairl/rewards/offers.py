"""The simple terms on offer: ±x, −|x − c| and −|x − y − c|, the kind that people write by hand."""

import math
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from eairl.rewards.quantities import Angles, Readings
from eairl.rewards.terms import Term, wrapped

_PARTNERS = 2  # for each quantity, which keeps the number of terms linear in the number of columns
_TIGHTER = 0.7  # a difference is offered only if it is this much steadier than both of its parts
_ROWS, _GROUPS = 4096, 8


def find_angles(names: Sequence[str], rows: np.ndarray) -> Angles:
    """Pairs of columns that always lie on the unit circle."""
    rows = rows[:: len(rows) // _ROWS + 1].astype(np.float64)
    columns = np.flatnonzero((np.abs(rows).max(axis=0) < 1.001) & (np.square(rows).std(axis=0) > 1e-4))
    squares = np.square(rows[:, columns]) - 0.5
    products = squares.T @ squares / len(rows)
    on_circle = np.diag(products)[:, None] + np.diag(products) + 2 * products < 1e-9
    angles = {}
    for first, second in columns[np.argwhere(np.triu(on_circle, 1))].tolist():
        if len(np.unique(rows[:, first])) > 2:  # a one-hot pair is no angle
            cos, sin = sorted((names[first], names[second]), key=lambda name: "sin" in name)
            stem = cos.replace("cos", "angle") if "cos" in cos else f"angle_{cos}"
            angles[stem if stem not in names else f"{stem}_of_{cos}"] = (cos, sin)
    return angles


def rounded(value: float, spread: float) -> float:
    """To about a hundredth of `spread`, beyond which digits mean nothing."""
    return round(float(value), 2 - math.floor(math.log10(max(spread, 1e-12) * 2))) + 0.0


def offered_terms(
    names: Sequence[str], movable: set[str], shown: Readings, episodes: np.ndarray, aimless: Readings
) -> list[Term]:
    """Each centre is the median of `shown`, whose rows are from `episodes`.

    Only what is `movable` is aimed, though it may be aimed at anything.
    """
    is_angle = shown.quantities.is_angle
    spread = {name: float(np.concatenate([shown[name], aimless[name]]).std()) for name in names}

    @cache
    def held(name: str, other: str | None = None) -> Term:
        values = Term(weight=-1, of=name, minus=other).difference(shown)
        middle = float(np.arctan2(np.sin(values).mean(), np.cos(values).mean())) if is_angle(name) else 0.0
        centre = middle + np.median(wrapped(values - middle) if is_angle(name) else values)
        is_zero = abs(centre) < max(0.5 * np.median(np.abs(values - centre)), (0.15 if other else 0.06) * spread[name])
        return Term(weight=-1, of=name, minus=other, at=0.0 if is_zero else rounded(centre, spread[name]))

    def miss(term: Term) -> float:
        return float(np.median(term.size(shown)))

    terms = []
    for name in names:
        if name in movable and spread[name] > 0:
            terms.append(held(name))
            terms += [] if is_angle(name) else [Term(weight=sign, of=name) for sign in (1, -1)]
    varying = [name for name in names if spread[name] > 0]
    for name, other, has_offset in dict.fromkeys(_pairs(varying, movable, shown, episodes, aimless)):
        pair = held(name, other) if has_offset else Term(weight=-1, of=name, minus=other, at=0)
        # Where both parts are held, so is their difference, and it says nothing more.
        if not has_offset or miss(pair) < _TIGHTER * min(miss(held(name)), miss(held(other))):
            terms.append(pair)
    return list(dict.fromkeys(terms))


def _pairs(
    names: list[str], movable: set[str], shown: Readings, episodes: np.ndarray, aimless: Readings
) -> Iterator[tuple[str, str, bool]]:
    """Quantities that move together in the demonstrations; and those that are equal there and not otherwise, which
    even a single demonstration with a single goal can show.

    A failure would hide either, so small groups of episodes are looked at too.
    """
    if len(names) < 2:
        return
    every, theirs = (
        np.stack([each[name][:: len(each[name]) // _ROWS + 1] for name in names], axis=1, dtype=np.float64)
        for each in (shown, aimless)
    )
    groups = episodes[:: len(episodes) // _ROWS + 1] % np.clip(len(np.unique(episodes)) // 2, 1, _GROUPS)
    is_fixed, their_gaps = np.array([name not in movable for name in names]), _mean_square_gaps(theirs)
    for ours in (every, *(every[groups == group] for group in np.unique(groups))):
        variances, apart = ours.var(axis=0), np.square(theirs - ours.mean(axis=0)).mean(axis=0) + theirs.var(axis=0)
        together = _mean_square_gaps(ours - ours.mean(axis=0)) / (np.minimum.outer(variances, variances) + 1e-13)
        equal = _mean_square_gaps(ours) / np.minimum(their_gaps, np.minimum.outer(apart, apart) + 1e-13)
        for ratios, has_offset in ((together, True), (np.where(is_fixed, 4 * equal, np.inf), False)):
            np.fill_diagonal(ratios, np.inf)
            nearest = np.argpartition(ratios, _PARTNERS - 1, axis=1)[:, :_PARTNERS]
            is_tight = (np.take_along_axis(ratios, nearest, axis=1) < _TIGHTER**2) & ~is_fixed[:, None]
            for row, column in zip(is_tight.nonzero()[0], nearest[is_tight], strict=True):
                first, second = (row, column) if is_fixed[column] or row < column else (column, row)
                yield names[first], names[second], has_offset


def _mean_square_gaps(rows: np.ndarray) -> np.ndarray:
    """Between each two columns."""
    products = rows.T @ rows / len(rows)
    return np.diag(products)[:, None] + np.diag(products) - 2 * products + 1e-12
