"""The `key=value` words of `twinvoice run`, put in Hydra's syntax and expanded into points."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice, product
from math import prod
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from twinvoice.errors import TwinvoiceError
from twinvoice.params import TEXT_KEYS, parse_overrides

MAX_POINTS = 10_000
_NAMES = ("system", *TEXT_KEYS)
_NAME_LISTS = ("corpus.speakers", "include")
_NOT_TEXT = ("null", "true", "false", "inf", "nan")


def literal(value: object) -> str:
    """Plain data as Hydra's override syntax spells it."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{literal(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(literal, value)) + "]"
    if not isinstance(value, str):
        return "null" if value is None else str(value).lower()
    is_word = re.fullmatch(r"[A-Za-z_/][\w./-]*", value, re.ASCII) and value.lower() not in _NOT_TEXT
    return value if is_word else QuotedString(value, Quote.single).with_quotes()


def split_word(word: str) -> tuple[str, str]:
    """Its key and its text. A user need not know which keys Hydra has seen, so a `+` makes no difference."""
    key, equals, text = word.lstrip("+").partition("=")
    if not equals or not key or key.startswith("~"):
        raise TwinvoiceError(f"{word!r} is not of the form key=value")
    return key, text


def as_typed(key: str, text: str) -> str:
    """Quote names and paths, which mean what was typed: Hydra would refuse `~/x` and read `1e3` as a number."""
    if key in _NAMES and not text.startswith(("'", '"', "choice(")):
        is_one_path = key == "corpus.path" and Path(text).expanduser().exists()
        return literal(text) if is_one_path else ",".join(map(literal, text.split(",")))
    if key in _NAME_LISTS and text.startswith("["):
        lists = re.split(r"(?<=\]),\s*(?=\[)", text)
        return ",".join(literal(parse_overrides([f"{key}={each}"])[key]) for each in lists)
    return text


def parse(words: Iterable[str]) -> list[Override]:
    parser, parsed = OverridesParser.create(), []
    for word in words:
        try:
            parsed.append(parser.parse_overrides([word])[0])
        except HydraException as error:
            raise TwinvoiceError(f"cannot read {word}: {str(error).splitlines()[0]}") from error
    return parsed


def _alternatives(axis: Override) -> list[Override]:
    if not axis.is_sweep_override():
        return [axis]
    if not axis.is_discrete_sweep():
        raise TwinvoiceError(f"{axis.input_line} has no list of values, so it needs hydra/sweeper=optuna")
    return parse(f"{axis.key_or_group}={text}" for text in axis.sweep_string_iterator())


def grid(axes: Sequence[Override]) -> list[tuple[Override, ...]]:
    """Every combination of the values, in the order of Hydra's basic sweeper."""
    discrete = [axis for axis in axes if axis.is_discrete_sweep()]
    if prod(len(list(islice(axis.sweep_iterator(), MAX_POINTS + 1))) for axis in discrete) > MAX_POINTS:
        raise TwinvoiceError(f"the sweep has more points than the limit of {MAX_POINTS}")
    alternatives = [_alternatives(axis) for axis in axes]
    for axis, values in zip(axes, alternatives, strict=True):
        if not values:
            raise TwinvoiceError(f"{axis.input_line} has no values")
    return list(product(*alternatives))
