import re

import pytest

from twinvoice.errors import TwinvoiceError
from twinvoice.params import apply_overrides, parse_overrides
from twinvoice.studies.planning import validate
from twinvoice.systems.settings import Settings


@pytest.mark.parametrize(
    ("override", "named"),
    [
        ("systems.twsvm.C=-1", "systems.twsvm.C"),
        ("systems.twsvm.C=.nan", "systems.twsvm.C"),
        ("systems.twsvm.C=true", "systems.twsvm.C"),
        ("systems.twsvm.gamma=[]", "systems.twsvm.gamma"),
        ("systems.twsvm.kernel=cubic", "'cubic'"),
        ("systems.twsvm.kernal=rbf", "did you mean 'systems.twsvm.kernel'"),
        ("systems.twsvn.C=1", "did you mean 'systems.twsvm'"),
        ("systems.gmm.components=2.5", "systems.gmm.components"),
        ("systems.gmm.input=eq7", "systems.gmm.input"),
        ("systems.best.parts.gmm.weight=-1", "parts.gmm.weight"),
        ("features.dtcwt.filters=haar", "features.dtcwt.filters"),
        ("segments.train_count=0", "segments.train_count"),
        ("crossed.back_ends.gmm.input=foo", "crossed.back_ends.gmm.input"),
        ("include=[twsvn]", "did you mean 'twsvm'"),
        ("include=[]", "include"),
        ("segments=3", "segments"),
        ("study=huge", "study"),
        ("seed=x", "seed"),
        ("corpus.name=published", "corpus.name"),
        ("corpus.name=../elsewhere", "corpus.name"),
        ("corpus.path=mine", "corpus.name"),
        ("corpus.builtin.speakers=1", "corpus.builtin.speakers"),
        ("corpus.pcm.byte_order=middle", "corpus.pcm.byte_order"),
        ("seed", "key=value"),
        ("seed=[1", "seed"),
    ],
)
def test_a_wrong_setting_is_named(settings, override, named):
    with pytest.raises(TwinvoiceError, match=re.escape(named)):
        validate(Settings.of(apply_overrides(settings.params, parse_overrides([override]))))


def test_values_are_read_as_people_mean_them():
    parsed = parse_overrides(["a=1e-3", "b=[1,2]", "corpus.name=007", "corpus.path=my voices: 1,2"])
    assert parsed == {"a": 0.001, "b": [1, 2], "corpus.name": "007", "corpus.path": "my voices: 1,2"}
