"""The plain name and the definition of each measure and test condition."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["system", "part", "measure", "condition", "setting", "notion"]


@dataclass(frozen=True)
class Term:
    """Something that a report names, and defines for a reader who is new to it."""

    kind: Kind
    code: str  # its name in the settings and the CSV files
    name: str
    definition: str


def terms(kind: Kind, **named: tuple[str, str]) -> dict[str, Term]:
    """By their codes, from a name and a definition for each."""
    return {code: Term(kind, code, name, definition) for code, (name, definition) in named.items()}


def _noise(decibels: int) -> tuple[str, str]:
    level = f"{decibels} dB below the speech" if decibels else "as loud as the speech"
    return f"noise at {decibels} dB", f"Matched speech with white noise added, {level}."


MEASURES = terms(
    "measure",
    identification=(
        "Identified",
        "The share of test segments for which the true speaker scores higher than every other enrolled speaker. "
        "Higher is better.",
    ),
    far=(
        "FAR",
        "False acceptance rate: the share of impostor trials, in which a segment is claimed for someone else, that "
        "are accepted. The threshold is fixed beforehand, on training audio. Lower is better.",
    ),
    frr=(
        "FRR",
        "False rejection rate: the share of genuine trials, in which a segment is claimed for its own speaker, that "
        "are rejected, at the same threshold as FAR. Lower is better.",
    ),
    eer=(
        "EER",
        "Equal error rate: the error at the threshold that makes false acceptances and false rejections equally "
        "common on the test trials. It does not depend on a threshold chosen beforehand. Lower is better.",
    ),
    min_dcf=(
        "minDCF",
        "Minimum detection cost: the cost of both errors at the best threshold, when one claim in a hundred is "
        "genuine. Rejecting everyone costs 100%. Lower is better.",
    ),
    stranger_accepted=(
        "Strangers accepted",
        "The share of strangers' segments that are given an enrolled speaker's name. Lower is better.",
    ),
    enrolled_missed=(
        "Enrolled missed",
        "The share of enrolled speakers' segments that are called a stranger's or given another's name, at the "
        "threshold that enrolment fixes. Lower is better.",
    ),
    wrong_name=(
        "Wrong name",
        "The share of enrolled speakers' segments that are given another enrolled speaker's name, at the threshold "
        "that enrolment fixes. Lower is better.",
    ),
    named=(
        "Named rightly",
        "The share of enrolled speakers' segments that pass the threshold that enrolment fixes, and get the right "
        "name. Higher is better.",
    ),
)
CONDITIONS = terms(
    "condition",
    matched=(
        "matched",
        "The test speech as it is: other utterances than those used in training, and usually from the same "
        "recording. The room and the microphone then help to tell speakers apart.",
    ),
    cross_chapter=(
        "cross-chapter",
        "Test speech from another recording of the speaker than the one used in training, such as another chapter "
        "of an audiobook. Only some speakers may have it; all stay enrolled.",
    ),
    strangers=(
        "strangers",
        "Matched speech, where every impostor is a speaker whom no model has heard. Groups of speakers take turns "
        "to be left out of training, so a segment can serve in several trials.",
    ),
    validation=(
        "cross-validated",
        "Training speech that is held out in turn and scored as if it were a test. Settings are chosen on this, and "
        "never on test speech.",
    ),
    telephone=(
        "telephone",
        "Matched speech through a simulated telephone line: 300 to 3,400 Hz, sampled at 8 kHz, in 8-bit mu-law.",
    ),
    gsm=("mobile phone", "Matched speech through the simulated telephone line, and then the GSM 06.10 codec."),
    cross_chapter_gsm=(
        "cross-chapter on a mobile phone",
        "Cross-chapter speech through the simulated telephone line, and then the GSM 06.10 codec.",
    ),
    mp3_24k=("MP3 at 24 kbit/s", "Matched speech, compressed as MP3 at 24 kbit/s and decoded again."),
    opus_12k=("Opus at 12 kbit/s", "Matched speech through Opus, the codec of internet calls, at 12 kbit/s."),
    noise_20db=_noise(20),
    noise_10db=_noise(10),
    noise_0db=_noise(0),
    babble_10db=(
        "babble at 10 dB",
        "Matched speech with six other speakers talking, together 10 dB below the speaker.",
    ),
    clatter_10db=("clatter at 10 dB", "Matched speech with simulated knocks, as of dishes, 10 dB below it on average."),
    reverberation=("reverberation", "Matched speech in a simulated room that rings for 0.5 s."),
    pauses=("long pauses", "Each matched segment, followed by 12 s of faint hiss."),
    short_3s=("3 s of speech", "The middle 3 s of each matched segment."),
    short_1s=("1 s of speech", "The middle second of each matched segment."),
    difference=("difference", "Cross-chapter minus matched speech, paired by speaker."),
)
