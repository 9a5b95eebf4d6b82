"""Turn a path into recordings, by the layout found there."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

from twinvoice.corpora.manifest import Pcm, Recording, speaker_name
from twinvoice.corpora.tables import parse_sex, read_csv_manifest, read_kaldi, read_text
from twinvoice.errors import TwinvoiceError

# Formats that cannot be decoded are listed too: such a file is an error, not something to pass over.
_AUDIO = re.compile(
    r"\.(wave?|flac|og[ga]|opus|mp[34]|sph|nist|aif[fc]?|au|snd|caf|w64|rf64|raw|pcm"
    r"|m4a|aac|wma|shn|amr|webm|3gp|wv[12])",
    re.IGNORECASE,
)
_LIBRISPEECH = re.compile(r"(\d+)-\d+-\d+")
_PDA = re.compile(r"PDA[sm](\d+)_(\d+)_\d+", re.IGNORECASE)
_AHUMADA = re.compile(r"(\d{3})([MT])\d([A-Z]\w\w)", re.IGNORECASE)


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))


def _audio_files(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    for path in _visible(folder):
        if not path.is_dir():
            if _AUDIO.fullmatch(path.suffix):
                yield path
        elif path.resolve() not in (*above, folder.resolve()):  # a link back up would never end
            yield from _audio_files(path, (*above, folder.resolve()))


def _named(pattern: re.Pattern[str], files: list[Path], example: str) -> Iterator[tuple[Path, re.Match[str]]]:
    for path in files:
        if not (match := pattern.fullmatch(path.stem)):
            raise TwinvoiceError(f"{path}: not named like {example}; move it, or set corpus.layout=folders")
        yield path, match


def _folders(root: Path, files: list[Path]) -> list[Recording]:
    if loose := [path for path in files if path.parent == root]:
        raise TwinvoiceError(f"{loose[0]}: not inside a speaker's folder")
    owners = [path.relative_to(root).parts[0] for path in files]
    if empty := sorted({path.name for path in _visible(root) if path.is_dir()} - set(owners)):
        raise TwinvoiceError(f"{root / empty[0]}: a speaker's folder with no audio")
    return [Recording(str(path), speaker_name(owner)) for path, owner in zip(files, owners, strict=True)]


def _librispeech(root: Path, files: list[Path]) -> list[Recording]:
    sexes = {}
    for listing in (root.parent / "SPEAKERS.TXT", root / "SPEAKERS.TXT"):
        for line in read_text(listing).splitlines() if listing.is_file() else ():
            fields = [field.strip() for field in line.split("|", 2)]  # a reader's name may hold '|'
            if len(fields) == 3 and not line.startswith(";"):
                sexes[fields[0]] = parse_sex(fields[1], str(listing))
    named = _named(_LIBRISPEECH, files, "19-198-0000.flac")
    return [Recording(str(path), match[1], sexes.get(match[1], "")) for path, match in named]


def _pda(_root: Path, files: list[Path]) -> list[Recording]:
    named = _named(_PDA, files, "PDAs01_001_1.wav")
    return [Recording(str(path), match[1], utterance=match[2]) for path, match in named]


def _ahumada(root: Path, files: list[Path]) -> list[Recording]:
    """Names give speaker, medium, session and task. All takes of a task count as one utterance."""
    recordings = []
    for path, match in _named(_AHUMADA, files, "003T1D00.WAV"):
        folders = [part.lower() for part in path.relative_to(root.parent).parent.parts]
        base = next((name for name in reversed(folders) if name in ("ahumada", "gaudi")), "")
        speaker, sex = f"{base}-{match[1]}".lstrip("-"), {"ahumada": "M", "gaudi": "F", "": ""}[base]
        pcm = Pcm(16000 if match[2].upper() == "M" else 8000, offset=20)
        recordings.append(Recording(str(path), speaker, sex, utterance=match[3].upper(), pcm=pcm))
    return recordings


_BY_FILES: dict[str, Callable[[Path, list[Path]], list[Recording]]] = {
    "folders": _folders,
    "librispeech": _librispeech,
    "pda": _pda,
    "ahumada": _ahumada,
}
Layout = Literal["auto", "manifest", "kaldi", "folders", "librispeech", "pda", "ahumada"]


def _recognise(root: Path, files: list[Path]) -> str:
    if any(_PDA.fullmatch(path.stem) for path in files):
        return "pda"
    if all(_AHUMADA.fullmatch(path.stem) for path in files):
        return "ahumada"
    in_tree = ((match := _LIBRISPEECH.fullmatch(path.stem)) and match[1] == path.parent.parent.name for path in files)
    return "librispeech" if (root / "SPEAKERS.TXT").is_file() or all(in_tree) else "folders"


def find_recordings(path: Path, layout: str = "auto", pcm: dict | None = None) -> list[Recording]:
    """List a corpus. What `pcm` states (rate, offset, byte_order) describes headerless files."""
    root = path.expanduser().resolve()
    if not root.exists():
        raise TwinvoiceError(f"{path}: no such file or folder")
    if root.is_file() or layout == "manifest":
        recordings = read_csv_manifest(root)
    elif layout == "kaldi" or (layout == "auto" and (root / "wav.scp").exists()):
        recordings = read_kaldi(root)
    else:
        files = list(_audio_files(root))
        recordings = _BY_FILES[_recognise(root, files) if layout == "auto" else layout](root, files) if files else []
    if not recordings:
        raise TwinvoiceError(f"{path}: no audio files")
    stated = {key: value for key, value in (pcm or {}).items() if value is not None}
    if not stated:
        return recordings
    if "rate" not in stated and recordings[0].pcm is None:
        raise TwinvoiceError("corpus.pcm.rate is needed to read headerless audio")
    return [replace(each, pcm=replace(each.pcm or Pcm(0), **stated)) for each in recordings]
