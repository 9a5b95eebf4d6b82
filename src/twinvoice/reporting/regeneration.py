"""The command that makes a report again, from the settings in which its run departed from the defaults."""

import math
import shlex
from collections.abc import Iterator, Mapping, Sequence

import yaml

from twinvoice.corpora.prepare import BUILTIN, NAMED
from twinvoice.errors import TwinvoiceError
from twinvoice.params import TEXT_KEYS
from twinvoice.schema import inside

AUDIO = "FOLDER_OF_THE_AUDIO"  # a report records no path
_ALWAYS = ("corpus.name", "study")  # `dvc exp run` rewrites these in params.yaml


def _is_addressable(key: str, value: object, defaults: Mapping[str, object]) -> bool:
    """Whether a dotted override can reach it: only an entry with a `kind` may be new, or gain keys."""
    may_be_new = "kind" in defaults or (isinstance(value, dict) and "kind" in value)
    return "." not in key and (key in defaults or may_be_new)


def changed_keys(parameters: Mapping[str, object], defaults: Mapping[str, object], place: str = "") -> Iterator[str]:
    """The dotted keys that turn `defaults` into `parameters`."""
    for key, value in parameters.items():
        default, dotted = defaults.get(key), inside(place, key)
        if key in defaults and value == default:
            continue
        if (
            isinstance(value, dict)
            and isinstance(default, dict)
            and all(value.get(name) == default.get(name) for name in ("kind", "_target_"))
            and all(_is_addressable(name, each, default) for name, each in value.items())
        ):
            yield from changed_keys(value, default, dotted)
        else:
            yield dotted


def _value_at(parameters: Mapping[str, object], dotted: str) -> object:
    value: object = parameters
    for key in dotted.split("."):
        if not (isinstance(value, dict) and key in value):
            raise TwinvoiceError(f"provenance.json: {dotted} is listed as changed, but is not among the parameters")
        value = value[key]
    return value


def _override(key: str, value: object) -> str:
    in_a_list = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=math.inf)
    return f"{key}={value if key in TEXT_KEYS else in_a_list.strip()[1:-1]}"


def tables_command(parameters: Mapping[str, object], changed: Sequence[str]) -> str:
    words = [_override(key, _value_at(parameters, key)) for key in dict.fromkeys([*_ALWAYS, *changed])]
    if _value_at(parameters, "corpus.name") not in (BUILTIN, *NAMED):
        words.insert(1, f"corpus.path={AUDIO}")
    return shlex.join(["twinvoice", "tables", *words])
