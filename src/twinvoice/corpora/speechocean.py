"""speechocean: 240 speakers of speechocean762, from its authors' repository."""

from twinvoice.corpora.download import Archive
from twinvoice.corpora.named import NamedCorpus
from twinvoice.corpora.segmentation import Segmentation

_COMMIT = "613968e3b0b789fc33936fb5eba1973176ba7d11"

CORPUS = NamedCorpus(
    name="speechocean",
    credit="The speech is from speechocean762 (Zhang and others, Interspeech 2021).",
    caveat="It has less speech than paper 1 used, and its training and test speech may be from one recording.",
    variable="TWINVOICE_SPEECHOCEAN",
    cache="speechocean762",
    # No checksum of the archive is published, so the split's checksums of each file's samples stand in.
    archives=(Archive("WAVE", f"https://github.com/jimbozhang/speechocean762/archive/{_COMMIT}.tar.gz"),),
    segmentation=Segmentation(train_count=6, train_seconds=6.0, test_count=4, test_seconds=5.0),
)
