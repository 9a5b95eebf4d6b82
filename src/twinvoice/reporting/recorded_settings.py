"""Settings from the parameters that a report records. Unlike a user's own, they never import what they name."""

from dataclasses import dataclass
from typing import Self

from twinvoice.parts import Part
from twinvoice.schema import Section, section
from twinvoice.systems.catalogue import Catalogue
from twinvoice.systems.embeddings import Embedding
from twinvoice.systems.kinds import Role, part_class
from twinvoice.systems.settings import Settings
from twinvoice.systems.user_functions import Samples
from twinvoice.systems.vector_back_ends import VectorBackEnd

_KEYS_THAT_NAME_CODE = ("function", "_target_")


@dataclass(frozen=True, kw_only=True)
class _StandIn(Part):
    """Holds the place of a user's function or estimator, so that the jobs around it can still be planned."""

    names_code = True

    stated: tuple[str, ...] = ()

    def keys(self) -> list[str]:
        return list(self.stated)

    def changed(self, key: str, value: object, where: str = "") -> Self:
        return self


class _Features(_StandIn, Samples):
    pass


class _Embedding(_StandIn, Embedding):
    pass


class _BackEnd(_StandIn, VectorBackEnd):
    pass


_STAND_INS: dict[Role, type[_StandIn]] = {"features": _Features, "embedding": _Embedding, "back_end": _BackEnd}


class _RecordedCatalogue(Catalogue):
    def _begin(self, role: Role, entry: object, where: str) -> tuple[Part, Section]:
        keys = section(entry, where)
        if part_class(role, keys.get("kind"), where).names_code:
            return _STAND_INS[role](stated=(*keys, *section(keys.get("estimator", {}), where))), {}
        return super()._begin(role, entry, where)


class _RecordedSettings(Settings):
    @property
    def catalogue(self) -> Catalogue:
        return _RecordedCatalogue(self.features, self.embeddings, self.systems, self.seed)


def _nameless(key: str, value: object) -> object:
    """With the names of code blanked, so that nothing is left to import, whoever parses the parameters."""
    if isinstance(value, dict):
        return {name: _nameless(name, each) for name, each in value.items()}
    if isinstance(value, list):
        return [_nameless(key, each) for each in value]
    return "" if isinstance(value, str) and key.rpartition(".")[2] in _KEYS_THAT_NAME_CODE else value


def recorded_settings(parameters: Section) -> Settings:
    return _RecordedSettings.of({key: _nameless(key, value) for key, value in parameters.items()})
