"""A shared file runs no code, reaches no other file and allocates nothing huge."""

import json
import sys
import tracemalloc
import zipfile
from dataclasses import replace

import h5py
import numpy as np
import pytest
import torch

import eairl
from eairl import EairlError, EnvRef

STEPS = {"obs": np.arange(8.0).reshape(4, 2), "actions": np.full(4, 0.5), "dones": np.arange(4) == 3}


class Trap:
    """Unpickling it creates a file."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return open, (self.path, "w")


def edit_metadata(folder, **changes):
    path = folder / "data" / "metadata.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_nothing_is_unpickled(tmp_path):
    trap = Trap(tmp_path / "sprung")
    np.savez(tmp_path / "unused.npz", **STEPS, infos=np.array([trap]))
    assert eairl.ingest(tmp_path / "unused.npz").steps == 4
    np.savez(tmp_path / "used.npz", **STEPS, rewards=np.array([trap]))
    torch.save({"obs": trap}, tmp_path / "objects.pt")
    for name in ("used.npz", "objects.pt"):
        with pytest.raises(EairlError, match="pickled"):
            eairl.ingest(tmp_path / name)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("env_id", ["named_by_file:Pendulum-v1", "Unknown-v0", "Pendulum-v1"])
def test_no_module_that_a_file_names_is_imported(saved, env_id, tmp_path, monkeypatch):
    (tmp_path / "named_by_file.py").write_text("")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    edit_metadata(saved, eairl="{}", env_spec=json.dumps({"id": env_id, "entry_point": "named_by_file:Env"}))
    assert eairl.inspect_demos(saved)["env"] == eairl.ingest(saved).env.id == env_id
    if env_id != "Pendulum-v1":
        with pytest.raises(EairlError, match="Unknown environment"):
            eairl.train(eairl.load_demos(saved))
    assert "named_by_file" not in sys.modules


@pytest.mark.parametrize(
    "kwargs", [{"xml_file": "robot"}, {"model": "../robot.xml"}, {"parts": [{"make": "os:abort"}]}]
)
def test_a_file_cannot_give_its_environment_a_path(swings, kwargs, tmp_path):
    eairl.save_demos(replace(swings, env=EnvRef(id="Pendulum-v1", kwargs=kwargs)), tmp_path)
    assert eairl.load_demos(tmp_path).env is None
    with pytest.raises(EairlError, match="a file may not choose"):
        eairl.inspect_demos(tmp_path, replay=True)


def test_plain_arguments_apply(swings, tmp_path):
    env = EnvRef(id="Pendulum-v1", kwargs={"g": 5.0, "mode": "hard"})
    eairl.save_demos(replace(swings, env=env), tmp_path)
    assert eairl.load_demos(tmp_path).env == env


@pytest.mark.parametrize("way", ["link", "soft link", "storage", "virtual"])
def test_no_other_file_is_reached(saved, edit, way, tmp_path):
    other, raw = tmp_path / "other.h5", tmp_path / "other.bin"
    with h5py.File(other, "w") as file:
        file["rewards"] = np.ones(50)
    np.ones(50).tofile(raw)

    def point_away(group):
        group.pop("rewards", None)
        if way == "storage":
            group.create_dataset("rewards", (50,), "f8", external=[(raw, 0, 400)])
        elif way == "virtual":
            layout = h5py.VirtualLayout((50,), "f8")
            layout[:] = h5py.VirtualSource(other, "rewards", (50,))
            group.create_virtual_dataset("rewards", layout)
        else:
            group["away"] = h5py.ExternalLink(other, "rewards")
            group["rewards"] = h5py.ExternalLink(other, "rewards") if way == "link" else h5py.SoftLink("away")

    with edit() as file, h5py.File(tmp_path / "flat.h5", "w") as flat:
        flat.update(obs=np.zeros((50, 2)), actions=np.zeros(50), dones=np.arange(50) == 49)
        point_away(file["episode_1"])
        point_away(flat)
    for read, path in ((eairl.load_demos, saved), (eairl.inspect_demos, saved), (eairl.ingest, tmp_path / "flat.h5")):
        with pytest.raises(EairlError, match="never followed"):
            read(path)


def refused_without_allocating(read, path):
    tracemalloc.start()
    try:
        with pytest.raises(EairlError, match="limit"):
            read(path)
        return tracemalloc.get_traced_memory()[1] < 10e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("shape", [(10**9, 3), (10, 10**10), (10**7, 3), (10**4, 10**4, 3)])
def test_a_huge_array_is_refused_at_once(shape, tmp_path):
    with h5py.File(tmp_path / "huge.h5", "w") as file, zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive:
        for name in ("observations", "actions"):
            file.create_dataset(name, shape, "f4", chunks=True)
            with archive.open(f"{name}.npy", "w") as entry:
                np.lib.format.write_array_header_1_0(entry, {"descr": "<f4", "fortran_order": False, "shape": shape})
    torch.save(dict.fromkeys(("obs", "actions"), torch.zeros(1).expand(shape)), tmp_path / "huge.pt")
    ingest = eairl.ingest
    assert all(refused_without_allocating(ingest, tmp_path / f"huge.{kind}") for kind in ("h5", "npz", "pt"))


def test_a_huge_dataset_is_refused_at_once(saved, edit):
    edit_metadata(saved, total_steps=10**9)
    assert refused_without_allocating(eairl.load_demos, saved)
    edit_metadata(saved, total_steps=300)
    with edit() as file:
        del file["episode_5/actions"]
        file.create_dataset("episode_5/actions", (10**9, 1), "f4", chunks=True)
    assert refused_without_allocating(eairl.inspect_demos, saved)


def test_zeroed_text_is_refused_where_hdf5_would_hang(saved):
    path = saved / "data" / "main_data.hdf5"
    content = bytearray(path.read_bytes())
    heap = content.index(b"GCOL")
    content[heap + 16 : heap + 528] = bytes(512)
    path.write_bytes(content)
    for read in (eairl.inspect_demos, eairl.ingest):
        with pytest.raises(EairlError, match="heap of strings is corrupt"):
            read(path)
