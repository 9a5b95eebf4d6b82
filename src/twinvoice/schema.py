"""Plain data from YAML or JSON, checked against the types of a frozen dataclass and turned into one.

A field states its own range, as in `levels: Annotated[int, Range(1, 12)]`.
"""

import difflib
import math
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, dataclass, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from twinvoice.errors import TwinvoiceError

T = TypeVar("T")
Section = Mapping[str, object]  # a mapping as YAML or JSON gave it, not yet checked


@dataclass(frozen=True)
class Range:
    """The least and the greatest value of a number, both allowed."""

    low: float
    high: float


_ABOVE_ZERO = Range(math.ulp(0), 1e15)
_FINITE = Range(-1e300, 1e300)
Positive = Annotated[float, _ABOVE_ZERO]
Count = Annotated[int, _ABOVE_ZERO]
Seed = Annotated[int, Range(0, 2**31 - 1)]
Rate = Annotated[int, Range(8000, 384_000)]
Seconds = Annotated[float, Range(0.5, 3600)]


def unknown(what: str, name: object, known: Iterable[str]) -> TwinvoiceError:
    known = list(known)
    close = difflib.get_close_matches(str(name), known, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"
    return TwinvoiceError(f"unknown {what} {name!r}; {hint}")


def inside(where: str, key: object) -> str:
    """The dotted name of a key in the section `where`."""
    return f"{where}.{key}" if where else str(key)


def field_types(cls: type) -> dict[str, object]:
    return _field_types(cls)


@cache
def _field_types(cls: type) -> dict[str, object]:
    hints = get_type_hints(cls, include_extras=True)
    return {field.name: hints[field.name] for field in fields(cls)}


def section(value: object, where: str) -> Section:
    if not isinstance(value, Mapping):
        raise TwinvoiceError(f"{where} must hold keys and values, not {value!r}")
    return {str(key): each for key, each in value.items()}


def _number(where: str, value: object, kind: type, allowed: Range) -> object:
    if isinstance(value, int | float) and type(value) in (int, kind) and allowed.low <= value <= allowed.high:
        return kind(value)
    wanted = "whole number" if kind is int else "number"
    if allowed == _ABOVE_ZERO:
        wanted = f"positive {wanted}"
    elif allowed != _FINITE:
        wanted += f" from {allowed.low:g} to {allowed.high:g}"
    raise TwinvoiceError(f"{where} must be a {wanted}, not {value!r}")


def _either(where: str, value: object, options: tuple[object, ...]) -> object:
    """The first option that fits. If none does, the complaint is that of the first."""
    if value is None and NoneType in options:
        return None
    complaints = []
    for option in options:
        try:
            return check_value(where, value, option)
        except TwinvoiceError as error:
            complaints.append(error)
    raise complaints[0]


def check_value(where: str, value: object, hint: object) -> object:
    """`value` as the type `hint`, or an error that names `where`."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return _either(where, value, arguments)
    if origin is Annotated:
        return _number(where, value, *arguments)
    if origin is Literal:
        if value not in arguments:
            raise TwinvoiceError(f"{where} must be one of {', '.join(arguments)}, not {value!r}")
        return value
    if origin in (tuple, list):
        if not isinstance(value, list | tuple):
            raise TwinvoiceError(f"{where} must be a list, not {value!r}")
        return origin(check_value(where, each, arguments[0]) for each in value)
    if origin in (dict, Mapping):
        entries = section(value, where).items()
        return {key: check_value(inside(where, key), each, arguments[1]) for key, each in entries}
    kind = cast(type, hint)
    if kind in (int, float):
        return _number(where, value, kind, _FINITE)
    if isinstance(value, kind):
        return value
    if is_dataclass(kind):
        return build(kind, value, where)
    raise TwinvoiceError(f"{where} must be {'text' if kind is str else f'of type {kind.__name__}'}, not {value!r}")


def checked(kind: type[T], value: object, where: str) -> T:
    """`check_value`, for a type that mypy can follow."""
    return cast(T, check_value(where, value, kind))


def build(cls: type[T], values: object, where: str) -> T:
    """A dataclass from the section `where`, with any dataclasses inside it."""
    types, given = field_types(cast(type, cls)), section(values, where)
    for key in given:
        if key not in types:
            raise unknown("key", inside(where, key), (inside(where, name) for name in types))
    for field in fields(cls):  # type: ignore[arg-type]
        if field.name not in given and field.default is MISSING and field.default_factory is MISSING:
            raise TwinvoiceError(f"{inside(where, field.name)} is missing")
    return cls(**{key: check_value(inside(where, key), value, types[key]) for key, value in given.items()})
