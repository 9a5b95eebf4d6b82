"""What front ends, embeddings, projections and back ends have in common."""

from dataclasses import asdict, dataclass, replace
from typing import ClassVar, Self

from twinvoice.schema import Section, check_value, field_types, inside, unknown


@dataclass(frozen=True, kw_only=True)
class Part:
    """Frozen settings that also do the work. Each field is a key of params.yaml, with its range and default."""

    names_code: ClassVar[bool] = False  # it runs a user's code, so no model file may describe it

    @classmethod
    def begin(cls, entry: Section, where: str) -> tuple[Self, Section]:
        """A part with its defaults, and the keys of `entry` that are still to be set in it."""
        return cls(), entry

    def keys(self) -> list[str]:
        return list(field_types(type(self)))

    def unused_keys(self) -> tuple[str, ...]:
        """Keys that make no difference with these settings, so that a grid need not vary them."""
        return ()

    def changed(self, key: str, value: object, where: str = "") -> Self:
        """A copy with one key set, or an error that names it as part of the section `where`."""
        if key not in (keys := self.keys()):
            raise unknown("key", inside(where, key), (inside(where, name) for name in keys))
        return replace(self, **{key: check_value(inside(where, key), value, field_types(type(self))[key])})

    def record(self) -> dict[str, object]:
        """Plain data from which `schema.build` makes this part again."""
        return asdict(self)
