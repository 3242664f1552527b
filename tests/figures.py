"""Models to draw, and what the tests read off a figure."""

from functools import cache
from io import BytesIO
from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.collections import PathCollection

import factormap as fm

METHODS = ["pca", "ca", "mca", "famd", "mfa"]
PENGUINS = fm.datasets.penguins().dropna()


@cache
def fitted(method, count=5):
    if method == "mfa":
        table = fm.datasets.breast_cancer()
        groups = {g: list(table.filter(regex=f"^{g}")) for g in ["mean", "error", "worst", "diag"]}
        return fm.MFA(count, groups=groups, supplementary_groups=["diag"]).fit(table), table
    active = ["self_placement", "clinton_placement", "dole_placement", "party", "education"]
    model, table = {
        "pca": (fm.PCA(count, supplementary=["year"]), PENGUINS),
        "famd": (fm.FAMD(count, ignore=["year"]), PENGUINS),
        "ca": (fm.CA(count, supplementary=["dawn", "day"]), fm.datasets.wildlife_strikes()),
        "mca": (fm.MCA(count, active=active, supplementary=["vote", "age"]), fm.datasets.anes96()),
    }[method]
    return model.fit(table), table


def answers(questions, levels, rows=2000):
    random = np.random.default_rng(0)
    values = random.normal(size=(rows, 2)) @ random.normal(size=(2, questions))
    values += random.normal(size=values.shape)
    return pd.DataFrame(
        {f"question {q}": pd.qcut(own, len(levels), levels) for q, own in enumerate(values.T)}
    )


def labels(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def notes(figure):
    return figure.axes[0].get_title("right")


def legend(figure):
    return [text.get_text() for text in figure.axes[0].get_legend().get_texts()]


def markers(figure):
    found = [own for own in figure.axes[0].collections if isinstance(own, PathCollection)]
    return [np.asarray(own.get_offsets()) for own in found]


def assert_legible(figure, format="png", dpi=80):
    """Measure with the renderer that writes the file, at the moment it has drawn."""
    drawn = []

    def measure(event):
        drawn.clear()
        for ax in figure.axes:
            boxes = [text.get_window_extent(event.renderer).frozen() for text in ax.texts]
            drawn.append((ax.bbox.frozen(), boxes))
            if ax.get_legend():
                drawn.append((figure.bbox.frozen(), [ax.get_legend().get_window_extent().frozen()]))

    hook = figure.canvas.mpl_connect("draw_event", measure)
    figure.savefig(BytesIO(), format=format, dpi=dpi)
    figure.canvas.mpl_disconnect(hook)
    assert drawn
    for frame, boxes in drawn:
        assert all(frame.contains(*box.min) and frame.contains(*box.max) for box in boxes)
        assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
