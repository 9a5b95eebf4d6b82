"""Load params.yaml with overrides, and check every value against the class that will use it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from twinvoice.errors import TwinvoiceError
from twinvoice.locations import PROJECT
from twinvoice.schema import check_value, unknown

Settings = dict[str, Any]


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
