"""Turn a path into recordings, by the layout found there."""

import logging
import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from twinvoice.corpora.kaldi import read_kaldi
from twinvoice.corpora.manifest import Pcm, Recording, speaker_name
from twinvoice.corpora.tables import AUDIO_ENDING, parse_sex, read_csv_manifest, read_text
from twinvoice.errors import TwinvoiceError
from twinvoice.schema import Range, Rate

_LIBRISPEECH = re.compile(r"(\d+)-\d+-\d+")
_PDA = re.compile(r"PDA([sm])(\d+)_(\d+)_\d+", re.IGNORECASE)
_AHUMADA = re.compile(r"(\d{3})([MT])\d([A-Z]\w\w)", re.IGNORECASE)
# Folders that divide the recordings of the same people, where others may divide different people.
_SITTING = re.compile(r"(train|test|dev|eval|val|enrol|sess|day|take|mic).*", re.IGNORECASE)


@dataclass(frozen=True)
class StatedPcm:
    """What the settings say about headerless files."""

    rate: Rate | None = None
    offset: Annotated[int, Range(0, 1 << 30)] | None = None
    byte_order: Literal["little", "big"] | None = None


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))


def audio_files(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    for path in _visible(folder):
        if not path.is_dir():
            if AUDIO_ENDING.fullmatch(path.suffix):
                yield path
        elif path.resolve() not in (*above, folder.resolve()):  # a link back up would never end
            yield from audio_files(path, (*above, folder.resolve()))


def _named(pattern: re.Pattern[str], files: list[Path], example: str) -> Iterator[tuple[Path, re.Match[str]]]:
    for path in files:
        if not (match := pattern.fullmatch(path.stem)):
            raise TwinvoiceError(f"{path}: not named like {example}; move it, or set corpus.layout=folders")
        yield path, match


def _refuse_namesakes(folders: list[Path]) -> None:
    first: dict[str, Path] = {}
    for folder in folders:
        other = first.setdefault(speaker_name(folder.name), folder)
        differing = set(folder.parent.parts) ^ set(other.parent.parts)
        if not all(_SITTING.fullmatch(name) for name in differing):
            raise TwinvoiceError(
                f"{folder} and {other} may be one speaker or two; rename one, or list them in a manifest"
            )


def _folders(root: Path, files: list[Path], depth: int = 1) -> list[Recording]:
    """Speakers are the folders `depth` levels below the root."""
    if loose := [path for path in files if len(path.relative_to(root).parts) <= depth]:
        raise TwinvoiceError(f"{loose[0]}: not inside a speaker's folder, at corpus.speaker_depth={depth}")
    owners = [root.joinpath(*path.relative_to(root).parts[:depth]) for path in files]
    beside = {path for parent in {owner.parent for owner in owners} for path in _visible(parent) if path.is_dir()}
    if empty := sorted(beside - set(owners)):
        raise TwinvoiceError(
            f"{empty[0]}: a speaker's folder with no audio; if speakers lie deeper, set corpus.speaker_depth"
        )
    _refuse_namesakes(sorted(set(owners)))
    return [Recording(str(path), speaker_name(owner.name)) for path, owner in zip(files, owners, strict=True)]


def _librispeech(root: Path, files: list[Path]) -> list[Recording]:
    sexes = {}
    for listing in (root.parent / "SPEAKERS.TXT", root / "SPEAKERS.TXT"):
        for line in read_text(listing).splitlines() if listing.is_file() else ():
            fields = [field.strip() for field in line.split("|", 2)]  # a reader's name may hold '|'
            if len(fields) == 3 and not line.startswith(";"):
                sexes[fields[0]] = parse_sex(fields[1], str(listing))
    named = _named(_LIBRISPEECH, files, "19-198-0000.flac")
    return [Recording(str(path), match[1], sexes.get(match[1], "")) for path, match in named]


def _one_kind(
    named: list[tuple[Path, re.Match[str]]], group: int, wanted: str, others: str
) -> list[tuple[Path, re.Match[str]]]:
    """The files with the letter `wanted` in that group of their names, or all of them if none has it."""
    kept = [(path, match) for path, match in named if match[group].lower() == wanted]
    if 0 < len(kept) < len(named):
        logging.getLogger("twinvoice").info(f"passed over {len(named) - len(kept)} {others} reads those instead")
    return kept or named


def _pda(_root: Path, files: list[Path], wanted: str = "s") -> list[Recording]:
    """PDAs and PDAm give the same numbers to different people, so one set is read. Paper 2 used PDAs."""
    others = "PDAm files; corpus.layout=pdam" if wanted == "s" else "PDAs files; corpus.layout=pda"
    named = _one_kind(list(_named(_PDA, files, "PDAs01_001_1.wav")), 1, wanted, others)
    return [Recording(str(path), match[2], utterance=match[3]) for path, match in named]


def _ahumada_or_gaudi(path: Path, root: Path) -> str:
    """Which of the two the nearest folder names, in any spelling; empty if none does."""
    for folder in reversed(path.relative_to(root.parent).parent.parts):
        plain = unicodedata.normalize("NFD", folder).lower()
        bases = [base for base in ("ahumada", "gaudi") if base in plain]
        if len(bases) == 1:
            return bases[0]
    return ""


def _ahumada(root: Path, files: list[Path], wanted: str = "m") -> list[Recording]:
    """Names give speaker, medium, session and task. All takes of a task count as one utterance.

    Paper 1 used the microphones, M, and not the telephone, T.
    """
    others = "8 kHz files; corpus.layout=ahumada_telephone" if wanted == "m" else "16 kHz files; corpus.layout=ahumada"
    recordings = []
    seen: dict[tuple[str, str], Path] = {}
    for path, match in _one_kind(list(_named(_AHUMADA, files, "003T1D00.WAV")), 2, wanted, others):
        base = _ahumada_or_gaudi(path, root)
        if (other := seen.setdefault((base, path.stem.upper()), path)).parent != path.parent:
            raise TwinvoiceError(f"{path} and {other} may be two people; keep them in folders named AHUMADA and GAUDI")
        speaker, sex = f"{base}-{match[1]}".lstrip("-"), {"ahumada": "M", "gaudi": "F", "": ""}[base]
        pcm = Pcm(16000 if match[2].upper() == "M" else 8000, offset=20)
        recordings.append(Recording(str(path), speaker, sex, utterance=match[3].upper(), pcm=pcm))
    return recordings


_BY_FILE_NAMES: dict[str, Callable[[Path, list[Path]], list[Recording]]] = {
    "librispeech": _librispeech,
    "pda": _pda,
    "pdam": partial(_pda, wanted="m"),
    "ahumada": _ahumada,
    "ahumada_telephone": partial(_ahumada, wanted="t"),
}
Layout = Literal["auto", "manifest", "kaldi", "folders", "librispeech", "pda", "pdam", "ahumada", "ahumada_telephone"]


def _recognise(root: Path, files: list[Path], depth: int | None) -> str:
    if any(_PDA.fullmatch(path.stem) for path in files):
        return "pda"
    if all(_AHUMADA.fullmatch(path.stem) for path in files):
        return "ahumada"
    in_tree = ((match := _LIBRISPEECH.fullmatch(path.stem)) and match[1] == path.parent.parent.name for path in files)
    return "librispeech" if depth is None and ((root / "SPEAKERS.TXT").is_file() or all(in_tree)) else "folders"


def refuse_depth(depth: int | None, corpus: object) -> None:
    if depth is not None:
        raise TwinvoiceError(f"corpus.speaker_depth is for a folder for each speaker, but {corpus} names its speakers")


def _list(root: Path, layout: str, depth: int | None) -> list[Recording]:
    if root.is_file() or layout == "manifest":
        refuse_depth(depth, root)
        return read_csv_manifest(root)
    if layout == "kaldi" or (layout == "auto" and (root / "wav.scp").exists()):
        refuse_depth(depth, root)
        return read_kaldi(root)
    if not (files := list(audio_files(root))):
        return []
    if layout == "auto":
        layout = _recognise(root, files, depth)
    if layout == "folders":
        recordings = _folders(root, files, depth or 1)
    else:
        refuse_depth(depth, f"the layout {layout}")
        recordings = _BY_FILE_NAMES[layout](root, files)
    return [replace(each, name=Path(each.path).relative_to(root).as_posix()) for each in recordings]


def find_recordings(
    path: Path, layout: str = "auto", pcm: StatedPcm | None = None, speaker_depth: int | None = None
) -> list[Recording]:
    """List a corpus."""
    root = Path(os.path.expanduser(path)).resolve()  # noqa: PTH111
    if not root.exists():
        raise TwinvoiceError(f"{path}: no such file or folder")
    if not (recordings := _list(root, layout, speaker_depth)):
        raise TwinvoiceError(f"{path}: no audio files")
    stated = {key: value for key, value in asdict(pcm or StatedPcm()).items() if value is not None}
    if not stated:
        return recordings
    if "rate" not in stated and recordings[0].pcm is None:
        raise TwinvoiceError("corpus.pcm.rate is needed to read headerless audio")
    return [replace(each, pcm=replace(each.pcm or Pcm(0), **stated)) for each in recordings]
