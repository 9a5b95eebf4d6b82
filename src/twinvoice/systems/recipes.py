"""A recipe is a system as plain data, the form in which models, score files and lists of jobs hold it."""

from dataclasses import asdict, dataclass, replace
from typing import cast

from twinvoice.errors import TwinvoiceError
from twinvoice.features.framing import FrontEnd
from twinvoice.schema import Section, build, checked
from twinvoice.systems import kinds
from twinvoice.systems.description import Axis, Chain, Normalisation, System
from twinvoice.systems.embeddings import Embedding
from twinvoice.systems.inputs import SystemInput
from twinvoice.systems.vector_back_ends import VectorBackEnd


@dataclass(frozen=True)
class _Recipe:
    normalise: Normalisation
    crowd: int
    weights: list[float]
    chains: list[dict[str, object]]  # the record of each part by its role, and perhaps other fields of a `Chain`


def input_recipe(described: SystemInput) -> Section:
    parts = {"features": described.front_end, "embedding": described.embedding}
    return {role: kinds.to_record(part) for role, part in parts.items() if part is not None}


def input_from_recipe(recipe: Section) -> SystemInput:
    """Only for a recipe that was just written from the user's own settings."""
    parts = {role: kinds.from_record(role, recipe[role], trusted=True) for role in kinds.KINDS if role in recipe}
    return SystemInput(cast(FrontEnd, parts["features"]), cast(Embedding | None, parts.get("embedding")))


def to_recipe(system: System) -> Section:
    def record(chain: Chain) -> dict[str, object]:
        values: dict[str, object] = {role: kinds.to_record(part) for role, part in chain.parts.items()}
        if chain.grid:
            values |= {"name": chain.name, "grid": [asdict(axis) for axis in chain.grid]}
        return values | {key: value for key in ("needs_hz", "limit", "fade") if (value := getattr(chain, key))}

    weights = [chain.weight for chain in system.chains]
    return asdict(_Recipe(system.normalise, system.crowd, weights, [record(chain) for chain in system.chains]))


def from_recipe(recipe: object, *, trusted: bool = False) -> System:
    """Unless it is `trusted`, a recipe that names code is refused."""

    def chain(values: Section, weight: float) -> Chain:
        parts = {role: kinds.from_record(role, values[role], trusted=trusted) for role in kinds.KINDS if role in values}
        back_end = parts.get("back_end")
        wanted = ("embedding", "projection") if isinstance(back_end, VectorBackEnd) else ()
        if parts.keys() != {"back_end", "features", *wanted}:
            raise TwinvoiceError(f"recipe has parts that do not fit together: {', '.join(parts)}")
        grid = checked(tuple[Axis, ...], values.get("grid", ()), "grid")
        return replace(
            Chain.of(parts, grid),
            name=checked(str, values.get("name", ""), "name"),
            weight=weight,
            needs_hz=checked(float, values.get("needs_hz", 0.0), "needs_hz"),
            limit=checked(float, values["limit"], "limit") if "limit" in values else None,
            fade=checked(float, values.get("fade", 0.0), "fade"),
        )

    stored = build(_Recipe, recipe, "recipe")
    if not stored.chains or len(stored.chains) != len(stored.weights) or min(stored.weights) <= 0:
        raise TwinvoiceError("recipe needs a positive weight for each of its chains")
    return System(tuple(map(chain, stored.chains, stored.weights)), stored.normalise, stored.crowd)
