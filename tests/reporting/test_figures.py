"""What a reader needs of every figure, measured on the figures themselves."""

from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from PIL import Image

from twinvoice.evaluation.results import where
from twinvoice.locations import PROJECT
from twinvoice.reporting.images import figures_of
from twinvoice.reporting.report import Report
from twinvoice.reporting.style import heat_map, save, styled, wrapped
from twinvoice.studies import paper1, paper2

PHONE = 328  # pixels that a page with margins leaves for a figure, of 360


class Drawn:
    def __init__(self, figure):
        """`texts` holds only what is really drawn, which leaves out ticks beyond an axis's ends."""
        self.figure, self.texts, draw = figure, [], Text.draw
        FigureCanvasAgg(figure)
        figure.get_layout_engine().execute(figure)
        figure.set_layout_engine(None)

        def watched(text, renderer):
            if text.get_visible() and text.get_text().strip():
                self.texts.append((text, text.get_window_extent(renderer)))
            draw(text, renderer)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Text, "draw", watched)
            figure.canvas.draw()


@pytest.fixture(scope="module")
def real():
    return Report(PROJECT / "reports" / "published")


@pytest.fixture(scope="module")
def drawn(real, computed):
    """By corpus and name, on 50, 240 and 6 speakers."""
    reports = {"librispeech50": real, "speechocean": real.confirming[0], "builtin": computed[0]}
    with styled():
        return {(corpus, name): Drawn(each) for corpus in reports for name, each in figures_of(reports[corpus])}


def test_text_is_nine_pixels_or_more_on_a_phone(drawn):
    for name, each in drawn.items():
        smallest = min(text.get_fontsize() for text, _ in each.texts)
        assert smallest / 72 * PHONE / each.figure.get_figwidth() >= 9, name


def test_no_text_is_cut_off_or_collides(drawn):
    faults = []
    for name, each in drawn.items():
        whole = each.figure.bbox.padded(1)
        faults += [
            (name, text) for text, box in each.texts if not (whole.contains(*box.min) and whole.contains(*box.max))
        ]
        faults += [
            (name, one, other)
            for (one, box), (other, other_box) in combinations(each.texts, 2)
            if box.padded(-1).overlaps(other_box.padded(-1))
        ]
    assert not faults


@pytest.mark.parametrize("name", ["at_a_glance", "conditions", "det", "paper1_fig4", "paper1_fig5", "readings_fastest"])
def test_series_differ_in_more_than_colour(drawn, name):
    (legend,) = drawn["librispeech50", name].figure.legends
    markers = [line.get_marker() for line in legend.findobj(lambda each: hasattr(each, "get_marker"))]
    shapes = set(markers) - {"None", "none", ""}
    has_plain_line = name.startswith("readings_")  # the margin
    assert len(shapes) + has_plain_line == len(legend.get_texts()) > 1


def test_figures_of_synthetic_voices_say_so(drawn):
    titles = [each.figure.get_suptitle() for (corpus, _), each in drawn.items() if corpus == "builtin"]
    assert titles and all("synthetic voices" in title or "made-up points" in title for title in titles)


def test_the_readmes_picture_shows_our_rates_and_the_papers(drawn, real):
    first, second = drawn["librispeech50", "at_a_glance"].figure.axes
    for axes, table, published in [
        (first, "paper1_table1", [row["all"] for row in paper1.TABLE_I.values()]),
        (second, "paper2_table3", list(paper2.TABLE_3.values())),
    ]:
        rates = [100 * result.estimate.value for result in where(real.results, table, subset="all")]
        assert list(axes.lines[0].get_xdata()) == pytest.approx(rates, abs=0.05)
        assert list(axes.lines[1].get_xdata()) == published


def test_a_palette_keeps_the_picture(drawn, tmp_path):
    figure = drawn["librispeech50", "det"].figure
    with styled():
        save(figure, tmp_path / "det")
    full, saved = np.asarray(figure.canvas.buffer_rgba())[..., :3].astype(int), Image.open(tmp_path / "det.png")
    errors = np.abs(np.asarray(saved.convert("RGB")) - full).max(axis=2)
    assert saved.mode == "P" and errors[0, 0] == 0 and errors.mean() < 1.5 and errors.max() < 64


@pytest.mark.parametrize("values", [[[90.0]], [[90.0, np.nan], [80.0, 70.0]]])
def test_a_sweep_of_one_point_or_with_a_gap_is_drawn(values):
    values = np.array(values)
    with styled():
        shown = Drawn(heat_map("Title", values, values, ["a", "b"][: len(values)], ["c", "d"][: len(values)]))
    assert sum("(" in text.get_text() for text, _ in shown.texts) == np.isfinite(values).sum()


def test_wrapping_evens_lines_and_keeps_words():
    assert wrapped("one two three four five six seven\nend", 30) == "one two three four\nfive six seven\nend"
    assert wrapped("a_name_that_is_this_long at", 25) == "a_name_that_is_this_long\nat"
