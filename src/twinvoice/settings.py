"""Load params.yaml with overrides, and check every value against the class that will use it."""

import difflib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from twinvoice.errors import TwinvoiceError
from twinvoice.locations import PROJECT

Settings = dict[str, Any]
T = TypeVar("T")

# Any other number must be positive and finite.
_RANGES: dict[str, tuple[float, float]] = {
    "seed": (0, 2**31 - 1),
    "offset": (0, 1 << 30),
    "cepstra": (0, 256),
    "copies": (0, 16),
    "voices": (0, 16),
    "weight": (0, 1e6),
    "between": (0, 1e3),
    "mean_weight": (0, 1e3),
    "colour": (0, 10),
    "top": (0.5, 1),
    "preemphasis": (0, 1),
    "shrinkage": (1e-6, 1),
    "rate": (8000, 384_000),
    "levels": (1, 12),
    "filters": (2, 512),
    "components": (1, 4096),
    "landmarks": (1, 8192),
    "degree": (1, 10),
    "folds": (2, 20),
    "stranger_folds": (2, 20),
    "repeats": (2, 1000),
    "speakers": (2, 100_000),
    "seconds": (1, 3600),
    "train_seconds": (0.5, 3600),
    "test_seconds": (0.5, 3600),
    "window": (0.5, 3600),
    "frame_ms": (1, 500),
    "frame": (8, 1 << 15),
}


def unknown(what: str, name: Any, known: Iterable[str]) -> TwinvoiceError:
    known = list(known)
    close = difflib.get_close_matches(str(name), known, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"
    return TwinvoiceError(f"unknown {what} {name!r}; {hint}")


def check_value(where: str, value: Any, hint: Any) -> Any:
    """`value` as the type `hint`, or an error that names `where`."""
    if get_origin(hint) in (Union, UnionType):
        (inner,) = (option for option in get_args(hint) if option is not NoneType)
        return None if value is None else check_value(where, value, inner)
    if get_origin(hint) is Literal:
        if value not in get_args(hint):
            raise TwinvoiceError(f"{where} must be one of {', '.join(get_args(hint))}, not {value!r}")
    elif hint in (int, float):
        low, high = _RANGES.get(where.rpartition(".")[2], (math.ulp(0), 1e15))
        if type(value) not in (int, hint) or not low <= value <= high:
            noun = "whole number" if hint is int else "number"
            wanted = f"positive {noun}" if high == 1e15 else f"{noun} from {low:g} to {high:g}"
            raise TwinvoiceError(f"{where} must be a {wanted}, not {value!r}")
        return hint(value)
    elif not isinstance(value, hint):
        raise TwinvoiceError(f"{where} must be of type {hint.__name__}, not {value!r}")
    return value


@cache
def field_types(cls: type) -> dict[str, Any]:
    hints = get_type_hints(cls)
    return {field.name: hints[field.name] for field in fields(cls)}


def build(cls: type[T], values: Any, where: str) -> T:
    """A dataclass from the section `where` of the settings."""
    types = field_types(cls)  # type: ignore[arg-type]
    for key in check_value(where, values, dict):
        if key not in types:
            raise unknown("key", f"{where}.{key}", (f"{where}.{name}" for name in types))
    return cls(**{key: check_value(f"{where}.{key}", value, types[key]) for key, value in values.items()})


def parse_overrides(overrides: Sequence[str]) -> Settings:
    """`key=value` words as a flat mapping, with values read as YAML."""
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException
    from yaml import YAMLError

    parsed = {}
    for override in overrides:
        key, equals, text = override.lstrip("+").partition("=")
        if not equals or not key:
            raise TwinvoiceError(f"{override!r} is not of the form key=value")
        if key in ("corpus.path", "corpus.name"):  # 007 and a path with a colon stay as typed
            parsed[key] = text
            continue
        try:
            parsed[key] = OmegaConf.to_container(OmegaConf.from_dotlist([f"value={text}"]))["value"]  # type: ignore
        except (YAMLError, OmegaConfBaseException) as error:
            raise TwinvoiceError(f"{key}: cannot read the value {text!r}") from error
    return parsed


def apply_overrides(settings: Settings, overrides: Mapping[str, Any]) -> Settings:
    """A copy with dotted keys replaced. Only an entry with a `kind` may gain keys; its class checks them."""

    def put(section: Any, path: list[str], done: str, value: Any) -> Settings:
        key = path[0]
        if not isinstance(section, dict) or not (key in section or ("kind" in section and len(path) == 1)):
            known = section if isinstance(section, dict) else [""]
            raise unknown("key", done + key, ((done + name).rstrip(".") for name in known))
        if path[1:]:
            return section | {key: put(section[key], path[1:], f"{done}{key}.", value)}
        if isinstance(section.get(key), dict):
            return section | {key: section[key] | check_value(done + key, value, dict)}
        return section | {key: value}

    for key, value in overrides.items():
        settings = put(settings, key.split("."), "", value)
    return settings


def load_yaml(path: Path) -> Any:
    """Through OmegaConf, since plain PyYAML reads 1e-3 as text."""
    from omegaconf import OmegaConf
    from yaml import YAMLError

    try:
        return OmegaConf.to_container(OmegaConf.load(path))
    except YAMLError as error:
        raise TwinvoiceError(f"{path}: {' '.join(str(error).split())}") from error


def load_settings(overrides: Mapping[str, Any] | None = None) -> Settings:
    return apply_overrides(load_yaml(PROJECT / "params.yaml"), overrides or {})
