import numpy as np
import pytest

import eairl
from eairl import EairlError

HEADER = "episode,step,obs_0,obs_1,action,reward,done"
ROWS = [
    "1,0,0.5,-1.25,0.1,1.5,0",
    "1,1,0.75,2.5,0.2,2.5,1",
    "1,2,1.5,3.5,,,",
    "2,0,4.5,5.5,-0.3,3.5,0",
    "2,1,6.5,7.5,,,",
]
CLEAN = "\n".join([HEADER, *ROWS]) + "\n"
WORDED = CLEAN.replace(",0\n", ",FALSE\n").replace(",1\n", ",True\n")
VARIANTS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "padded": CLEAN.replace(",", " , "),
    "title and empty rows": "Run 7,2024,,,,,\n\n" + CLEAN.replace("\n2,0", "\n,,,,,,\n\n2,0") + "\n,,,,,,\n",
    "units": CLEAN.replace("done\n", "done\n,,m,m/s,N,,\n"),
    "spelling": CLEAN.replace(HEADER, "Episode ID,Step,Obs[0],OBS 1 (m),Action,Reward,Done?"),
    "flags in words": WORDED,
    "comment header": "# " + CLEAN,
    "comments": CLEAN.replace("\n2,0", "\n# second try, 2 of 2\n2,0"),
    "repeated header": CLEAN.replace("\n2,0", f"\n{HEADER}\n2,0"),
    "named episodes": CLEAN.replace("\n1,", "\nleft,").replace("\n2,", "\nright,"),
    "episode named once": CLEAN.replace("\n1,1", "\n,1").replace("\n1,2", "\n,2").replace("\n2,1", "\n,1"),
    "flags alone": "\n".join(line.split(",", 2)[2] for line in CLEAN.splitlines()),
    "any order": "\n".join([HEADER, *(ROWS[index] for index in (4, 0, 2, 3, 1))]),
    "other columns": "\n".join([f"time,{HEADER},note", *(f'2024-01-02 10:00,{row},"a, b"' for row in ROWS)]),
    "lists": "\n".join(
        ["episode,step,obs,action,reward,done"] + ['{},{},"[{}, {}]",{},{},{}'.format(*row.split(",")) for row in ROWS]
    ),
}


def read(tmp_path, text, **options):
    (tmp_path / "log.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return eairl.ingest(tmp_path / "log.csv", **options)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_table_reads_alike_however_it_was_saved(variant, tmp_path):
    first, second = read(tmp_path, VARIANTS[variant]).episodes
    assert first.observations.tolist() == [[0.5, -1.25], [0.75, 2.5], [1.5, 3.5]]
    assert (first.actions.tolist(), first.rewards.tolist(), first.terminated) == ([[0.1], [0.2]], [1.5, 2.5], True)
    assert (second.observations.tolist(), second.terminated) == ([[4.5, 5.5], [6.5, 7.5]], False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.75", "#DIV/0!"), "line 3: '#DIV/0!' in column 'obs_0'"),
        (VARIANTS["flags alone"].replace("0.75", "#DIV/0!"), "line 3: '#DIV/0!' in column 'obs_0'"),
        (VARIANTS["flags alone"].replace("0.5,-1.25,0.1", "#N/A,#N/A,#N/A"), "line 2: '#N/A'"),
        (CLEAN.replace("\n1,1", "\n#1,1"), "line 3: '#1'"),
        (CLEAN.replace("-1.25", "(1.25)"), r"line 2: '\(1.25\)'"),
        (CLEAN.replace(",", ";").replace("0.75", "1,234"), "line 3: '1,234'"),
        (CLEAN.replace("0.75", ""), "Episode 0, step 1: the observation is NaN"),
        (CLEAN.replace("0.75", "0,75"), "line 3: 8 values where there are 7 columns"),
        (CLEAN.replace("obs_1", "obs_0"), "several columns named 'obs_0'"),
        (CLEAN + "Total,,13.75,17.75,0,7.5,1\n", "line 7: 'Total'"),
        (CLEAN + ROWS[0], "step 0 occurs twice"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        (HEADER, "no rows of numbers"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(text, message, tmp_path):
    with pytest.raises(EairlError, match=message):
        read(tmp_path, text)


def test_numbered_columns_are_taken_in_number_order(tmp_path):
    names = sorted(f"obs{number}" for number in range(12))
    row = ",".join(name[3:] for name in names)
    demos = read(tmp_path, f"{','.join(names)},action\n{row},0.5\n{row},0.5\n", episode_length=2)
    assert demos.episodes[0].observations[0].tolist() == list(range(12))


def test_columns_without_a_header_go_by_number(tmp_path):
    keys = {"observations": "2..3", "actions": "4", "episode": "0"}
    assert read(tmp_path, "\n".join(ROWS), keys=keys).episodes[1].observations.tolist() == [[4.5, 5.5], [6.5, 7.5]]


def test_a_folder_with_a_file_for_each_role(swings, tmp_path, assert_same):
    np.savetxt(tmp_path / "observations.csv", np.concatenate([e.observations[:-1] for e in swings.episodes]))
    np.savetxt(tmp_path / "actions.csv", np.concatenate([e.actions for e in swings.episodes]))
    assert_same(eairl.ingest(tmp_path, "Pendulum-v1", episode_length=50), swings)


def test_a_folder_with_a_file_for_each_episode(swings, tmp_path, assert_same):
    for number, episode in enumerate(swings.episodes, start=7):
        rows = np.hstack([episode.actions, episode.observations[:-1]])
        np.savetxt(tmp_path / f"run_{number}.csv", rows, header="torque cos sin speed")
    assert_same(eairl.ingest(tmp_path, "Pendulum-v1"), swings)
