"""params.yaml as plain data, with a user's file and `key=value` overrides laid over it."""

import io
from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import lru_cache
from pathlib import Path

from twinvoice.errors import TwinvoiceError
from twinvoice.locations import PROJECT
from twinvoice.schema import Section, inside, section, unknown

DEFAULTS = PROJECT / "params.yaml"
# A name or a path means what was typed, where YAML would turn `no` into false and `007` into 7.
TEXT_KEYS = ("corpus.name", "corpus.path")
_NAME_LISTS = ("corpus.speakers", "include")
_NULLS = ("", "~", "null")


def _as_typed(key: str, value: object, typed: object) -> object:
    """`value`, with the text that it was `typed` as wherever it is a name."""
    if isinstance(value, dict) and isinstance(typed, dict):
        return {name: _as_typed(inside(key, name), each, typed.get(name)) for name, each in value.items()}
    is_name = key in TEXT_KEYS and isinstance(typed, str) and typed not in _NULLS
    return typed if is_name or (key in _NAME_LISTS and isinstance(typed, list)) else value


@lru_cache(maxsize=8)
def _parsed(content: bytes, path: Path) -> Section:
    import yaml
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    file = io.BytesIO(content)
    file.name = str(path)  # for YAML's errors
    try:
        typed = yaml.load(file, getattr(yaml, "CBaseLoader", yaml.BaseLoader)) or {}
        section(typed, str(path))
        file.seek(0)
        values = OmegaConf.to_container(OmegaConf.load(file))
    except (yaml.YAMLError, OmegaConfBaseException) as error:
        raise TwinvoiceError(f"{path}: {' '.join(str(error).split())}") from error
    return section(_as_typed("", values, typed), str(path))


def load_yaml(path: Path) -> Section:
    """Through OmegaConf, since plain PyYAML reads 1e-3 as text."""
    if not path.is_file():
        raise TwinvoiceError(f"{path}: no such file")
    return deepcopy(_parsed(path.read_bytes(), path))


def parse_overrides(overrides: Sequence[str]) -> dict[str, object]:
    """`key=value` words as a flat mapping, with values read as YAML."""
    import yaml
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    parsed: dict[str, object] = {}
    for override in overrides:
        key, equals, text = override.lstrip("+").partition("=")
        if not equals or not key:
            raise TwinvoiceError(f"{override!r} is not of the form key=value")
        if key in TEXT_KEYS:
            parsed[key] = text
            continue
        try:
            value = section(OmegaConf.to_container(OmegaConf.from_dotlist([f"value={text}"])), key)["value"]
            parsed[key] = _as_typed(key, value, yaml.load(text, yaml.BaseLoader))
        except (yaml.YAMLError, OmegaConfBaseException) as error:
            raise TwinvoiceError(f"{key}: cannot read the value {text!r}") from error
    return parsed


def overlay(base: Section, layer: Section) -> dict[str, object]:
    """`layer` merged into `base`. An entry that changes its `kind` or `_target_` keeps none of its old keys."""
    if any(key in base and layer.get(key, base[key]) != base[key] for key in ("kind", "_target_")):
        return {key: base[key] for key in ("input", "features", "weight") if key in base} | dict(layer)
    merged = dict(base)
    for key, value in layer.items():
        old = base.get(key)
        merged[key] = overlay(old, value) if isinstance(old, dict) and isinstance(value, dict) else value
    return merged


def _put(values: object, path: list[str], done: str, value: object) -> dict[str, object]:
    key, is_last = path[0], len(path) == 1
    if not isinstance(values, Mapping):
        raise unknown("key", inside(done, key), [done])
    in_entry = "kind" in values or "_target_" in values
    is_entry = bool(done) and isinstance(value, dict) and "kind" in value
    if key not in values and not (is_last and (in_entry or is_entry)):
        raise unknown("key", inside(done, key), (inside(done, name) for name in values))
    if not is_last:
        value = _put(values[key], path[1:], inside(done, key), value)
    elif isinstance(values.get(key), dict):
        value = overlay(values[key], section(value, inside(done, key)))
    return {**values, key: value}


def apply_overrides(params: Section, overrides: Section) -> Section:
    """A copy with dotted keys replaced. Only an entry with a `kind` may be new or gain keys; its class checks them."""
    for key, value in overrides.items():
        params = _put(params, key.split("."), "", value)
    return params


def load_params(overrides: Section | None = None, file: Path | None = None) -> Section:
    """The defaults, then the user's `file`, then the overrides."""
    params = load_yaml(DEFAULTS)
    if file is not None:
        layer = load_yaml(file.expanduser())
        if strange := [key for key in layer if key not in params]:
            raise TwinvoiceError(f"{file}: {unknown('key', strange[0], params)}")
        params = overlay(params, layer)
    return apply_overrides(params, overrides or {})
