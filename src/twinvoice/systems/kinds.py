"""Every `kind` that the settings may name. A new kind is its class, and one line here."""

from typing import Literal

from twinvoice.errors import TwinvoiceError
from twinvoice.features import cepstra, plp, reach, wavelets
from twinvoice.parts import Part
from twinvoice.schema import build, inside, section, unknown
from twinvoice.systems import embeddings, frame_back_ends, projections, user_estimator, user_functions, vector_back_ends
from twinvoice.systems.log_covariance import LogCovariance
from twinvoice.systems.matched_cosine import MatchedCosine

Role = Literal["back_end", "projection", "embedding", "features"]

# In the order of precedence for a short key such as `components`.
KINDS: dict[Role, dict[str, type[Part]]] = {
    "back_end": {
        "twin_svm": vector_back_ends.TwinSvm,
        "svm": vector_back_ends.Svm,
        "rvm": vector_back_ends.Rvm,
        "cosine": vector_back_ends.Cosine,
        "matched_cosine": MatchedCosine,
        "estimator": user_estimator.Estimator,
        "gmm": frame_back_ends.Gmm,
        "vq": frame_back_ends.Codebook,
        "kl": frame_back_ends.KlDivergence,
        "frame_svm": frame_back_ends.FrameSvm,
    },
    "projection": {
        "standardise": projections.Standardise,
        "wccn": projections.Whiten,
        "lda": projections.Lda,
    },
    "embedding": {
        "mixture_moments": embeddings.MixtureMoments,
        "mean_and_spread": embeddings.MeanAndSpread,
        "log_covariance": LogCovariance,
        "function": user_functions.EmbeddingFunction,
    },
    "features": {
        "mfcc": cepstra.Mfcc,
        "plp": plp.Plp,
        "dtcwt": wavelets.Dtcwt,
        "dwt": wavelets.Dwt,
        "am_wavelet": wavelets.AmWavelet,
        "reach": reach.Reach,
        "samples": user_functions.Samples,
        "function": user_functions.FeatureFunction,
    },
}


def part_class(role: Role, kind: object, where: str) -> type[Part]:
    if not isinstance(kind, str) or kind not in KINDS[role]:
        raise unknown(inside(where, "kind"), kind, KINDS[role])
    return KINDS[role][kind]


def to_record(part: Part) -> dict[str, object]:
    kind = next(name for kinds in KINDS.values() for name, cls in kinds.items() if type(part) is cls)
    return {"kind": kind, **part.record()}


def from_record(role: Role, record: object, *, trusted: bool) -> Part:
    """Only a record that was just written from the user's own settings is `trusted` to name code."""
    values = dict(section(record, role))
    cls = part_class(role, values.pop("kind", None), role)
    if cls.names_code and not trusted:
        raise TwinvoiceError(f"its {role} names code to run, which only your own settings may do")
    return build(cls, values, role)
