"""The figures, judged by their artists: where the labels' boxes fall, and what is drawn where."""

import subprocess
import sys

import matplotlib as mpl
import numpy as np
import pandas as pd
import polars as pl
import pytest
from figures import (
    METHODS,
    PENGUINS,
    answers,
    assert_legible,
    fitted,
    labels,
    legend,
    markers,
    notes,
)
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse

import factormap as fm
from factormap.present import maps
from factormap.present.plot import cloud

plot = fm.plot


@pytest.mark.parametrize("method", METHODS)
def test_every_figure_is_legible_and_changes_no_setting(method):
    (model, table), settings = fitted(method), dict(mpl.rcParams)
    clusters = fm.HCPC(model).fit(table)
    planes = [
        plot.main_map(model, table),
        plot.biplot(model, table, axes=(2, 3)),
        plot.clusters(clusters, table, ellipses=True),
        plot.bootstrap(fm.bootstrap(model, table, 20)),
    ]
    if method == "mfa":
        planes += [plot.groups(model), plot.partial_axes(model), plot.partial_rows(model, table)]
    for figure in planes:
        assert labels(figure)
        assert figure.axes[0].get_aspect() == 1
    for figure in [
        *planes,
        plot.scree(model),
        plot.contributions(model),
        plot.dendrogram(clusters),
    ]:
        assert_legible(figure)
    assert dict(mpl.rcParams) == settings


@pytest.mark.parametrize("format", ["png", "pdf", "svg"])
@pytest.mark.parametrize("questions", [16, 60])
def test_crowded_labels_are_hidden_and_counted(questions, format):
    levels = ["never", "rarely", "sometimes", "often", "always"]
    figure = plot.categories(fm.MCA().fit(answers(questions, levels)), select="all")
    assert_legible(figure, format)
    shown, total = len(labels(figure)), 5 * questions
    assert shown >= 40
    assert notes(figure).strip() == f"{total - shown} of {total} labels hidden" * (shown < total)


def test_half_of_80_labels_show_when_outliers_squeeze_them():
    table = answers(16, list("abcd")).astype(str)
    table.iloc[:2, :8], table.iloc[2:4, 8:] = "odd", "rare"
    figure = plot.categories(fm.MCA().fit(table), select="all")
    assert_legible(figure)
    assert len(labels(figure)) >= 40


def test_labels_follow_a_change_of_size_and_the_most_contributing_stay():
    model = fitted("mca")[0]
    figure = plot.categories(model)
    assert len(labels(figure)) == 37
    figure.set_size_inches(6, 2.6)
    assert_legible(figure)
    assert len(labels(figure)) < 37
    assert "Strong Republican" in labels(figure)
    figure.set_size_inches(9, 8)
    assert_legible(figure)
    assert len(labels(figure)) == 37


def test_thirty_yes_no_questions_are_told_apart():
    figure = plot.categories(fm.MCA().fit(answers(30, ["yes", "no"])))
    assert_legible(figure)
    assert len(set(labels(figure))) == 60
    assert figure.axes[0].get_legend() is None  # each label names its question


def test_text_prints_as_typed():
    levels = ["$10-$20", "_x", "Größe ≥ 5 кг", r"$\nonsense$"]
    table = answers(3, list("abcd")).set_axis(["_first", "$a$b", "c"], axis=1)
    table["_first"] = table["_first"].cat.rename_categories(levels)
    model = fm.MCA().fit(table)
    of_categories, of_rows = plot.categories(model), plot.rows(model, table, color="_first")
    bars = plot.contributions(model)
    assert {"_x", "Größe ≥ 5 кг", "$a$b: a", "c: a"} <= set(labels(of_categories))
    assert "$10-$20" in labels(of_categories)
    assert legend(of_categories) == ["_first", "$a$b", "c"]
    assert legend(of_rows) == levels
    assert set(levels) <= {text.get_text() for text in bars.axes[0].get_yticklabels()}
    for figure in (of_categories, of_rows, bars):
        assert_legible(figure)  # read as mathematics, the last level would raise


