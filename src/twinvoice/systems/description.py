"""A system, described in full: chains of parts from signal to scores, and the grid that cross-validation searches."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal, Self, cast

from twinvoice.features.framing import FrontEnd
from twinvoice.features.reach import Reach
from twinvoice.parts import Part
from twinvoice.schema import Section, inside, unknown
from twinvoice.systems.embeddings import Embedding
from twinvoice.systems.frame_back_ends import FrameBackEnd, Independent
from twinvoice.systems.inputs import SystemInput
from twinvoice.systems.kinds import Role
from twinvoice.systems.matched_cosine import MatchedCosine
from twinvoice.systems.projections import Lda, Projection
from twinvoice.systems.vector_back_ends import VectorBackEnd

Normalisation = Literal["none", "cohort", "rival"]
Choice = dict[str, object]  # a point of a grid: a value for the label of each axis
_GRIDDED = ("back_end", "projection")


@dataclass(frozen=True)
class Axis:
    """The values to try for one key of one part."""

    role: Role
    key: str
    values: tuple[object, ...]


@dataclass(frozen=True)
class Chain:
    """A back end on frames, or a projection and a back end on an embedding. A key in `grid` has its first value."""

    input: SystemInput
    back_end: FrameBackEnd | VectorBackEnd
    projection: Projection | None = None
    grid: tuple[Axis, ...] = ()
    name: str = ""  # among the `parts` of a fusion
    weight: float = 1.0
    needs_hz: float = 0.0  # it has no say on a clip whose sound stops lower
    limit: float | None = None  # if set, its scores are measured from a clip's highest, and fall no more than this
    fade: float = 0.0  # the share of its scores that is lost on a clip in noise or in a crowd

    @classmethod
    def of(cls, parts: Mapping[Role, Part], grid: tuple[Axis, ...] = ()) -> Self:
        made = SystemInput(cast(FrontEnd, parts["features"]), cast(Embedding | None, parts.get("embedding")))
        back_end = cast(FrameBackEnd | VectorBackEnd, parts["back_end"])
        return cls(made, back_end, cast(Projection | None, parts.get("projection")), grid)

    @property
    def parts(self) -> dict[Role, Part]:
        """From the scores back to the signal."""
        parts: dict[Role, Part | None] = {
            "back_end": self.back_end,
            "projection": self.projection,
            "embedding": self.input.embedding,
            "features": self.input.front_end,
        }
        return {role: part for role, part in parts.items() if part is not None}

    @property
    def stands_alone(self) -> bool:
        """Whether its scores mean something with no other speakers to compare with."""
        has_voices = self.input.embedding is not None and self.input.embedding.extra_voices > 0
        return has_voices and isinstance(self.back_end, VectorBackEnd) and self.back_end.needs_no_cohort

    def owners(self, key: str) -> list[Role]:
        """Where a short key goes: to the last part that has it, and `seed` to all of them."""
        roles = [role for role, part in self.parts.items() if key in part.keys()]  # noqa: SIM118
        return roles if key == "seed" else roles[:1]

    def fixed(self, role: Role, key: str, value: object, where: str = "") -> Self:
        """With one value for a key, in place of any grid."""
        grid = tuple(axis for axis in self.grid if (axis.role, axis.key) != (role, key))
        new = self.of(self.parts | {role: self.parts[role].changed(key, value, where)})
        return replace(self, input=new.input, back_end=new.back_end, projection=new.projection, grid=grid)

    def changed(self, role: Role, key: str, value: object, where: str = "") -> Self:
        """As `fixed`, but a list for a back end or a projection is a grid."""
        if not (isinstance(value, list) and value and role in _GRIDDED):
            return self.fixed(role, key, value, where)
        tried = [self.fixed(role, key, option, where) for option in value]
        values = (chain.parts[role].record().get(key, option) for chain, option in zip(tried, value, strict=True))
        axes = [*tried[0].grid, Axis(role, key, tuple(values))]
        axes.sort(key=lambda axis: (axis.role, self.parts[axis.role].keys().index(axis.key)))
        return replace(tried[0], grid=tuple(axes))

    def label(self, axis: Axis) -> str:
        return inside(self.name, axis.key)

    def at(self, choice: Choice) -> Self:
        chain = self
        for axis in self.grid:
            chain = chain.fixed(axis.role, axis.key, choice[self.label(axis)])
        return chain

    def choices(self) -> list[Choice]:
        """Every point of the grid, but for those that differ from an earlier one only in a key that is not used."""

        def is_new(choice: Choice) -> bool:
            parts = self.at(choice).parts
            unused = (axis for axis in self.grid if axis.key in parts[axis.role].unused_keys())
            return all(choice[self.label(axis)] == axis.values[0] for axis in unused)

        labels, values = [self.label(axis) for axis in self.grid], [axis.values for axis in self.grid]
        return list(filter(is_new, (dict(zip(labels, point, strict=True)) for point in product(*values))))


@dataclass(frozen=True)
class System:
    """The weighted mean of the scores of the chains that a clip's bandwidth allows, then normalised."""

    chains: tuple[Chain, ...]
    normalise: Normalisation = "cohort"
    crowd: int = 3  # the fewest speakers for whom a cohort is used

    @property
    def reach(self) -> SystemInput | None:
        """What measures a clip's bandwidth, if that decides which chains count."""
        if len({chain.needs_hz for chain in self.chains}) == 1:
            return None
        return SystemInput(Reach(rate=max(chain.input.front_end.rate for chain in self.chains)))

    @property
    def inputs(self) -> list[SystemInput]:
        return [chain.input for chain in self.chains] + ([self.reach] if self.reach else [])

    @property
    def independent(self) -> bool:
        """Whether each speaker's model is learned from that speaker alone."""
        return all(isinstance(chain.back_end, Independent) and chain.limit is None for chain in self.chains)

    @property
    def stands_alone(self) -> bool:
        return self.normalise != "cohort" and all(chain.stands_alone or chain.limit for chain in self.chains)

    @property
    def known_gain(self) -> float | None:
        """If matched cosines alone make its highest score, their mean `gain`. Its scores then have a known scale."""
        cosines = [(each.weight, each.back_end) for each in self.chains if isinstance(each.back_end, MatchedCosine)]
        if not (self.stands_alone and 0 < len(cosines) == sum(chain.limit is None for chain in self.chains)):
            return None
        return sum(weight * cosine.gain for weight, cosine in cosines) / sum(chain.weight for chain in self.chains)

    @property
    def enrols_one(self) -> bool:
        """Whether a model of one speaker scores like a model of two. LDA would keep too few directions for that."""
        return self.stands_alone and not any(isinstance(chain.projection, Lda) for chain in self.chains)

    @property
    def names_code(self) -> bool:
        return any(part.names_code for chain in self.chains for part in chain.parts.values())

    @property
    def short_keys(self) -> list[str]:
        """Each key by itself and, in a fusion, as `part.key`."""
        pairs = [(chain.name, key) for chain in self.chains for part in chain.parts.values() for key in part.keys()]  # noqa: SIM118
        return list(dict.fromkeys([*(key for _, key in pairs), *(inside(name, key) for name, key in pairs)]))

    def vary(self, changes: Section) -> Self:
        """Set short keys: `key` in every chain that has it, and `part.key` in that part of a fusion alone."""
        chains = list(self.chains)
        for address, value in changes.items():
            if address not in self.short_keys:
                raise unknown("key for this system:", address, self.short_keys)
            name, _, key = address.rpartition(".")
            for number, chain in enumerate(chains):
                for role in chain.owners(key) if name in ("", chain.name) else ():
                    chains[number] = chains[number].changed(role, key, value)
        return replace(self, chains=tuple(chains))

    def choices(self) -> list[Choice]:
        """Every combination of the chains' grids; one empty choice if there is no grid."""
        combinations = product(*(chain.choices() for chain in self.chains))
        return [{label: value for choice in each for label, value in choice.items()} for each in combinations]

    def at(self, choice: Choice) -> Self:
        """The system at one point of its grid."""
        return replace(self, chains=tuple(chain.at(choice) for chain in self.chains))

    def within(self, hertz: float) -> Self:
        """Without the chains that need a wider band, unless that is all of them."""
        return replace(self, chains=tuple(chain for chain in self.chains if chain.needs_hz <= hertz) or self.chains)

    def at_rate(self, rate: int) -> Self:
        kept = self.within(rate / 2).chains
        return replace(self, chains=tuple(replace(chain, input=chain.input.at_rate(rate)) for chain in kept))

    def for_group(self, speakers: int) -> Self:
        """Fewer speakers than `crowd` make too poor a cohort, so only the chains that need none are kept."""
        kept = tuple(chain for chain in self.chains if chain.stands_alone)
        if speakers >= self.crowd or not kept or self.stands_alone:
            return self
        return replace(self, chains=kept, normalise="none")
