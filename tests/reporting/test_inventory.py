import base64

import pytest

from twinvoice.errors import TwinvoiceError
from twinvoice.reporting.inventory import keep_added_files, make_room, read_inventory, write_inventory

OLD = {
    "results.csv": "old",
    "scores/eq7/index.json": "{}",
    "tables.md": "**Stays.**\n**Stale.**\n",
    "tables/stays.md": "**Stays.**\n",
    "tables/stale.md": "**Stale.**\n",
    "tables/stale.tex": "old",
    "figures/stale.png": "old",
    "index.html": f'<img src="data:image/png;base64,{base64.b64encode(b"old").decode()}">',
}
NEW = dict.fromkeys(["results.csv", "tables.md", "index.html", "tables/stays.md", "tables/others.md"], "new")
USERS = dict.fromkeys(["notes.txt", "tables/mine.md", "figures/mine.png", "scores/eq7/mine.npz", ".hidden/a"], "mine")


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def in_place(old):
    make_room(old, NEW)
    fill(old, NEW)
    return old


def beside(old):
    fill(new := old.with_name("new"), NEW)
    keep_added_files(old, new)
    return new


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "files.json")
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.mark.parametrize("rerun", [in_place, beside])
@pytest.mark.parametrize("listed", [True, False])
def test_a_users_files_stay_and_our_stale_ones_go(tmp_path, rerun, listed):
    fill(old := tmp_path / "old", OLD | USERS | {"tables/others.md": "mine"})
    (old / "empty").mkdir()
    if listed:
        write_inventory(old, OLD)
    new = rerun(old)
    assert contents(new) == NEW | USERS | {"tables/others.kept.md": "mine"} and (new / "empty").is_dir()


@pytest.mark.parametrize("rerun", [in_place, beside])
def test_a_table_that_the_user_edited_is_kept_under_another_name(tmp_path, rerun):
    fill(old := tmp_path / "old", OLD)
    write_inventory(old, OLD)
    fill(old, {"tables/stays.md": "second", "tables/stays.kept.md": "first", "tables/stale.tex": "edited"})
    kept = {"tables/stays.kept.md": "first", "tables/stays.kept2.md": "second", "tables/stale.kept.tex": "edited"}
    assert contents(rerun(old)) == NEW | kept


def test_an_inventory_names_nothing_outside_its_report(tmp_path):
    (tmp_path / "files.json").write_text('{"../notes.txt": ""}')
    with pytest.raises(TwinvoiceError, match="not inside the report"):
        read_inventory(tmp_path)
