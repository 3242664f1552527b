import numpy as np
import pandas as pd
import pytest
from support import (
    assert_close,
    assert_same_axes,
    assert_same_model,
    dummies,
    quietly,
    survey,
    weights,
    with_gaps,
)

import factormap as fm


@pytest.mark.parametrize("weighted", [False, True])
def test_against_the_svd_of_the_disjunctive_table(weighted):
    table, w = survey(), weights() if weighted else np.ones(200)
    z = dummies(table).to_numpy() * w[:, None]
    z /= z.sum()
    r, c = z.sum(axis=1), z.sum(axis=0)
    p, delta, qt = np.linalg.svd(
        (z - np.outer(r, c)) / np.sqrt(np.outer(r, c)), full_matrices=False
    )
    model = fm.MCA().fit(table, sample_weight=w if weighted else None)
    assert_close(model.singular_values_, delta[: len(c) - 4])
    assert_same_axes(model.transform(table), p * delta / np.sqrt(r)[:, None])
    assert_same_axes(model.categories_.coordinates, qt.T * delta / np.sqrt(c)[:, None])
    assert_close(model.categories_.contributions, qt.T[:, :5] ** 2)
    assert_close(model.total_inertia_, len(c) / 4 - 1)


def test_against_the_pca_of_the_transformed_table():
    table = survey()
    y = dummies(table)
    transformed = fm.disjunctive(table, transformed=True)
    assert_close(transformed, y / y.mean() - 1)
    mca = fm.MCA().fit(table)
    pca = fm.PCA(scale=False, column_weights=dict(y.mean() / 4)).fit(transformed)
    assert_close(mca.singular_values_, pca.singular_values_)
    assert_close(mca.rows(table).to_frame(), pca.rows(transformed).to_frame())
    assert_close(mca.categories_.coordinates, pca.variables_.coordinates)


def test_transition_formulas():
    table = survey()
    model, y = fm.MCA().fit(table), dummies(table).to_numpy()
    rows, categories = model.transform(table).to_numpy(), model.categories_.coordinates.to_numpy()
    root = model.singular_values_[:5]
    assert_close(rows, y @ categories / 4 / root)
    assert_close(categories, y.T @ rows / y.sum(axis=0)[:, None] / root)
    assert_close(model.categories_.standard_coordinates, categories / root)


def test_burt_table_and_counts_are_exact():
    table = survey()
    model, y = fm.MCA().fit(table), dummies(table)
    assert np.array_equal(model.burt_, y.T @ y)
    assert np.array_equal(model.categories_.counts, y.sum())
    assert model.burt_.index.tolist() == y.columns.tolist()


@pytest.mark.parametrize("variant", ["indicator", "burt"])
@pytest.mark.parametrize(
    ("passive", "expected"),
    [  # ca::mjca(table, subsetcat = the other categories)$inertia.e, in ca 0.71.1
        ({"a": ["z"], "b": ["w"], "c": ["r"]}, [0.8014933684483, 0.0991172018059]),
        ({"b": ["w"]}, [0.555656266752, 0.303118362723]),
        ({"a": ["y", "z"], "b": ["w"]}, [0.7655527536006, 0.0322805967502]),
    ],
)
def test_greenacre_rates_with_passive_categories(passive, expected, variant):
    answers = {"a": "xxxxyyyyzzzz", "b": "uuuvvvvwwwwu", "c": "ppqpqqrqrrpr"}
    table = pd.DataFrame({name: list(letters) for name, letters in answers.items()})
    rates = fm.MCA(1, passive=passive, variant=variant).fit(table).eigenvalues_["greenacre_share"]
    assert_close(rates, np.pad(expected, (0, len(rates) - 2)))


def test_rare_categories_can_be_passive():
    table = survey()
    shares = dummies(table).mean()
    rare = {
        name: list(levels.index.get_level_values(1))
        for name, levels in shares[shares < 0.15].groupby(level=0)
    }
    assert rare
    assert_same_model(fm.MCA(min_share=0.15).fit(table), fm.MCA(passive=rare).fit(table))


