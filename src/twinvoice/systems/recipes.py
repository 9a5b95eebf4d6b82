"""A recipe is a system written out in full as plain data, with every name resolved and value checked.

    {"normalise": "cohort", "crowd": 2, "weights": [1], "chains": [{"features": {...}, "back_end": {...}}]}

A fusion has several chains. A list in a back end or projection is a grid for cross-validation.
"""

from collections.abc import Mapping
from dataclasses import asdict
from importlib import import_module
from itertools import product
from typing import Annotated, Any, Literal

from twinvoice.errors import TwinvoiceError
from twinvoice.schema import Range, Seed, build, check_value, field_types, unknown
from twinvoice.settings import Settings

Recipe = dict[str, Any]
Normalisation = Literal["none", "cohort"]

# By module and class, so that a system imports only what it is made of. In the order of precedence
# for a short key such as `components`.
KINDS = {
    "back_end": {
        "twin_svm": "systems.vector_back_ends:TwinSvm",
        "svm": "systems.vector_back_ends:Svm",
        "rvm": "systems.vector_back_ends:Rvm",
        "cosine": "systems.vector_back_ends:Cosine",
        "gmm": "systems.frame_back_ends:Gmm",
        "vq": "systems.frame_back_ends:Codebook",
        "kl": "systems.frame_back_ends:KlDivergence",
        "frame_svm": "systems.frame_back_ends:FrameSvm",
    },
    "projection": {
        "standardise": "systems.projections:Standardise",
        "wccn": "systems.projections:Whiten",
        "lda": "systems.projections:Lda",
    },
    "embedding": {
        "mixture_moments": "systems.embeddings:MixtureMoments",
        "mean_and_spread": "systems.embeddings:MeanAndSpread",
        "log_covariance": "systems.embeddings:LogCovariance",
    },
    "features": {
        "mfcc": "features.cepstra:Mfcc",
        "plp": "features.plp:Plp",
        "dtcwt": "features.wavelets:Dtcwt",
        "dwt": "features.wavelets:Dwt",
        "am_wavelet": "features.wavelets:AmWavelet",
    },
}
_GRIDDED = ("back_end", "projection")


def _class(role: str, kind: Any, where: str) -> type:
    if not isinstance(kind, str) or kind not in KINDS[role]:
        raise unknown(f"{where}.kind", kind, KINDS[role])
    module, name = KINDS[role][kind].split(":")
    return getattr(import_module(f"twinvoice.{module}"), name)


def create(role: str, part: Mapping[str, Any]) -> Any:
    """The object that one part of a chain describes."""
    values = {key: value for key, value in part.items() if key != "kind"}
    return build(_class(role, part["kind"], role), values, role)


def _checked(role: str, part: Mapping[str, Any], key: str, value: Any, where: str) -> Any:
    types = field_types(_class(role, part["kind"], where))
    if key not in types:
        raise unknown("key", f"{where}.{key}", (f"{where}.{name}" for name in types))
    name = f"{where}.{key}".lstrip(".")
    if isinstance(value, list) and value and role in _GRIDDED:
        return [check_value(name, option, types[key]) for option in value]
    return check_value(name, value, types[key])


def _part(role: str, entry: Any, where: str, seed: int) -> dict[str, Any]:
    kind = check_value(where, entry, dict).get("kind")
    part = {"kind": kind, **asdict(_class(role, kind, where)())}
    if "seed" in part:
        part["seed"] = seed
    return part | {key: _checked(role, part, key, value, where) for key, value in entry.items() if key != "kind"}


def source(settings: Settings, name: Any, where: str = "input") -> dict[str, Any]:
    """The front end, and the embedding if there is one, that `name` stands for."""
    seed = check_value("seed", settings["seed"], Seed)
    if check_value(where, name, str) in settings["features"]:
        return {"features": _part("features", settings["features"][name], f"features.{name}", seed)}
    if name not in settings["embeddings"]:
        raise unknown(where, name, [*settings["features"], *settings["embeddings"]])
    entry = dict(settings["embeddings"][name])
    if (features := entry.pop("features", None)) not in list(settings["features"]):
        raise unknown(f"embeddings.{name}.features", features, settings["features"])
    return source(settings, features) | {"embedding": _part("embedding", entry, f"embeddings.{name}", seed)}


def _chain(settings: Settings, entry: Mapping[str, Any], where: str) -> dict[str, Any]:
    rest = dict(entry)
    name, projection = rest.pop("input", None), rest.pop("projection", {"kind": "standardise"})
    chain = source(settings, name, f"{where}.input")
    chain["back_end"] = _part("back_end", rest, where, settings["seed"])
    if ("embedding" in chain) != ("vector" in KINDS["back_end"][rest["kind"]]):
        wanted = "features" if "embedding" in chain else "embeddings"
        raise TwinvoiceError(f"{where}.input: {rest['kind']} takes one of the {wanted}, not {name!r}")
    if "embedding" in chain:
        chain["projection"] = _part("projection", projection, f"{where}.projection", 0)
    return chain


