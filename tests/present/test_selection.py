"""Which points a map shows, and what it says of the others."""

import re

import numpy as np
import pandas as pd
import pytest
from figures import PENGUINS, answers, assert_legible, fitted, labels, legend, markers, notes
from matplotlib.patches import FancyArrowPatch

import factormap as fm

plot = fm.plot
LEVELS = ["never", "rarely", "sometimes", "often", "always"]


def texts(index):
    return {f"{name}: {level}" for name, level in index}


def in_plane(model):
    """The inertia that each category brings to the first plane, from the coordinates alone."""
    cloud = model.categories_
    return (cloud.coordinates.iloc[:, :2] ** 2).mul(cloud.counts, axis=0)


@pytest.mark.parametrize("select", [None, "contributing"])
@pytest.mark.parametrize("format", ["png", "pdf"])
def test_a_crowded_map_names_all_the_points_above_the_mean(select, format):
    model = fm.MCA().fit(answers(20, LEVELS))
    inertias = in_plane(model)
    expected = texts(inertias.index[(inertias > inertias.mean()).any(axis=1)])
    figure = plot.categories(model, select=select)
    assert_legible(figure, format)
    assert set(labels(figure)) == expected
    assert sum(map(len, markers(figure))) == len(expected)
    told = f"The {len(expected)} of 100 active points that contribute above the mean"
    assert notes(figure).strip() == told


@pytest.mark.parametrize(("select", "style"), [(None, "paper"), (None, "slide"), (7, "paper")])
def test_eighty_questions_show_the_most_contributing(select, style):
    model = fm.MCA().fit(answers(80, LEVELS))
    figure = plot.categories(model, select=select, style=style)
    assert_legible(figure, dpi=150)
    count = int(re.fullmatch(r"The (\d+) most .* of 400 active points", notes(figure).strip())[1])
    assert count == select if select else count >= 12
    found = {label.replace("\n", " ") for label in labels(figure)}
    assert found == texts(in_plane(model).sum(axis=1).nlargest(count).index)


def test_twenty_supplementary_variables_give_way_and_leave_the_map_its_room():
    table = answers(30, LEVELS)
    table = table.apply(lambda own: own.cat.rename_categories(lambda x: f"{x} {own.name[9:]}"))
    model = fm.MCA(supplementary=list(table)[10:]).fit(table)
    figure = plot.categories(model)
    assert_legible(figure)
    count = int(re.search(r"The (\d+) most telling of 100 supplementary", notes(figure))[1])
    cloud = model.supplementary_categories_
    would = (cloud.coordinates.iloc[:, :2] ** 2).sum(axis=1) * cloud.counts
    assert {level for _, level in would.nlargest(count).index} < set(labels(figure))
    assert "hidden" not in notes(figure)
    assert figure.get_figheight() <= 17 / 2.54
    assert figure.axes[0].get_position().height > 0.65


def test_a_list_names_variables_pairs_or_labels():
    chosen = ["vote", ("party", "Independent"), "PhD"]
    figure = plot.categories(fitted("mca")[0], select=chosen)
    assert set(labels(figure)) == {"Clinton", "Dole", "Independent", "PhD"}
    assert notes(figure).strip() == "4 chosen of 37 points"


@pytest.mark.parametrize(
    ("method", "draw", "point"),
    [
        ("pca", lambda model, X, **own: plot.correlation_circle(model, **own), "body_mass_g"),
        ("famd", lambda model, X, **own: plot.eta2(model, **own), "sex"),
        ("mfa", lambda model, X, **own: plot.groups(model, **own), "mean"),
        ("pca", plot.biplot, "body_mass_g"),
        ("ca", lambda model, X, **own: plot.joint_map(model, X, labels=False, **own), "day"),
        ("mca", plot.main_map, "PhD"),
        ("mca", plot.rows, "PhD"),
    ],
)
def test_every_map_selects(method, draw, point):
    assert labels(draw(*fitted(method), select=[point])) == [point]
    with pytest.raises(fm.DataError, match=f"Did you mean '{point}'"):
        draw(*fitted(method), select=[f"{point}s"])


def test_passive_points_can_be_hidden():
    model = fm.MCA(passive={"education": ["PhD"]}, active=["party", "education"])
    model.fit(fm.datasets.anes96())
    assert "PhD" in labels(plot.categories(model))
    figure = plot.categories(model, passive=False)
    assert "PhD" not in labels(figure)
    assert "Passive points left out" in notes(figure)


