"""The grids of conf/sweep/, for the studies that run the same points."""

from twinvoice.evaluation.job import Labels
from twinvoice.locations import PROJECT
from twinvoice.params import load_yaml, parse_overrides
from twinvoice.schema import checked, section

Values = list[str | bool | int | float | None]


def sweep_axes(name: str) -> dict[str, Values]:
    """The comma-separated values of each key of a named sweep."""
    values: object = load_yaml(path := PROJECT / "conf" / "sweep" / f"{name}.yaml")
    for key in ("hydra", "sweeper", "params"):
        values = section(values, str(path)).get(key)
    listed = parse_overrides([f"{key}=[{text}]" for key, text in checked(Labels, values, str(path)).items()])
    return checked(dict[str, Values], listed, str(path))
