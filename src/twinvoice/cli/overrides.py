"""The words of `twinvoice run`, checked and put in Hydra's terms."""

from functools import reduce
from pathlib import Path

from twinvoice.errors import TwinvoiceError
from twinvoice.locations import PROJECT
from twinvoice.schema import unknown
from twinvoice.settings import Settings, apply_overrides, load_yaml
from twinvoice.systems import recipes

CONF = PROJECT / "conf"
GROUPS = ("sweep", "launcher", "experiment")


def for_hydra(overrides: list[str], params: Settings) -> list[str]:
    """Refuse an unknown key, and mark a new one, so that a user need not know which Hydra has seen."""
    declared = params | load_yaml(CONF / "config.yaml")

    def translate(override: str) -> str:
        key, equals, value = override.lstrip("+").partition("=")
        path = key.split(".")
        if not equals:
            raise TwinvoiceError(f"{override!r} is not of the form key=value")
        if key.startswith(("hydra.", "hydra/")):
            return override
        if key in GROUPS:
            if value not in (known := sorted(file.stem for file in (CONF / key).glob("*.yaml"))):
                raise unknown(key, value, known)
            return f"{key}={value}"
        if path[0] in params or path[1:]:
            apply_overrides(params, {key: {}})
        elif key not in declared and key not in recipes.all_keys():
            raise unknown("key", key, ["system", *recipes.all_keys()])
        one_path = key in ("corpus.path", "corpus.name") and ("," not in value or Path(value).exists())
        if one_path and not value.startswith(("'", '"')):
            value = "'" + value.replace("'", "\\'") + "'"
        is_new = path[-1] not in reduce(dict.__getitem__, path[:-1], declared)
        return f"{'+' * is_new}{key}={value}"

    return list(map(translate, overrides))
