"""From the `features`, `embeddings` and `systems` of the settings to checked descriptions."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Annotated, cast

from twinvoice.errors import TwinvoiceError
from twinvoice.features.framing import FrontEnd
from twinvoice.parts import Part
from twinvoice.schema import Count, Positive, Range, Section, build, checked, inside, section, unknown
from twinvoice.systems.description import Chain, Normalisation, System
from twinvoice.systems.embeddings import Embedding
from twinvoice.systems.inputs import SystemInput
from twinvoice.systems.kinds import Role, part_class
from twinvoice.systems.user_functions import EmbeddingFunction, Samples
from twinvoice.systems.vector_back_ends import VectorBackEnd


@dataclass(frozen=True)
class _Fusion:
    kind: str
    parts: dict[str, dict[str, object]]


@dataclass(frozen=True)
class _Scoring:
    normalise: Normalisation = "cohort"
    crowd: Count = 3


@dataclass(frozen=True)
class _Share:
    weight: Annotated[float, Range(0, 1e6)] = 1.0
    needs_hz: Annotated[float, Range(0, 8000)] = 0.0
    limit: Positive | None = None
    fade: Annotated[float, Range(0, 1)] = 0.0


def _split(entry: Section, *keys: str) -> tuple[Section, Section]:
    """The entry's values for these keys, and the rest of it."""
    rest = {key: value for key, value in entry.items() if key not in keys}
    return {key: entry[key] for key in keys if key in entry}, rest


@dataclass(frozen=True)
class Catalogue:
    """The named entries of the settings. Each is parsed, and any code that it names imported, when asked for."""

    features: Mapping[str, Section]
    embeddings: Mapping[str, Section]
    systems: Mapping[str, Section]
    seed: int

    def _begin(self, role: Role, entry: object, where: str) -> tuple[Part, Section]:
        """A seeded part of the entry's kind, and the keys still to be set in it."""
        kind, rest = _split(section(entry, where), "kind")
        part, rest = part_class(role, kind.get("kind"), where).begin(rest, where)
        return (part.changed("seed", self.seed) if "seed" in part.keys() else part), rest  # noqa: SIM118

    def _part(self, role: Role, entry: Section, where: str) -> Part:
        part, values = self._begin(role, entry, where)
        for key, value in values.items():
            part = part.changed(key, value, where)
        return part

    def input(self, name: object, where: str = "input") -> SystemInput:
        """What an entry of `features` or of `embeddings` stands for."""
        name = checked(str, name, where)
        if name in self.features and name in self.embeddings:
            raise TwinvoiceError(f"{where}: {name!r} is the name of both features and an embedding")
        if name in self.features:
            return SystemInput(cast(FrontEnd, self._part("features", self.features[name], f"features.{name}")))
        if name not in self.embeddings:
            raise unknown(where, name, [*self.features, *self.embeddings])
        entry, where = self.embeddings[name], f"embeddings.{name}"
        front_end: FrontEnd
        if part_class("embedding", entry.get("kind"), where) is EmbeddingFunction:
            own, entry = _split(entry, "rate")
            front_end = build(Samples, own, where)
        else:
            own, entry = _split(entry, "features")
            if own.get("features") not in list(self.features):
                raise unknown(f"{where}.features", own.get("features"), self.features)
            front_end = self.input(own["features"]).front_end
        return SystemInput(front_end, cast(Embedding, self._part("embedding", entry, where)))

    def _chain(self, entry: Section, where: str) -> Chain:
        own, rest = _split(entry, "input", "projection")
        described = self.input(own.get("input"), f"{where}.input")
        back_end, values = self._begin("back_end", rest, where)
        parts: dict[Role, Part] = {"back_end": back_end, "features": described.front_end}
        changes: list[tuple[Role, Section, str]] = [("back_end", values, where)]
        if isinstance(back_end, VectorBackEnd) != (described.embedding is not None):
            wanted = "features" if described.embedding else "embeddings"
            raise TwinvoiceError(f"{where}.input: {rest['kind']} takes one of the {wanted}, not {own['input']!r}")
        if described.embedding:
            place = f"{where}.projection"
            projection, values = self._begin("projection", own.get("projection", {"kind": "standardise"}), place)
            parts |= {"embedding": described.embedding, "projection": projection}
            changes.append(("projection", values, place))
        elif "projection" in own:
            raise TwinvoiceError(f"{where}.projection: only a system on one of the embeddings has a projection")
        chain = Chain.of(parts)
        for role, values, place in changes:
            for key, value in values.items():
                chain = chain.changed(role, key, value, place)
        return chain

    def parse(self, entry: Section, where: str) -> System:
        """An entry in the form of those under `systems`. A fusion lists weighted `parts`; a weight of 0 drops one."""
        shared, rest = _split(entry, "normalise", "crowd")
        scoring = build(_Scoring, shared, where)
        entries = build(_Fusion, rest, where).parts if rest.get("kind") == "fusion" else {"": rest}
        chains = []
        for name, part in entries.items():
            place = inside(where, f"parts.{name}") if name else where
            stated, own = _split(part, "weight", "needs_hz", "limit", "fade")
            if (share := build(_Share, stated, place)).weight:
                chains.append(replace(self._chain(own, place), name=name, **asdict(share)))
        if not chains:
            raise TwinvoiceError(f"{where}: every weight is 0")
        return System(tuple(chains), scoring.normalise, scoring.crowd)

    def system(self, name: object) -> System:
        if name not in list(self.systems):
            raise unknown("system", name, self.systems)
        return self.parse(self.systems[str(name)], f"systems.{name}")
