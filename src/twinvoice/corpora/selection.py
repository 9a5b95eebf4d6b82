"""Which speakers `corpus.speakers` asks for."""

import re
from collections.abc import Mapping
from itertools import zip_longest

from twinvoice.corpora.manifest import first_few, speaker_name
from twinvoice.errors import TwinvoiceError


def _balanced(sexes: Mapping[str, str], count: int) -> set[str]:
    """A woman, a man and one of unstated sex in turn, each in order of name, so a smaller set is part of a larger."""
    if count > len(sexes):
        raise TwinvoiceError(f"corpus.speakers={count}, but the corpus has {len(sexes)} speakers")
    queues = [sorted(name for name in sexes if sexes[name] == sex) for sex in ("F", "M", "")]
    in_turn = [name for names in zip_longest(*queues) for name in names if name is not None]
    return set(in_turn[:count])


def _numbers(name: str) -> set[int]:
    """The numbers that may stand for a name. YAML reads an unquoted 012 as octal, which is 10."""
    if not re.fullmatch(r"[0-9]{1,30}", name):
        return set()
    return {int(name), int(name, 8)} if re.fullmatch(r"0[0-7]+", name) else {int(name)}


def _find(wanted: str | int, names: list[str]) -> str:
    if isinstance(wanted, str):
        found = [speaker_name(wanted)] if speaker_name(wanted) in names else []
    else:
        found = [name for name in names if wanted in _numbers(name)]
    if not found:
        raise TwinvoiceError(f"corpus.speakers: no speaker is called {wanted!r}; the corpus has {first_few(names)}")
    if len(found) > 1:
        raise TwinvoiceError(f"corpus.speakers: {wanted} may be {' or '.join(map(repr, found))}; put names in quotes")
    return found[0]


def choose(sexes: Mapping[str, str], wanted: int | tuple[str | int, ...] | None) -> set[str]:
    """The names of the wanted speakers, out of those whose sexes are given."""
    if wanted is None:
        return set(sexes)
    if isinstance(wanted, int):
        return _balanced(sexes, wanted)
    names = sorted(sexes)
    chosen = {_find(each, names) for each in wanted}
    if len(chosen) < 2:
        raise TwinvoiceError("corpus.speakers must name at least two speakers")
    return chosen
