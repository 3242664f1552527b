"""Subclouds, panels, named rows and the interaction plot."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from figures import assert_legible, fitted, labels, legend, markers, notes
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.patches import Ellipse

import factormap as fm

plot = fm.plot
SURVEY = fm.datasets.anes96()
DOLE = SURVEY["vote"] == "Dole"


@cache
def places():
    return fitted("mca")[0].transform(SURVEY).iloc[:, :2]


@cache
def named():
    return fm.HCPC(fitted("mca")[0], 3).fit(SURVEY).named({1: "Left", 3: "Right"})


def rows(**options):
    return plot.rows(fitted("mca")[0], SURVEY, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"highlight": ("vote", "Dole")},
        {"highlight": {"vote": ["Dole"]}},
        {"highlight": "Dole", "color": "vote"},
        {"highlight": DOLE.to_numpy()},
        {"highlight": DOLE.tolist()},
        {"highlight": DOLE[::-1]},
    ],
)
def test_a_subcloud_has_its_rows_its_mean_and_its_ellipse(options):
    figure = rows(ellipses=True, **options)
    grey, inside, *_, mean = markers(figure)
    np.testing.assert_allclose(grey, places()[~DOLE])
    np.testing.assert_allclose(inside, places()[DOLE])
    np.testing.assert_allclose(mean[0], places()[DOLE].mean())
    (ellipse,) = (own for own in figure.axes[0].patches if isinstance(own, Ellipse))
    variances = np.linalg.eigvalsh(places()[DOLE].cov(ddof=0))
    np.testing.assert_allclose([ellipse.height, ellipse.width], 4 * np.sqrt(variances))


def test_a_subcloud_of_several_levels_and_columns():
    wanted = {"vote": "Dole", "education": ["PhD", "Master's degree"]}
    inside = DOLE & SURVEY["education"].isin(wanted["education"])
    np.testing.assert_allclose(markers(rows(highlight=wanted))[-1][0], places()[inside].mean())


@pytest.mark.parametrize("highlight", [3, "Right"])
def test_a_cluster_is_highlighted_by_number_or_name(highlight):
    figure = plot.clusters(named(), SURVEY, highlight=highlight)
    np.testing.assert_allclose(markers(figure)[1], places()[np.asarray(named().labels_) == 3])
    assert labels(figure) == ["Right"]


def test_clusters_show_their_names():
    figure, titles = plot.clusters(named(), SURVEY), ["Left", "Cluster 2", "Right"]
    assert legend(figure) == titles
    assert set(labels(figure)) == set(titles)
    assert legend(plot.dendrogram(named()))[:3] == ["1: Left", "Cluster 2", "3: Right"]


def test_the_tree_is_numbered_beside_supplementary_rows(tmp_path):
    sizes, random = [4, 5, 10, 15], np.random.default_rng(0)
    points = np.repeat([[9, 9], [0, 0], [30, 0], [60, 9]], sizes, axis=0)
    table = pd.DataFrame(points + random.normal(size=points.shape), columns=["x", "y"])
    clusters = fm.HCPC(fm.PCA(supplementary_rows=range(4)), 3).fit(table)
    fm.save(clusters, tmp_path / "clusters.zip")
    for own in clusters, fm.load(tmp_path / "clusters.zip"):
        ax = plot.dendrogram(own).axes[0]
        assert [text.get_text() for text in ax.get_xticklabels()[:3]] == ["1", "2", "3"]
        counts = np.bincount(np.asarray(clusters.labels_)[4:])[1:]
        np.testing.assert_allclose(ax.get_xticks()[:3], counts.cumsum() - (counts - 1) / 2)


@pytest.mark.parametrize("options", [{"color": "vote", "panels": True}, {"panels": "vote"}])
def test_each_group_has_a_panel(options):
    figure = rows(**options)
    assert_legible(figure)
    assert [ax.get_title("left") for ax in figure.axes] == ["Clinton", "Dole"]
    np.testing.assert_allclose(figure.axes[1].collections[1].get_offsets(), places()[DOLE])
    np.testing.assert_allclose(*(ax.viewLim.extents for ax in figure.axes), atol=0.01)


def test_a_list_of_labels_names_those_rows():
    assert labels(rows(labels=[1])) == ["1"]
    assert labels(rows(labels=[2])) == ["2"]
    outside = SURVEY.index[~DOLE][0]
    assert str(outside) in labels(rows(labels=[outside], highlight=("vote", "Dole")))


@pytest.mark.parametrize("style", ["paper", "grey"])
def test_many_groups_are_told_apart(style):
    handles = rows(color="income", style=style).axes[0].get_legend().legend_handles
    assert len({(own.get_color(), own.get_marker()) for own in handles}) == 24
    assert len({own.get_marker() for own in handles[:13]}) == 13
    assert style == "grey" or len({own.get_color() for own in handles}) == 24


def test_the_groups_of_a_density_are_named_at_their_means():
    table = np.random.default_rng(0).normal(size=(12_000, 3))
    figure = plot.rows(fm.PCA().fit(table), table, color=np.where(table[:, 0] > 0, "up", "down"))
    assert sorted(labels(figure)) == ["down", "up"]


def test_an_interaction_joins_the_weighted_means_of_the_cells():
    weights = np.linspace(1, 3, len(SURVEY))
    model = fm.MCA(active=["party", "self_placement"]).fit(SURVEY, sample_weight=weights)
    figure = plot.interaction(model, SURVEY, "vote", "education", sample_weight=weights)
    assert_legible(figure)
    own = model.transform(SURVEY).iloc[:, :2].mul(weights, axis=0).assign(w=weights)
    sums = own.groupby([SURVEY["vote"], SURVEY["education"]]).sum()
    means = sums.iloc[:, :2].div(sums["w"], axis=0)
    for line, vote in zip(figure.axes[0].lines[-2:], ["Clinton", "Dole"], strict=True):
        np.testing.assert_allclose(line.get_xydata(), means.loc[vote])
    assert legend(figure) == ["Clinton", "Dole"]
    assert "vote × education" in notes(figure)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"highlight": ("vote", "Doll")}, "Did you mean 'Dole'"),
        ({"highlight": ("vot", "Dole")}, "Did you mean 'vote'"),
        ({"highlight": "Dole"}, "needs groups"),
        ({"highlight": [True, False]}, "each row"),
        ({"highlight": np.zeros(len(SURVEY), bool)}, "holds no row"),
        ({"highlight": ("vote", "Dole"), "panels": "party"}, "Drop `highlight`"),
        ({"panels": True}, "needs groups"),
        ({"panels": "age"}, "too many"),
        ({"labels": [5000]}, "not on the map"),
        ({"labels": [True]}, "not a mask"),
        ({"color": "vote", "ellipses": True, "level": 0.9}, "`level`"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(fm.DataError, match=cause):
        rows(**options)


def test_a_subcloud_keeps_its_colour_under_the_categories():
    figure = plot.biplot(fitted("mca")[0], SURVEY, highlight=("vote", "Dole"))
    assert np.ptp(figure.axes[0].collections[1].get_facecolor()[0, :3]) > 0.3


@pytest.mark.parametrize("dpi", [72, 96])
def test_the_rows_of_every_group_leave_ink(dpi):
    cloud = pd.DataFrame(np.random.default_rng(0).normal(size=(6000, 2)), columns=["x", "y"])
    figure = fm.plot.rows(fm.PCA().fit(cloud), cloud, color=[f"g{i % 12}" for i in range(6000)])
    figure.set_dpi(dpi)
    groups = [own for own in figure.axes[0].collections if len(own.get_offsets()) == 500]
    assert len(groups) == 12
    for group in groups:
        group.draw(renderer := RendererAgg(*map(int, figure.bbox.size), dpi))
        assert np.asarray(renderer.buffer_rgba())[..., 3].sum() / 255 > 250


def test_intervals_are_joined_in_the_order_of_their_values():
    classes = ["(-inf, -5.5]", "(-5.5, -1]", "[15,25]", "(25,35]", "]35;100]", "[100,Inf)"]
    survey = SURVEY.assign(band=np.resize(classes[::-1], len(SURVEY)))
    model = fm.MCA(active="self_placement:party", supplementary=["band"]).fit(survey)
    assert model.supplementary_categories_.coordinates.loc["band"].index.tolist() == classes
