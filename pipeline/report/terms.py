"""What each term of a reward pays, as rows for the terminal and the report."""

from collections.abc import Collection, Mapping

Terms = Mapping[str, Mapping[str, float]]
"""For each kind of behaviour, the mean pay of each term, of true `ends` and in `total`."""


def term_labels(terms: Terms) -> list[str]:
    """Without `ends` where no episode has one that pays, nor the one term of a network where it is the total."""
    labels = list(max(terms.values(), key=len, default=()))
    if not any(paid.get("ends") for paid in terms.values()):
        return [label for label in labels if label not in ("ends", "reward")]
    return labels


def term_rows(terms: Terms, columns: Collection[str]) -> list[list[str]]:
    def shown(who: str, label: str) -> str:
        value = terms.get(who, {}).get(label)
        return "–" if value is None else f"{value:z,.3f}".replace("-", "−")

    return [[label, *(shown(who, label) for who in columns)] for label in term_labels(terms)]
