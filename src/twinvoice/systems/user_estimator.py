"""Any scikit-learn classifier as a back end."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from twinvoice.errors import TwinvoiceError
from twinvoice.schema import Section, Seed, checked, inside, section, unknown
from twinvoice.storage import Arrays, digest
from twinvoice.systems import user_code
from twinvoice.systems.vector_back_ends import VectorBackEnd

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

_LEAST_PROBABILITY = 1e-12


def _targets(value: object) -> Iterator[str]:
    if isinstance(value, dict) and "_target_" in value:
        yield checked(str, value["_target_"], "_target_")
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _targets(each)


def _split(config: Section, prefix: str = "") -> tuple[dict[str, object], dict[str, object]]:
    """The constructor's arguments with each grid at its first value, and the grids under `set_params` names."""
    fixed = dict(config)
    grids: dict[str, object] = {}
    for key, value in config.items():
        if isinstance(value, dict) and "_target_" in value:
            fixed[key], inner = _split(value, f"{prefix}{key}__")
            grids |= inner
        elif key != "_args_" and isinstance(value, list) and value and not any(_targets(value)):
            fixed[key], grids[prefix + key] = value[0], value
    return fixed, grids


def _construct(value: object) -> object:
    if isinstance(value, list):
        return [_construct(each) for each in value]
    if isinstance(value, dict) and "_target_" in value:
        arguments = {key: _construct(each) for key, each in value.items() if key not in ("_target_", "_args_")}
        return user_code.find(value["_target_"])(*map(_construct, value.get("_args_", ())), **arguments)
    return value


@dataclass(frozen=True, kw_only=True)
class Estimator(VectorBackEnd):
    """Scored by `decision_function`, or else by the logarithm of `predict_proba`.

    Its keys are the estimator's own parameters. What it learns is an object, and so is never written to a file.
    """

    names_code = True

    estimator: str = "{}"  # as JSON: `_target_`, and the constructor's arguments
    changes: str = "{}"  # as JSON: what `set_params` is then given
    seed: Seed = 0  # for every `random_state` that is not set
    entry: str = ""  # where the settings name it, for messages
    code: str = ""  # a checksum, so that an edit to the class makes this another part

    @classmethod
    def begin(cls, entry: Section, where: str) -> tuple[Self, Section]:
        config = section(entry.get("estimator"), inside(where, "estimator"))
        name = checked(str, config.get("_target_"), inside(where, "estimator._target_"))
        with user_code.blamed(f"{where} ({name})"):
            fixed, grids = _split(config)
            code = digest([user_code.checksum(target) for target in _targets(config)])[:16]
            part = cls(estimator=json.dumps(fixed), entry=f"{where} ({name})", code=code)
            model = part._unfitted()
            if not any(hasattr(model, method) for method in ("decision_function", "predict_proba")):
                raise TwinvoiceError("has neither decision_function nor predict_proba, so it gives no scores")
        return part, grids | {key: value for key, value in entry.items() if key != "estimator"}

    def _unfitted(self) -> "BaseEstimator":
        model: BaseEstimator = _construct(json.loads(self.estimator))
        model.set_params(**json.loads(self.changes))
        unset = [key for key, value in model.get_params().items() if key.endswith("random_state") and value is None]
        model.set_params(**dict.fromkeys(unset, self.seed))
        return model

    @cached_property
    def _parameters(self) -> list[str]:
        with user_code.blamed(self.entry):
            return list(self._unfitted().get_params())

    def keys(self) -> list[str]:
        return [*self._parameters, "seed"]

    def changed(self, key: str, value: object, where: str = "") -> Self:
        if key == "seed":
            return super().changed(key, value, where)
        if key not in self._parameters:
            raise unknown("key", inside(where, key), (inside(where, name) for name in self._parameters))
        return replace(self, changes=json.dumps(json.loads(self.changes) | {key: value}))

    def fit(self, X: np.ndarray, labels: np.ndarray) -> Arrays:
        state = np.empty(1, object)
        with user_code.blamed(self.entry):
            state[0] = self._unfitted()
            state[0].fit(X, labels)
        return {"estimator": state, "speakers": np.unique(labels)}

    def score(self, state: Arrays, X: np.ndarray) -> np.ndarray:
        model, wanted = state["estimator"][0], (len(X), len(state["speakers"]))
        with user_code.blamed(self.entry):
            if hasattr(model, "decision_function"):
                scores = np.asarray(model.decision_function(X), float)
            else:
                scores = np.log(np.maximum(model.predict_proba(X), _LEAST_PROBABILITY))
            if scores.ndim == 1:  # two classes share one score, which is positive for the second
                scores = np.column_stack([-scores, scores])
            if scores.shape != wanted or not np.isfinite(scores).all():
                raise TwinvoiceError(f"must give finite scores of shape {wanted}, rows by speakers")
        return scores