@pytest.mark.parametrize("size", ["count", "contribution"])
def test_areas_are_proportional_to_a_size_and_have_a_key(size):
    model = fm.MCA().fit(table := PENGUINS[["island", "species"]])
    figure = plot.categories(model, size=size)
    counts = table["island"].value_counts().sort_index()
    expected = counts if size == "count" else in_plane(model).sum(axis=1)["island"]
    areas = figure.axes[0].collections[0].get_sizes()
    np.testing.assert_allclose(areas / areas[0], expected / expected.iloc[0])
    assert legend(figure)[-1].startswith({"count": "n = "}.get(size, size))


def test_headings_give_the_colours_and_the_markers():
    book = fm.Codebook(headings={"Politics": ["party", "vote"], "School": ["education"]})
    model = fm.MCA(active=["party", "vote", "education"], codebook=book).fit(fitted("mca")[1])
    figure = plot.categories(model, color="heading")
    assert legend(figure) == ["Politics", "School"]
    assert list(map(len, markers(figure))) == [9, 7]


def test_a_trajectory_takes_the_order_given():
    model, order = fitted("mca")[0], ["PhD", "Grades 1-8", "Some college"]
    line = plot.categories(model, trajectories={"education": order}).axes[0].lines[-1]
    expected = model.categories_.coordinates.loc["education"].loc[order, ["dim1", "dim2"]]
    np.testing.assert_allclose(line.get_xydata(), expected)


def test_a_biplot_has_the_supplementary_variables():
    model, table = fitted("pca")
    figure = plot.biplot(model, table)
    assert {"year", "Gentoo", "Biscoe"} <= set(labels(figure))
    factor = float(re.search(r"× (\S+)", notes(figure))[1])
    year = model.transform(table).iloc[:, :2].corrwith(table["year"])
    tips = [own._posA_posB[1] for own in figure.axes[0].patches if type(own) is FancyArrowPatch]
    np.testing.assert_allclose(tips[-1], factor * year)


def test_a_single_axis_selects_too():
    model, table = fitted("mca", 1)
    assert labels(plot.main_map(model, table, select=["PhD"], style="slide")) == ["PhD"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"select": "contributin"}, "Did you mean 'contributing'"),
        ({"select": [("party", "Independant")]}, "Independent"),
        ({"select": []}, "names no point"),
        ({"select": 0}, "`select`"),
        ({"select": True}, "`select`"),
        ({"select": {"party": ["Independent"]}}, "takes a list"),
        ({"select": pd.Series([True, False])}, "not on this map"),
        ({"size": "mass"}, "`size`"),
        ({"color": "heading"}, "needs `headings`"),
        ({"passive": "no"}, "True or False"),
        ({"style": "gray"}, "'grey'"),
        ({"trajectories": {"education": ["PhD", "Phd"]}}, "`trajectories` names"),
        ({"nudge": {"Nobody": (1, 1)}}, "`nudge` names"),
        ({"nudge": {"PhD": 3}}, r"\(dx, dy\)"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(fm.DataError, match=cause):
        plot.categories(fitted("mca")[0], **options)


def test_contributing_points_at_one_place_are_all_named():
    table = answers(16, list("abcd")).astype(str)
    table.iloc[:2, :8], table.iloc[2:4, 8:] = "odd", "rare"
    figure = plot.categories(fm.MCA().fit(table))
    assert_legible(figure)
    assert sorted(own.split()[-1] for own in labels(figure)) == ["odd"] * 8 + ["rare"] * 8


def test_a_knot_of_supplementary_points_displaces_no_contributing_one():
    random = np.random.default_rng(0)
    levels = ["Strongly disagree", "Disagree", "Neither", "Agree", "Strongly agree"]
    traits, edges = random.normal(size=(2000, 3)), [-99, -1.5, -0.5, 0.5, 1.5, 99]
    scores = (traits @ random.normal(size=3) + random.normal(size=2000) for _ in range(20))
    survey = pd.DataFrame(
        {f"q{j}": pd.cut(own, edges, labels=levels) for j, own in enumerate(scores)}
    )
    model = fm.MCA(supplementary=["g"]).fit(
        survey.assign(g=random.choice([*"0123456789"], 2000) + np.resize(["", "0"], 2000))
    )
    shares = model.categories_.contributions.iloc[:, :2]
    wanted = {f"{name}: {level}" for name, level in shares.index[(shares > 0.01).any(axis=1)]}
    assert wanted <= set(labels(fm.plot.categories(model)))
