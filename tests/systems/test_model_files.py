"""A model file that is whole, with true checksums, but whose content is wrong."""

import io
import json
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from twinvoice import Recognizer, TwinvoiceError

FORMATS = Path(__file__).parents[1] / "formats"


def members(system):
    with zipfile.ZipFile(FORMATS / f"model-1-{system}.npz") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def refused(tmp_path, content):
    with zipfile.ZipFile(tmp_path / "bad.npz", "w") as archive:
        for name, data in content.items():
            archive.writestr(name, data)
    try:
        Recognizer.load(tmp_path / "bad.npz")
    except TwinvoiceError as error:
        assert "bad.npz" in str(error) and "\n" not in str(error)
        return str(error)
    return None


def stored(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.mark.parametrize("shape", [(10**12,), (10**6, 10**6), (0, 10**15), (-1,)])
def test_a_huge_array_is_refused_before_it_is_allocated(tmp_path, shape):
    np.lib.format.write_array_header_1_0(
        header := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": shape}
    )
    assert "declares the shape" in refused(tmp_path, members("gmm") | {"band0/0/means.npy": header.getvalue()})


def misfits(array):
    yield "text", array.astype(str)
    yield "NaN", np.full(array.shape, np.nan)
    yield "a number", np.array(1.0)
    for axis, length in enumerate(array.shape):
        yield f"axis {axis} longer", np.take(array, [0, *range(length)], axis)
        yield f"axis {axis} shorter", np.take(array, range(length - 1), axis)


@pytest.mark.parametrize("system", ["gmm", "twsvm", "best"])
def test_arrays_that_do_not_fit_the_recipe_are_refused(tmp_path, system):
    whole, accepted = members(system), []
    assert not refused(tmp_path, whole)
    for name in (name for name in whole if name.startswith(("band0", "bank0"))):
        if not refused(tmp_path, {key: data for key, data in whole.items() if key != name}):
            accepted.append((name, "absent"))
        if (array := np.load(io.BytesIO(whole[name]))).size:
            changes = misfits(array)
            accepted += [(name, how) for how, wrong in changes if not refused(tmp_path, whole | {name: stored(wrong)})]
    assert accepted == []


@pytest.mark.parametrize(
    "change",
    [
        lambda header: header["speakers"].pop(),
        lambda header: header["bands"].clear(),
        lambda header: header["bands"].pop(),
        lambda header: header["bands"][0]["thresholds"].clear(),
        lambda header: header["bands"][0]["recipe"].update(weights=[0]),
        lambda header: header["bands"][0]["recipe"]["chains"][0].pop("projection"),
    ],
)
def test_a_header_that_does_not_fit_is_refused(tmp_path, change):
    change(header := json.loads(members("twsvm")["header.json"]))
    assert refused(tmp_path, members("twsvm") | {"header.json": json.dumps(header)})


@pytest.mark.parametrize(
    ("role", "record"),
    [
        ("features", {"kind": "function", "function": "never_imported.f"}),
        ("embedding", {"kind": "function", "function": "never_imported.f"}),
        ("back_end", {"kind": "estimator", "estimator": '{"_target_": "never_imported.f"}'}),
    ],
)
def test_code_that_a_model_names_is_never_imported(tmp_path, monkeypatch, role, record):
    (tmp_path / "never_imported.py").write_text("f = print")
    monkeypatch.syspath_prepend(tmp_path)
    header = json.loads(members("twsvm")["header.json"])
    header["bands"][0]["recipe"]["chains"][0][role] = record
    assert "names code" in refused(tmp_path, members("twsvm") | {"header.json": json.dumps(header)})
    assert "never_imported" not in sys.modules
