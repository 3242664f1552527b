"""Every figure in every style, and labels that are moved."""

from functools import cache
from io import BytesIO

import numpy as np
import pytest
from figures import answers, assert_legible, fitted
from matplotlib.text import Text
from matplotlib.transforms import Bbox

import factormap as fm

plot = fm.plot


@cache
def calls():
    (mca, survey), (mfa, tumours) = fitted("mca"), fitted("mfa")
    clusters = fm.HCPC(mca, 4).fit(survey).named({1: "The first of four"})
    return {
        "biplot": (fitted("pca"), {"color": "species"}),
        "bootstrap": ([fm.bootstrap(mca, survey, 10)], {}),
        "categories": ([mca], {"size": "count", "trajectories": "party"}),
        "clusters": ([clusters, survey], {"ellipses": True}),
        "contributions": ([mca, (1, 2, 3)], {}),
        "correlation_circle": ([mfa], {}),
        "dendrogram": ([clusters], {}),
        "eta2": ([mca], {}),
        "groups": ([mfa], {}),
        "interaction": ([mca, survey, "vote", "education"], {}),
        "joint_map": (fitted("ca"), {}),
        "main_map": ([mca, survey], {"axes": (1, 3)}),
        "partial_axes": ([mfa], {}),
        "partial_rows": ([mfa, tumours], {}),
        "rows": ([mca, survey], {"color": "age"}),
        "scree": ([mca], {}),
    }


@pytest.mark.parametrize("style", ["grey", "slide"])
@pytest.mark.parametrize("name", plot.__all__)
def test_every_figure_has_every_style(name, style):
    arguments, options = calls()[name]
    figure = getattr(plot, name)(*arguments, **options, style=style)
    assert_legible(figure, dpi=figure.dpi)
    width, height = figure.get_size_inches()
    page = Bbox.from_bounds(0, 0, width, height)
    assert page.count_contains(figure.get_tightbbox().padded(-0.001).get_points()) == 2
    if style == "grey":
        assert not np.ptp(np.asarray(figure.canvas.buffer_rgba())[..., :3], axis=2).any()
        assert width <= 16.01 / 2.54
        assert height <= 17 / 2.54
    else:
        shown = [own for own in figure.findobj(Text) if own.get_visible() and own.get_text()]
        assert min(own.get_fontsize() for own in shown) >= 14
        assert width <= 12
        assert height <= 6


def test_no_label_hides_a_mark_or_is_crossed_by_a_leader():
    figure = plot.categories(fm.MCA().fit(answers(16, list("abcde"))), select="all")
    figure.canvas.draw()
    ax = figure.axes[0]
    *groups, leaders = ax.collections
    marks = ax.transData.transform(np.vstack([own.get_offsets() for own in groups]))
    lines = [ax.transData.transform_path(own) for own in leaders.get_paths()]
    assert len(lines) > 5
    for box in (text.get_window_extent() for text in ax.texts):
        assert not box.padded(2 * figure.dpi / 72).count_contains(marks)
        assert not any(line.intersects_bbox(box) for line in lines)


def label(figure, text):
    return next(own for own in figure.axes[0].texts if own.get_text() == text)


def assert_stays(figure, text):
    place = label(figure, text).get_position()
    for size, options in [
        ((6.3, 6), {"format": "png", "dpi": 90}),
        ((9, 7), {"format": "pdf"}),
        ((5, 5), {"format": "svg", "bbox_inches": "tight"}),
    ]:
        figure.set_size_inches(size)
        figure.savefig(BytesIO(), **options)
        assert label(figure, text).get_position() == pytest.approx(place)
    assert_legible(figure)


def test_a_nudged_label_moves_by_so_many_points_and_stays():
    plain, moved = (
        plot.categories(fitted("mca")[0], nudge=own)
        for own in (None, {("education", "PhD"): (20, -10)})
    )
    before, after = (
        own.axes[0].transData.transform(label(own, "PhD").get_position()) for own in (plain, moved)
    )
    np.testing.assert_allclose((after - before) * 72 / moved.dpi, (20, -10))
    assert_stays(moved, "PhD")


def test_a_label_that_the_user_moves_stays():
    figure = plot.categories(fitted("mca")[0])
    label(figure, "PhD").set_position((1.0, 1.0))
    assert_stays(figure, "PhD")