def from_entry(settings: Settings, entry: Mapping[str, Any], where: str) -> Recipe:
    """The recipe of an entry of `systems`. A fusion lists weighted `parts`; a weight of 0 drops one."""
    rest = dict(entry)
    normalise = check_value(f"{where}.normalise", rest.pop("normalise", "cohort"), Normalisation)
    crowd = check_value(f"{where}.crowd", rest.pop("crowd", 2), int)
    parts = {where: rest}
    if rest.get("kind") == "fusion":
        listed = check_value(f"{where}.parts", rest.get("parts"), dict)
        parts = {
            f"{where}.parts.{name}": dict(check_value(f"{where}.parts.{name}", p, dict)) for name, p in listed.items()
        }
        if stray := rest.keys() - {"kind", "parts"}:
            raise unknown("key", f"{where}.{min(stray)}", (f"{where}.{key}" for key in ("parts", "normalise", "crowd")))
    weights = {
        name: check_value(f"{name}.weight", part.pop("weight", 1), Annotated[float, Range(0, 1e6)])
        for name, part in parts.items()
    }
    if not (used := [name for name in parts if weights[name]]):
        raise TwinvoiceError(f"{where}: every weight is 0")
    chains = [_chain(settings, parts[name], name) for name in used]
    return {
        "normalise": normalise,
        "crowd": crowd,
        "weights": [weights[name] for name in used],
        "chains": chains,
    }


def stands_alone(chain: Mapping[str, Any]) -> bool:
    """Whether a chain's scores mean something with no other speakers to compare with."""
    return chain["back_end"]["kind"] == "cosine" and bool(chain["embedding"].get("voices"))


def for_group(recipe: Recipe, speakers: int) -> Recipe:
    """Fewer speakers than `crowd` make too poor a cohort, so only the chains that need none are kept."""
    kept = [n for n, chain in enumerate(recipe["chains"]) if stands_alone(chain)]
    if speakers >= recipe["crowd"] or not kept:
        return recipe
    return recipe | {"normalise": "none"} | {key: [recipe[key][n] for n in kept] for key in ("chains", "weights")}


def recipe(settings: Settings, name: Any) -> Recipe:
    if name not in list(settings["systems"]):
        raise unknown("system", name, settings["systems"])
    return from_entry(settings, settings["systems"][name], f"systems.{name}")


def keys(recipe: Recipe) -> list[str]:
    parts = (part for chain in recipe["chains"] for part in chain.values())
    return list(dict.fromkeys(key for part in parts for key in part if key != "kind"))


def vary(recipe: Recipe, changes: Mapping[str, Any]) -> Recipe:
    """Set short keys, each in the last stage of every chain that has it; `seed` in all stages."""
    chains = [{role: dict(part) for role, part in chain.items()} for chain in recipe["chains"]]
    for key, value in changes.items():
        if key not in keys(recipe):
            raise unknown("key for this system:", key, keys(recipe))
        for chain in chains:
            owners = [role for role in KINDS if key in chain.get(role, ())]
            for role in owners if key == "seed" else owners[:1]:
                chain[role][key] = _checked(role, chain[role], key, value, "")
    return recipe | {"chains": chains}


def grid(recipe: Recipe) -> list[dict[str, Any]]:
    """Every combination of the listed values; one empty combination if nothing is listed."""
    parts = [part for chain in recipe["chains"] for part in chain.values()]
    listed = {key: value for part in parts for key, value in part.items() if isinstance(value, list)}
    points = [dict(zip(listed, values, strict=True)) for values in product(*listed.values())]

    def repeats_another(point: dict[str, Any]) -> bool:
        linear = (recipe["chains"][0]["back_end"] | point).get("kernel") == "linear"
        return linear and "gamma" in point and point["gamma"] != listed["gamma"][0]

    return [point for point in points if not repeats_another(point)]


def at_rate(chain: Mapping[str, Any], rate: int) -> dict[str, Any]:
    """A front end never works above the rate of the audio."""
    return {**chain, "features": chain["features"] | {"rate": min(rate, chain["features"]["rate"])}}


def split_overrides(overrides: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Keys of params.yaml, and short keys that belong to one system."""
    short = {key: value for key, value in overrides.items() if "." not in key and key != "seed"}
    return {key: value for key, value in overrides.items() if key not in short}, short


def all_keys() -> list[str]:
    """Every short key that some system could have."""
    classes = (_class(role, kind, role) for role, kinds in KINDS.items() for kind in kinds)
    return list(dict.fromkeys(key for each in classes for key in field_types(each)))
