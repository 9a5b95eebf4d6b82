"""librispeech50: 25 women and 25 men of LibriSpeech, from OpenSLR."""

from twinvoice.corpora.download import Archive
from twinvoice.corpora.named import NamedCorpus

_OPENSLR = "https://www.openslr.org/resources"

CORPUS = NamedCorpus(
    name="librispeech50",
    credit="The speech is from LibriSpeech (Panayotov, Chen, Povey and Khudanpur, 2015; CC BY 4.0).",
    variable="TWINVOICE_LIBRISPEECH",
    cache="LibriSpeech",
    archives=(
        Archive("test-clean", f"{_OPENSLR}/12/test-clean.tar.gz", "32fa31d27d2e1cad72775fee3f4849a9"),
        Archive("train-clean-5", f"{_OPENSLR}/31/train-clean-5.tar.gz", "5df7d4e78065366204ca6845bb08f490"),
    ),
)
