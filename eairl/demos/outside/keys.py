"""Which arrays or columns play which role."""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

from eairl.errors import EairlError, unknown

# Earlier names win. Case, spaces and punctuation do not count.
USUAL_NAMES = {
    "observations": "observations observation obs obs_B_T_Do ob states state s o",
    "next_observations": (
        "next_observations next_observation next_obs observations_next obs_next new_obs obs2 next_states next_state"
    ),
    "actions": "actions action acts act a_B_T_Da acs ac a u",
    "rewards": "rewards reward rews rew r_B_T r next.reward",
    "terminals": "terminals terminal terminations termination terminated is_terminal next.terminated",
    "timeouts": "timeouts timeout truncations truncation truncated time_outs next.truncated",
    "dones": "dones done episode_terminals is_last next.done",
    "starts": "episode_starts episode_start is_first starts",
    "episode": "episode episode_id episode_ids episode_index episode_number ep trajectory traj_id traj trial",
    "step": "step step_id step_index frame_index timestep time_step t",
    "time": "time timestamp timestamps times seconds time_s time_ms time_us time_ns timestamp_ms timestamp_ns",
    "copy": "env_index env_idx env_id env worker",
    "lengths": "lengths episode_lengths len_B lens ep_lens traj_lengths",
    "splits": "indices episode_ends",
}
WIDE_ROLES = ("observations", "next_observations", "actions")  # these may span several columns or arrays

Keys = Mapping[str, str | Sequence[str]]


class NoObservationsError(EairlError):
    """In a folder, such a file may be no log at all."""

    def __init__(self, message: str, names: list[str]) -> None:
        super().__init__(message)
        self.names = names


@functools.lru_cache(4096)
def plain(name: str) -> str:
    """`name` without case, punctuation or a unit in brackets: "Obs 1 (m)" is "obs_1"."""
    words = re.sub(r"\s*\([^\d)][^)]*\)|\s+\[[^\d\]][^\]]*\]", "", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name))
    return re.sub(r"[\W_]+", "_", words.casefold()).strip("_")


def role_named(word: str) -> str:
    """The role that the user means by `word`, which may be any of its usual names."""
    for role, names in USUAL_NAMES.items():
        if plain(word) in {role, *map(plain, names.split())}:
            return role
    raise unknown("role", word, USUAL_NAMES)


def assign_roles(
    names: Iterable[str], keys: Keys, columns: Mapping[str, Sequence[str]], usual: Keys | None = None
) -> dict[str, list[str]]:
    """The names for each role that is present: by `keys`, else by usual names, else by the environment's `columns`.

    `usual` are the keys that the file's format implies.
    """
    free = list(names)
    roles = {role_named(role): _chosen(wanted, free) for role, wanted in keys.items()}
    taken = {name for chosen in roles.values() for name in chosen}
    plains = {name: plain(name) for name in free if name not in taken}
    unchosen = dict(plains)
    # Narrow roles go first, so that `obs_next` and `action_mask` are not taken for parts of something wider.
    for role in sorted(USUAL_NAMES, key=lambda role: (role in WIDE_ROLES, role == "observations")):
        if role not in roles:
            found = _chosen(usual[role], free) if usual and role in usual else _usual(role, plains)
            wanted = columns.get(role, ())
            roles[role] = _in_order_of(wanted, found) or found or _all_of(wanted, unchosen)
            plains = {name: text for name, text in plains.items() if name not in roles[role]}
    if "next_observations" not in map(role_named, keys):
        following = _all_of([f"next_{name}" for name in roles["observations"]], unchosen)
        roles["next_observations"] = following or _successors(roles["observations"], roles["next_observations"])
    return {role: chosen for role, chosen in roles.items() if chosen}


def _successors(observed: list[str], offered: list[str]) -> list[str]:
    """Those of `offered` that follow `observed`, in its order: `next_obs/goal` for `obs/goal`. None, or all."""
    if len(observed) == len(offered) == 1:
        return offered
    words = "|".join(sorted(_usual_names("observations") + _usual_names("next_observations"), key=len, reverse=True))
    ours, theirs = (
        [re.sub(rf"^({words})(_|(?=\d)|$)", "", plain(name)) for name in names] for names in (observed, offered)
    )
    by_ending = dict(zip(theirs, offered, strict=True))
    return [by_ending[ending] for ending in ours] if by_ending.keys() >= set(ours) else []


