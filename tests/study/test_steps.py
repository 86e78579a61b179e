import hashlib

import numpy as np
import pytest

from sekf_transfer.data import Run
from sekf_transfer.errors import InputError
from sekf_transfer.steps import download, replicate_data
from sekf_transfer.study.datasets import save_data
from sekf_transfer.study.imports import source_files


def test_a_download_is_kept_only_with_the_right_checksum(tmp_path):
    remote, out = tmp_path / "remote.csv", tmp_path / "downloads/log.csv"
    remote.write_bytes(b"t,x\n0,1\n")
    checksum = hashlib.sha256(remote.read_bytes()).hexdigest()
    with pytest.raises(InputError, match=f"has the SHA-256 {checksum}"):
        download.main(remote.as_uri(), "0" * 64, out)
    with pytest.raises(InputError, match="cannot fetch"):
        download.main((tmp_path / "absent.csv").as_uri(), checksum, out)
    assert not list(out.parent.iterdir())
    download.main(remote.as_uri(), checksum.upper(), out)
    assert out.read_bytes() == remote.read_bytes()


def test_a_design_that_overruns_its_recording_is_refused_with_the_numbers(tmp_path):
    recording = tmp_path / "recording.npz"
    save_data([Run(np.arange(720.0), np.zeros((720, 1)), np.zeros((720, 1)))], recording)
    spans = {"replicate 1": (0, 360), "the test set": (360, 1080)}
    with pytest.raises(InputError, match=r"test set needs samples 360 to 1080.*has 720 \(2 h\)"):
        replicate_data.main(
            [recording],
            tmp_path / "pool.npz",
            tmp_path / "test.npz",
            {"spans": spans, "period": 10, "key": "target"},
        )
    assert list(tmp_path.iterdir()) == [recording]


def test_source_files_follow_every_kind_of_import(tmp_path, monkeypatch):
    texts = {
        "__init__": "",
        "main": "import json\nfrom . import near\ndef f():\n    from plantlib.late import g\n",
        "near": "import plantlib.far, plantlib.main",
        "late": "raise SystemExit",
        "far": "",
        "unrelated": "",
    }
    (tmp_path / "plantlib").mkdir()
    for name, text in texts.items():
        (tmp_path / f"plantlib/{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)

    def files(*names):
        return sorted(str(tmp_path / f"plantlib/{name}.py") for name in names)

    assert source_files("plantlib.main") == files("__init__", "main", "near", "late", "far")
    assert source_files("plantlib.main", without=["plantlib.near"]) == files(
        "__init__", "main", "late"
    )
