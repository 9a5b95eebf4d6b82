"""The `dvc exp run` line that makes params.yaml describe a point."""

import shlex
from collections.abc import Collection, Iterator
from copy import deepcopy
from typing import cast

from twinvoice.cli.overrides import literal
from twinvoice.params import load_params
from twinvoice.schema import Section, inside
from twinvoice.studies.experiment import Point
from twinvoice.systems.kinds import Role
from twinvoice.systems.settings import Settings

_Entry = dict[str, object]
_Place = tuple[str, ...]  # the keys that lead to an entry of params.yaml


def _at(params: _Entry, place: _Place) -> _Entry:
    for key in place:
        params = cast(_Entry, params[key])
    return params


def _input_place(params: _Entry, chain: _Place) -> _Place:
    name = str(_at(params, chain)["input"])
    return ("features" if name in _at(params, ("features",)) else "embeddings", name)


def _home(params: _Entry, chain: _Place, role: Role, key: str) -> _Place:
    """The entry that holds a key of one part of the chain."""
    entry, source = _at(params, chain), _input_place(params, chain)
    if role == "back_end":
        is_argument = key not in entry and key in cast(_Entry, entry.get("estimator", {}))
        return (*chain, "estimator") if is_argument else chain
    if role == "projection":
        entry.setdefault("projection", {"kind": "standardise"})
        return (*chain, "projection")
    if role == "features" and "features" in _at(params, source):
        return ("features", str(_at(params, source)["features"]))
    return source


def _unshare(params: _Entry, chain: _Place) -> None:
    """Give the chain its own copies of its embedding and its features."""

    def copied(place: _Place) -> str:
        name = "_".join([place[1], chain[1], chain[-1]])
        _at(params, place[:1])[name] = dict(_at(params, place))
        return name

    _at(params, chain)["input"] = copied(_input_place(params, chain))
    source = _at(params, _input_place(params, chain))
    if "features" in source:
        source["features"] = copied(("features", str(source["features"])))


def _with_short_keys(point: Point, *, unshared: bool) -> tuple[_Entry, list[str]]:
    """The point's settings with each short key written where it belongs, and the dotted keys that took them."""
    params, written = deepcopy(point.params), []
    for chain in point.description.chains:
        place = ("systems", point.system, "parts", chain.name) if chain.name else ("systems", point.system)
        if unshared:
            _unshare(params, place)
        for address, value in point.short_keys.items():
            name, _, key = address.rpartition(".")
            for role in chain.owners(key) if name in ("", chain.name) else ():
                home = _home(params, place, role, key)
                _at(params, home)[key] = value
                written.append(".".join([*home, key]))
    return params, written


def _changes(old: Section, new: Section, stated: Collection[str], where: str = "") -> Iterator[str]:
    """Overrides that turn `old` into `new`. A `stated` key is given even if its value is the same."""
    yield from (f"~{inside(where, key)}" for key in old if key not in new)
    for key, value in new.items():
        dotted, before = inside(where, key), old.get(key, {})
        if isinstance(value, dict) and value and isinstance(before, dict):
            yield from _changes(before, value, stated, dotted)
        elif key not in old:
            yield f"+{dotted}={literal(value)}"
        elif value != before or dotted in stated:
            yield f"{dotted}={literal(value)}"


def adopting_command(point: Point) -> str:
    params, written = _with_short_keys(point, unshared=False)
    if Settings.of(params).catalogue.system(point.system).inputs != point.description.inputs:
        # Parts of a fusion share an entry, and the point changes it for only some of them.
        params, written = _with_short_keys(point, unshared=True)
    changes = _changes(load_params(), params, {*written, *point.overrides})
    return shlex.join(["dvc", "exp", "run", *(word for change in changes for word in ("-S", change))])