def test_missing_answers():
    table = with_gaps(survey())
    filled = table.fillna("z")
    with pytest.warns(fm.DataWarning, match="passive.*'q0'"):
        default = fm.MCA().fit(table)
    assert ("q0", "(missing)") in default.passive_categories_.counts
    with quietly():
        assert_close(
            default.transform(table),
            fm.MCA(passive=dict.fromkeys(table, "z")).fit_transform(filled),
        )
        assert_close(
            fm.MCA(missing="category").fit_transform(table), fm.MCA().fit_transform(filled)
        )


def test_a_new_level_is_passive_or_refused():
    table = survey()
    model = fm.MCA().fit(table)
    row = table[:1].assign(q1="new")
    with pytest.warns(fm.DataWarning, match="'q1'.*'new'"):
        found = model.transform(row)
    answered = dummies(table)[:1].copy()
    answered["q1"] = 0.0
    centred = (answered - dummies(table).mean()).to_numpy()
    assert_close(found, centred @ model.categories_.standard_coordinates.to_numpy() / 4)
    with pytest.raises(fm.DataError, match="'q1'.*'new'"):
        fm.MCA(unknown="error").fit(table).transform(row)


def test_levels_are_strings_in_declared_or_natural_order():
    table = pd.DataFrame(
        {
            "declared": pd.Categorical(
                ["low", "high", "mid"] * 4, ["low", "mid", "high", "unused"]
            ),
            "text": ["q10", "q2", "Q1", "q2"] * 3,
            "code": [10.0, 2.0, -1.0] * 4,
            "flag": [True, False] * 6,
        }
    )
    levels = fm.MCA().fit(table).categories_.counts.index.get_level_values("level")
    assert " ".join(levels) == "low mid high Q1 q2 q10 -1 2 10 False True"


def test_disjunctive_table():
    table = with_gaps(survey()).set_axis(range(100, 300))
    found = fm.disjunctive(table)
    assert np.array_equal(found, dummies(table.fillna("z")))
    assert found.index.equals(table.index)
    assert found.columns[2] == ("q0", "(missing)")


def test_a_supplementary_postcode_costs_no_square():
    table = survey(60_000).assign(postcode=lambda t: (t.index % 30_000).astype(str))
    model = fm.MCA(supplementary=["postcode"]).fit(table)
    means = model.transform(table).groupby(table.postcode).mean() / model.singular_values_[:5]
    assert_close(
        model.supplementary_categories_.coordinates.loc["postcode"].loc[means.index], means
    )


def test_the_burt_variant_is_the_ca_of_the_burt_table():
    model = fm.MCA(variant="burt").fit(survey())
    expected = fm.CA().fit(model.burt_)
    assert_close(model.eigenvalues_.iloc[:, :3], expected.eigenvalues_)
    assert_close(model.categories_.coordinates, expected.columns_.coordinates)
    assert_close(model.categories_.cos2, expected.columns_.cos2)


def test_a_joint_analysis_of_two_questions_is_their_ca():
    table = survey()[["q2", "q3"]]
    model = fm.MCA(3, variant="joint").fit(table)
    assert_close(model.explained_share_, 1)
    assert_close(model.rows(table).contributions.sum(), np.ones(3))


def test_a_subcloud_by_level_or_by_mask():
    table, w = survey().assign(sex=["f", "m"] * 100), weights()
    model = fm.MCA(ignore=["sex"]).fit(table, sample_weight=w)
    found = fm.class_specific(model, table, {"sex": "f"}, w)
    assert_same_model(fm.class_specific(model, table, table.sex == "f", w), found)
    cloud = fm.MCA(None, ignore=["sex"]).fit_transform(table, sample_weight=w)[::2]
    assert_close(
        found.singular_values_,
        fm.PCA(scale=False).fit(cloud, sample_weight=w[::2]).singular_values_,
    )
    with pytest.raises(fm.DataError, match="sample_weight"):
        fm.class_specific(model, table, {"sex": "f"})
    with pytest.raises(fm.DataError, match="No row has the level 'x'"):
        fm.class_specific(model, table, {"sex": ["f", "x"]}, w)
