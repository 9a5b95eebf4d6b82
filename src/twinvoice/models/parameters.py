"""What an estimator's parameters may be, checked when it is fitted."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from twinvoice.errors import TwinvoiceError


@dataclass(frozen=True)
class Rule:
    """A test of a value, with the words for what it wants. `a | b` accepts what either does."""

    wanted: str
    accepts: Callable[[object], bool]

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(f"{self.wanted} or {other.wanted}", lambda value: self.accepts(value) or other.accepts(value))

    def check(self, name: str, value: object) -> None:
        if not self.accepts(value):
            raise TwinvoiceError(f"{name} must be {self.wanted}, not {value!r}")


def one_of(*names: str) -> Rule:
    return Rule(" or ".join(map(repr, names)), lambda value: isinstance(value, str) and value in names)


def _number(wanted: str, in_range: Callable[[float], bool], whole: bool = False) -> Rule:
    def accepts(value: object) -> bool:
        if not isinstance(value, Real) or (whole and not isinstance(value, Integral)):
            return False
        return math.isfinite(value) and in_range(float(value))

    return Rule(wanted, accepts)


FINITE = _number("a finite number", lambda value: True)
POSITIVE = _number("a positive number", lambda value: value > 0)
NOT_NEGATIVE = _number("a number from 0 up", lambda value: value >= 0)
COUNT = _number("a positive whole number", lambda value: value >= 1, whole=True)
SEED = _number("a whole number from 0 to 2**32 - 1", lambda value: 0 <= value < 2**32, whole=True)
RANDOM_STATE = Rule("a RandomState", lambda value: isinstance(value, np.random.RandomState))
BOOLEAN = Rule("True or False", lambda value: isinstance(value, bool | np.bool_))
FUNCTION = Rule("a function", callable)
LIST = Rule("a list", lambda value: isinstance(value, list | tuple))
NONE = Rule("None", lambda value: value is None)


def check_parameters(estimator: object, rules: Mapping[str, Rule]) -> None:
    for name, rule in rules.items():
        rule.check(name, getattr(estimator, name))