def test_categories_are_at_their_coordinates_and_supplementary_ones_hollow():
    model = fitted("mca")[0]
    figure = plot.categories(model, axes=(3, 1), variables=["party", "vote"], trajectories="party")
    ax, party = figure.axes[0], model.categories_.coordinates.loc["party", ["dim3", "dim1"]]
    np.testing.assert_allclose(markers(figure)[0], party)
    np.testing.assert_allclose(ax.lines[-1].get_xydata(), party)
    assert legend(figure) == ["party", "vote (supplementary)"]
    assert ax.collections[1].get_facecolor().tolist() == [[1, 1, 1, 1]]
    rate = model.eigenvalues_["benzecri_share"].iloc[0]
    assert ax.get_ylabel() == f"Axis 1 (Benzécri's modified rate {rate:.1%})"


def test_panels_share_one_scale():
    figure = plot.categories(fitted("mca")[0], panels=True)
    assert_legible(figure)
    assert [ax.get_title("left") for ax in figure.axes][3:] == ["party", "education", "vote"]
    limits = [(*ax.get_xlim(), *ax.get_ylim()) for ax in figure.axes]
    np.testing.assert_allclose(limits, [limits[0]] * 6, atol=0.03)


def test_given_axes_are_drawn_on_and_their_figure_keeps_its_size():
    figure = Figure(figsize=(10, 5), layout="constrained")
    left, right = figure.subplots(1, 2)
    assert plot.correlation_circle(fitted("mfa")[0], ax=left) is figure
    assert plot.eta2(fitted("famd")[0], ax=right) is figure
    assert_legible(figure, "pdf")
    assert len(right.texts) == 7
    assert figure.get_size_inches().tolist() == [10, 5]


@pytest.mark.parametrize("kind", ["polars", "path", "stream"])
def test_rows_of_any_table(kind, tmp_path):
    model, frame = fitted("pca")[0], pl.from_pandas(PENGUINS)
    frame.write_csv(tmp_path / "penguins.csv")
    table = {"polars": frame, "path": tmp_path / "penguins.csv", "stream": frame.lazy()}[kind]
    figure = plot.rows(model, table, color="species", ellipses="confidence")
    expected = model.transform(PENGUINS[PENGUINS["species"] == "Gentoo"]).iloc[:, :2]
    np.testing.assert_allclose(markers(figure)[2], expected)


def test_weights_gaps_and_small_groups():
    table = PENGUINS.drop(columns=["year", "island", "sex"]).astype({"species": str})
    table = table.assign(w=np.linspace(0, 3, len(table)))
    table.iloc[5, 0], table.iloc[7, 1] = "lone", np.nan
    with pytest.warns(fm.DataWarning):
        model = fm.PCA(weights="w", missing="drop").fit(table)
    figure = plot.rows(model, table, color="species", ellipses=True, supplementary=table[20:22])
    drawn = [patch for patch in figure.axes[0].patches if isinstance(patch, Ellipse)]
    expected = fm.ellipses(model, table, "species").query("rows > 1")
    np.testing.assert_allclose([e.center for e in drawn], expected[["center_x", "center_y"]])
    np.testing.assert_allclose([e.width / 2 for e in drawn], expected["semi_major"])
    assert "1 row without coordinates" in notes(figure)
    assert "an ellipse: 'lone'" in notes(figure)
    assert legend(figure)[-1] == "supplementary rows"
    assert {str(table.index[i]) for i in (0, 20, 21)} <= set(labels(figure))
    assert_legible(plot.dendrogram(fm.HCPC(model).fit(table)))


@pytest.mark.filterwarnings("ignore::factormap.DataWarning")
def test_clusters_leave_out_the_rows_that_were_dropped():
    table = fm.datasets.penguins()  # two birds have no measurements
    clusters = fm.HCPC(fm.PCA(missing="drop"), 3).fit(table)
    figure = plot.clusters(clusters, table, ellipses=True)
    assert legend(figure) == ["1", "2", "3"]
    assert sum(map(len, markers(figure)[:3])) == 342
    assert "2 rows without coordinates" in notes(figure)


def test_colours_from_numbers():
    model = fitted("pca")[0]
    shades = plot.rows(model, PENGUINS, color="cos2").axes[0].collections[0].get_array()
    np.testing.assert_allclose(shades, model.rows(PENGUINS).cos2.iloc[:, :2].sum(axis=1))
    for color in ("body_mass_g", PENGUINS["body_mass_g"]):
        assert plot.rows(model, PENGUINS, color=color).axes[1].get_ylabel() == "body_mass_g"
    assert legend(plot.rows(model, PENGUINS, color="year")) == ["2007", "2008", "2009"]
    assert legend(plot.rows(model, PENGUINS, color=["all"] * 333, ellipses=True)) == ["all"]