def _chosen(wanted: str | Sequence[str], names: list[str]) -> list[str]:
    if isinstance(wanted, str):
        wanted = [wanted] if wanted in names else [item.strip() for item in wanted.split(",") if item.strip()]
    return [name for item in wanted for name in _matching(item, names)]


def _matching(item: str, names: list[str]) -> list[str]:
    """A name, a group, a pattern such as `joint_*`, or a range of columns such as `x..z`."""
    if item in names:
        return [item]
    if ".." in item:
        first, last = (names.index(_matching(end, names)[0]) for end in item.split("..", 1))
        if first <= last:
            return names[first : last + 1]
    found = (
        [name for name in names if name.startswith(item.rstrip("/") + "/")]
        or [name for name in names if fnmatchcase(name.casefold(), item.casefold())]
        or [name for name in names if plain(name) == plain(item)]
    )
    if not found:
        raise EairlError(f"There is no key {item!r}. {listing(names)}")
    return found


@functools.cache
def _usual_names(role: str) -> list[str]:
    return [plain(name) for name in USUAL_NAMES[role].split()]


def _usual(role: str, plains: dict[str, str]) -> list[str]:
    for usual in _usual_names(role):
        numbered = {
            name: int(match[1])
            for name, text in plains.items()
            if role in WIDE_ROLES and (match := re.fullmatch(rf"{usual}_?(\d+)", text))
        }
        exact = [name for name, text in plains.items() if text.replace("_", "") == usual.replace("_", "")]
        if usual == "obs2" and (numbered or any(re.fullmatch(r"obs_?[013]", text) for text in plains.values())):
            continue  # a column among obs1, obs2, obs3
        if len(exact) > 1:
            raise EairlError(f"Any of {exact} could be the {role}. Choose with --key {role}=NAME.")
        grouped = [name for name in plains if "/" in name and plain(name.partition("/")[0]) == usual]
        if found := exact or sorted(numbered, key=numbered.__getitem__) or grouped:
            return found
    for usual in _usual_names(role) if role in WIDE_ROLES else ():
        if len(usual) > 2 and (found := [name for name, text in plains.items() if text.startswith(f"{usual}_")]):
            return found
    return []


def _in_order_of(columns: Sequence[str], found: list[str]) -> list[str]:
    """Those of `found` that end in the environment's `columns`, as `obs/speed` does, if each has exactly one."""
    wanted = sorted(map(plain, columns), key=len, reverse=True)
    by_column: dict[str, list[str]] = {column: [] for column in wanted}
    for name in found:
        if column := next((column for column in wanted if f"_{plain(name)}".endswith(f"_{column}")), None):
            by_column[column].append(name)
    unique = all(len(names) == 1 for names in by_column.values()) and not any(
        re.fullmatch(r"(obs|action)_\d+", c) for c in wanted
    )
    return [by_column[plain(column)][0] for column in columns] if unique else []


def label_named(label: str, names: list[str], where: str) -> str:
    """The one column that the user means by `label`: `success` may be `next.success`, and `episode` any of its role."""
    usual = _usual_names(label) if label in USUAL_NAMES else []
    for test in (lambda text: text == plain(label), lambda text: text.endswith(f"_{plain(label)}") or text in usual):
        if len(found := [name for name in names if name == label] or [n for n in names if test(plain(n))]) == 1:
            return found[0]
    raise EairlError(f"There is no single column {label!r} in {where} to select episodes by.\n{listing(names)}")


def _all_of(columns: Sequence[str], plains: dict[str, str]) -> list[str]:
    by_plain = {text: name for name, text in plains.items()}
    return [by_plain[plain(column)] for column in columns] if by_plain.keys() >= set(map(plain, columns)) else []


def listing(names: Sequence[str]) -> str:
    more = f" and {len(names) - 40:,} more" if len(names) > 40 else ""
    return f"The keys are: {', '.join(map(repr, names[:40])) or 'none'}{more}."
