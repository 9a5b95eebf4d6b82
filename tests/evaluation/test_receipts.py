import os

import numpy as np
import pytest

from twinvoice.errors import TwinvoiceError
from twinvoice.evaluation.receipts import open_with_receipt, withdraw_false_receipts, write_receipt
from twinvoice.storage import write_archive


def write(path, value):
    write_archive(path, "features", {}, [("values", np.full(1000, value))])


@pytest.fixture
def archive(tmp_path):
    write(path := tmp_path / "speech" / "cepstral.npz", 1.0)
    write_receipt(path)
    return path


def test_a_receipt_follows_the_content_alone(archive):
    def receipt_for(value):
        write(archive, value)
        write_receipt(archive)
        return archive.with_suffix(".receipt").read_text()

    assert receipt_for(1.0) == receipt_for(1.0) != receipt_for(2.0)


def test_a_sound_archive_keeps_its_receipt(archive, tmp_path):
    withdraw_false_receipts(tmp_path)
    with open_with_receipt(archive, "features") as opened:
        assert opened["values"].sum() == 1000


@pytest.mark.parametrize(
    "spoil",
    [lambda path: path.unlink(), lambda path: os.truncate(path, 500), lambda path: write(path, 2.0)],
    ids=["missing", "cut short", "replaced"],
)
def test_another_archive_is_refused_and_loses_its_receipt(archive, tmp_path, spoil):
    spoil(archive)
    if archive.exists():
        os.utime(archive, (0, 0))
    with pytest.raises(TwinvoiceError, match=r"cepstral\.npz: .*dvc repro"):
        open_with_receipt(archive, "features")
    withdraw_false_receipts(tmp_path)
    assert not archive.with_suffix(".receipt").exists()


def test_an_archive_that_was_written_to_loses_its_receipt(archive, tmp_path):
    with archive.open("r+b") as file:
        file.seek(4000)
        file.write(b"other")
    os.utime(archive.with_suffix(".receipt"), (0, 0))
    withdraw_false_receipts(tmp_path)
    assert not archive.with_suffix(".receipt").exists()
