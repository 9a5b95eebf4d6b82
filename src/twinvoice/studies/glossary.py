"""Plain names and definitions that belong to no paper. A paper's module defines its own systems and settings."""

from collections.abc import Iterable

from twinvoice.evaluation.terms import CONDITIONS, MEASURES, Kind, Term, terms

OUR_SYSTEMS = terms(
    "system",
    dtcwt_rvm_plus=(
        "Our improved RVM",
        "Our variation on paper 2's system. It describes a segment by the mean and the covariance of its DT-CWT "
        "features, keeps the directions that best separate speakers, and scores with a relevance vector machine.",
    ),
    best=(
        "Our best system",
        "Our own design, and the default of twinvoice enroll. It listens to speech only, and adds up the scores of "
        "those of its classical models that a recording's bandwidth allows. They also learn from degraded copies of "
        "the training speech, and nothing is pretrained. It was revised "
        "after it had been tested on librispeech50, so its figures there may be a little optimistic.",
    ),
)
SETTINGS = terms(
    "setting",
    components=("components", "The number of Gaussians in a mixture, or of entries in a codebook."),
    c0=("c0", "Whether the first cepstral coefficient, which follows loudness, is among the features."),
    silence=("silence", "Whether the frames that hold no speech are kept or removed."),
    scaled=("scaled", "Whether each value is brought to the same spread before it reaches the classifier."),
    kernel=("kernel", "How a classifier measures the likeness of two vectors: linear, polynomial or radial (rbf)."),
    gamma=("gamma", "The kernel's width, in units of one over the number of dimensions. Larger is narrower."),
    C=("C", "The penalty on training errors in an SVM or a Twin SVM."),
    window=("window", "The seconds of training speech that are pooled into one vector; none is the whole segment."),
    cepstra=("cepstra", "The number of cosine coefficients kept of a log spectrum; 0 keeps the spectrum itself."),
    filters=("filters", "The number of bands in a filter bank."),
    order=("order", "The order of linear prediction in PLP features."),
    enrolled=("speakers enrolled", "How many speakers the system knows at a time. The rest play strangers."),
)
NOTIONS = terms(
    "notion",
    segment=(
        "segment",
        "A few seconds of one speaker's speech. A speaker is enrolled from training segments, and a trial compares "
        "one test segment with the enrolled speakers, or with one of them.",
    ),
    interval=(
        "95% interval",
        "The range of figures that the trials are compatible with. It allows for errors that cluster by speaker, and "
        "two systems are compared on the same trials. A point is one percentage point.",
    ),
    reading=(
        "reading",
        "One way to fill in all that a paper leaves open, such as whether silence is removed. A full study tests "
        "the claims in every combination of those choices.",
    ),
    main_reading=(
        "main reading",
        "The settings that fill the tables. By default each system has the choices that cross-validation on the "
        "training audio of librispeech50 prefers for it.",
    ),
    mfcc=(
        "MFCC",
        "Mel-frequency cepstral coefficients: a dozen or more numbers that describe the shape of the spectrum in one "
        "frame, which is a few hundredths of a second of sound.",
    ),
    embedding=("embedding", "One vector of fixed length that sums up all the frames of a segment."),
    projection=(
        "LDA and WCCN",
        "Linear discriminant analysis and within-class covariance normalisation. Each reshapes embeddings so that "
        "what varies within one speaker counts for less.",
    ),
)
# What each corpus that twinvoice knows is made of, by its name.
CORPORA = {
    "librispeech50": (
        "Adults read English audiobooks, which is clean speech. A speaker's training and test speech come from one "
        "recording, unless a table says cross-chapter."
    ),
    "speechocean": "Speakers of Mandarin, about half of them children, read short English sentences.",
}
_UNDEFINED: dict[Kind, str] = {
    "system": "A system that this run's settings add. Its entry is under systems in the parameters of the run.",
    "part": "A part that this run's settings add. Its entry is under crossed in the parameters of the run.",
    "setting": "A key of the system's entry in the parameters of the run.",
}


class Glossary:
    """Every term by its kind and code. What nobody has defined, such as a user's system, goes by its code."""

    def __init__(self, of_studies: Iterable[Term] = ()) -> None:
        common = (OUR_SYSTEMS, MEASURES, CONDITIONS, SETTINGS, NOTIONS)
        listed = [*of_studies, *(term for some in common for term in some.values())]
        self._known = {(term.kind, term.code): term for term in listed}

    def term(self, kind: Kind, code: str) -> Term:
        undefined = Term(kind, code, code, _UNDEFINED.get(kind, "It has no definition yet."))
        return self._known.get((kind, code), undefined)

    def in_order(self, used: Iterable[Term]) -> list[Term]:
        """Each once: those that are defined, as they are listed, and then the rest."""
        wanted = dict.fromkeys(used)
        defined = [term for term in self._known.values() if term in wanted]
        return [*defined, *(term for term in wanted if term not in defined)]