def test_many_rows_are_a_density_and_too_many_a_sample(monkeypatch):
    table = np.random.default_rng(0).normal(size=(30_000, 3))
    model = fm.PCA().fit(table)
    figure = plot.rows(model, table)
    assert figure.axes[0].images[0].get_array().sum() == 30_000
    assert not markers(figure)
    for color in ("cos2", table[:, 0] > 0):
        assert len(plot.rows(model, table, color=color).axes[0].images) == 1
    monkeypatch.setattr(cloud, "MOST_ROWS", 1000)
    figure = plot.rows(model, table)
    assert 850 < len(markers(figure)[0]) < 1150
    assert "sample of" in notes(figure)


def test_joint_map_of_records():
    model = fm.CA(cross=["party", "education"]).fit(survey := fm.datasets.anes96())
    found = labels(plot.joint_map(model, survey))
    assert sorted(found) == sorted({*survey["party"], *survey["education"]})


def test_bars_and_the_cut():
    model, table = fitted("famd")
    widths = [bar.get_width() for bar in plot.contributions(model, axes=2).axes[0].patches]
    assert widths == sorted(widths, reverse=True)
    assert sum(widths) == pytest.approx(1)
    heights = [bar.get_height() for bar in plot.scree(model).axes[0].patches]
    np.testing.assert_allclose(heights, model.eigenvalues_["share"])
    clusters = fm.HCPC(model, 4).fit(table)
    ax = plot.dendrogram(clusters).axes[0]
    np.testing.assert_allclose([bar.get_height() for bar in ax.patches], clusters.heights_[:9])
    *branches, level = (line.get_ydata() for line in ax.lines)
    assert sum(min(own) < level[0] < max(own) for own in branches) == 4


@pytest.mark.parametrize("weightless", [0, 4])
def test_each_cluster_of_the_tree_has_a_colour(weightless):
    sizes, random = [weightless, 5, 10, 15], np.random.default_rng(0)
    points = np.repeat([[9, 9], [0, 0], [30, 0], [60, 9]], sizes, axis=0)
    points = points + random.normal(size=points.shape)
    table = pd.DataFrame(points, columns=["x", "y"]).assign(w=np.repeat([0, 1, 1, 1], sizes))
    figure = plot.dendrogram(fm.HCPC(fm.PCA(weights="w"), 3).fit(table))
    tips = [line.get_color() for line in figure.axes[0].lines if line.get_ydata()[0] == 0]
    assert sorted(map(tips.count, maps.PALETTE[:3])) == [5, 10, 15]


@pytest.mark.parametrize("method", METHODS)
def test_a_single_axis_has_a_main_figure(method):
    model, table = fitted(method, 1)
    figure = plot.main_map(model, table)
    assert labels(figure)
    assert_legible(figure)
    assert "3 clusters" in legend(plot.main_map(model, table, fm.HCPC(model, 3).fit(table)))[0]


@pytest.mark.parametrize(
    ("draw", "cause"),
    [
        (lambda m: plot.categories(m, axes=(1, 9)), "from 1 to 4"),
        (lambda m: plot.scree(m, axes=0), "from 1 to 4"),
        (lambda m: plot.categories(m, trajectories=["specie"]), "Did you mean 'species'"),
        (lambda m: plot.rows(m, PENGUINS, color="specie"), "'species'"),
        (lambda m: plot.rows(m, PENGUINS, color=np.arange(50.0)), "50 values for 333 rows"),
        (lambda m: plot.rows(m, PENGUINS, ellipses=True), "need groups"),
        (lambda m: plot.rows(m, PENGUINS, color="sex", ellipses="round"), "must be one of"),
        (lambda m: plot.rows(m, PENGUINS[:0]), "no row"),
        (lambda m: plot.partial_rows(m, PENGUINS), "Only an MFA"),
        (plot.groups, "no groups"),
        (lambda m: plot.categories(fitted("ca")[0]), "no categories"),
    ],
)
def test_refusals(draw, cause):
    with pytest.raises(fm.DataError, match=cause):
        draw(fitted("pca")[0])


def test_a_notebook_gets_an_image_without_pyplot():
    script = (
        "import sys, factormap as fm; model = fm.PCA().fit(fm.datasets.breast_cancer()); "
        "assert fm.plot.correlation_circle(model)._repr_png_()[1:4] == b'PNG'; "
        "print('matplotlib.pyplot' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
