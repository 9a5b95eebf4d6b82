"""`enroll`, `speakers`, `identify` and `verify`."""

import json
import re
from argparse import Namespace
from pathlib import Path

from twinvoice.cli.output import write_out
from twinvoice.cli.status import ERROR, complain
from twinvoice.corpora.manifest import Pcm, first_few
from twinvoice.errors import TwinvoiceError
from twinvoice.parallel import stream
from twinvoice.params import parse_overrides
from twinvoice.systems.recognizer import Decision, Recognizer

_MOST_NAMES = 50


def _pcm(text: str | None) -> Pcm | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d+)(?:,(\d+)(?:,(little|big))?)?", text)):
        raise TwinvoiceError(f"--pcm must be like 8000, 8000,20 or 8000,20,big, not {text!r}")
    return Pcm(int(match[1]), int(match[2] or 0), match[3] or "little")


def _looks_like_a_model(path: Path) -> bool:
    """By its first bytes, so that a damaged model can still be replaced."""
    with path.open("rb") as file:
        return b'"twinvoice-model"' in file.read(128)


def enroll(arguments: Namespace) -> None:
    from twinvoice.systems import enrolment

    out = arguments.out
    if out.is_dir() or (out.is_file() and out.stat().st_size and not _looks_like_a_model(out)):
        raise TwinvoiceError(f"{out}: exists and is not a twinvoice model, so it is left alone")
    overrides = parse_overrides(arguments.overrides)
    recognizer = enrolment.enroll(
        arguments.corpus, str(overrides.pop("system", arguments.system)), overrides, arguments.params
    )
    recognizer.save(out)
    names = first_few(recognizer.speakers, _MOST_NAMES)
    print(f"Enrolled {len(recognizer.speakers)} speakers with {recognizer.name} into {out}: {names}")


def speakers(arguments: Namespace) -> None:
    write_out(f"{name}\n" for name in Recognizer.load(arguments.model).speakers)


def _files_in(name: str) -> list[str]:
    """A folder stands for the audio at any depth in it. One with none stays, to be named as an error."""
    if not Path(name).is_dir():
        return [name]
    from twinvoice.corpora.layouts import audio_files

    return [str(path) for path in audio_files(Path(name))] or [name]


def identify(arguments: Namespace) -> int:
    recognizer, pcm = Recognizer.load(arguments.model), _pcm(arguments.pcm)

    def attempt(file: str) -> Decision | Exception:
        if Path(file).is_dir():
            return TwinvoiceError(f"{file}: a folder with no audio")
        try:
            return recognizer.identify(file, pcm=pcm)
        except (TwinvoiceError, OSError) as error:
            return error

    files, answers = [file for name in arguments.files for file in _files_in(name)], []
    for file, outcome in zip(files, stream(attempt, files), strict=True):
        if isinstance(outcome, Exception):
            complain(outcome)
            continue
        answers.append(
            {"file": file, "speaker": outcome.speaker, "score": outcome.score, "threshold": outcome.threshold}
        )
        if not arguments.json:
            print(file, outcome.speaker if outcome.accepted else "(stranger)", f"{outcome.score:.3f}", sep="\t")
    if arguments.json:
        print(json.dumps(answers, indent=1))
    return 0 if len(answers) == len(files) else ERROR


def verify(arguments: Namespace) -> int:
    decision = Recognizer.load(arguments.model).verify(arguments.speaker, arguments.file, pcm=_pcm(arguments.pcm))
    outcome = "accepted" if decision.accepted else "rejected"
    print(f"{outcome}: score {decision.score:.3f}, threshold {decision.threshold:.3f}")
    return 0 if decision.accepted else 1
