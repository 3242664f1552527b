"""A fit by a codebook equals the fit of the table that pandas has recoded."""

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from support import assert_close, assert_same_model, dummies, measurements, survey

import factormap as fm
from factormap.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")

TABLE = survey(400)
TABLE.loc[::17, ["q1", "q3"]] = "Don't know"
BOOK = fm.Codebook(
    labels={"q3": "Trust in unions", ("q3", "e"): "A great deal"},
    merge={"q3": {"low": ["a", "b"]}, "q2": {"c": ["c", "d"]}},
    order={"q3": ["e", "d", "c", "low"]},
    non_answers=["Don't know", 99],
    scores={"q1": {"a": 0, "b": 1, "c": 3}},
    headings={"First": ["q0", "q1"], "Second": ["q2:q3"]},
)
RECODED = TABLE.replace({"q3": {"a": "low", "b": "low"}, "q2": {"d": "c"}})
PASSIVE = {name: ["Don't know"] for name in ("q1", "q3")}
WAYS = {"text": lambda t: t, "categories": lambda t: t.astype("category"), "polars": pl.from_pandas}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("method", [fm.MCA, fm.FAMD])
def test_merges_and_non_answers(method, way):
    model, expected = (
        method(codebook=BOOK).fit(WAYS[way](TABLE)),
        method(passive=PASSIVE).fit(RECODED),
    )
    assert_same_model(model, expected)
    assert model.categories_.counts["q3"].index.tolist() == ["e", "d", "c", "low"]
    for wave in TABLE, RECODED, TABLE.map(str.upper):
        assert_close(model.transform(wave), expected.transform(RECODED))


def test_long_tables_batches_files_and_groups(tmp_path):
    expected = fm.MCA(passive=PASSIVE).fit(RECODED)
    long = fm.MCA(codebook=BOOK).fit(pd.concat([TABLE.astype("category")] * 200))
    assert_close(long.eigenvalues_, expected.eigenvalues_)
    BOOK.save(tmp_path / "study.toml")
    batches = fm.MCA(codebook=tmp_path / "study.toml").partial_fit(TABLE[:150])
    assert_same_model(batches.partial_fit(TABLE[150:]), expected)
    TABLE.to_csv(tmp_path / "a.csv", index=False)
    assert_same_model(fm.MCA(codebook=BOOK).fit(tmp_path / "a.csv"), expected)
    assert_close(
        fm.variances(batches, TABLE, "q3").means.sort_index(),
        fm.variances(expected, RECODED, "q3").means.sort_index(),
    )
    assert_close(
        fm.describe_groups(TABLE, "q2", codebook=BOOK).chi2, fm.describe_groups(RECODED, "q2").chi2
    )
    records = fm.CA(cross=["q3", "q2"], codebook=BOOK).fit(TABLE)
    answered = RECODED[RECODED.q3 != "Don't know"]
    assert_same_model(records, fm.CA().fit(pd.crosstab(answered.q3, answered.q2)))


def test_one_codebook_serves_many_analyses():
    assert_same_model(
        fm.MCA(codebook=BOOK).fit(TABLE[["q0", "q2"]]), fm.MCA().fit(RECODED[["q0", "q2"]])
    )
    table = TABLE[["q1"]].join(measurements(400))
    numbers = table.assign(q1=table.q1.map({"a": 0, "b": 1, "c": 3}))
    assert_same_model(fm.PCA(codebook=BOOK).fit(table), fm.PCA().fit(numbers))
    assert_same_model(fm.FAMD(codebook=BOOK, numeric=["q1"]).fit(table), fm.FAMD().fit(numbers))
    groups = {"groups": {"a": ["q1", "x0"], "b": ["x1:x4"]}, "group_types": {"a": "scaled"}}
    assert_same_model(fm.MFA(codebook=BOOK, **groups).fit(table), fm.MFA(**groups).fit(numbers))


def test_codes_name_the_levels_of_bare_numbers(tmp_path):
    words = dict(enumerate("abcde", 1)) | {99: "Don't know"}
    codes = TABLE.map({word: code for code, word in words.items()}.get)
    pyreadstat.write_sav(
        codes, tmp_path / "a.sav", variable_value_labels=dict.fromkeys(codes, words)
    )
    by_code = fm.Codebook(merge={"q3": {"low": [1, 2]}, "q2": {"c": [3, 4]}})
    model = fm.FAMD(codebook=by_code).fit(tmp_path / "a.sav")
    assert_same_model(model, fm.FAMD(passive=PASSIVE).fit(RECODED))
    assert_close(model.transform(codes), model.transform(RECODED))
    assert_same_model(fm.FAMD(codebook=model.codebook_).fit(codes), model)


def test_the_file_gives_the_same_codebook_and_an_edited_one_is_kept(tmp_path):
    BOOK.save(path := tmp_path / "study.toml")
    assert fm.Codebook.load(path) == BOOK
    fm.Codebook().save(path)
    path.write_text(path.read_text() + "non_answers = [9]\n")
    with pytest.raises(fm.DataError, match="overwrite"):
        BOOK.save(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\n[merges.party]\nx = ["a"]', r"line 2 \(merges\).*mean 'merge'"),
        ('[merge.educaton]\nx = ["PhD"]', r"line 1 \(merge.educaton\).*mean 'education'"),
        ('[merge.party]\nleft = [\n"Strong Democrat",\n"Weak Democrt"]', "line 4.*'Weak Democrat'"),
        ('[order]\nvote = ["Clinton", "Dol"]', r"line 2 \(order.vote\).*mean 'Dole'"),
        ('[scores.vote]\nDole = "one"', r"line 2 \(scores.vote.Dole\).*number"),
        ('[headings]\nA = ["vote"]\nB = ["vote"]', "line 3.*both 'A' and 'B'"),
        ('[headings]\nA = ["vote", "partu"]', "line 2.*mean 'party'"),
        ('non_answers = ["independant"]', "line 1.*mean 'Independent'"),
        ("[labels]\nvote = Vote", "line 2.*TOML"),
        ("[labels]\nvote = “Vote”", "line 2.*straight"),
        ('[labels]\nvote = "a"\n[labels]\nage = "b"', "line 3.*once"),
        ('[headings]\nA = ["vote", "aeg"]', "line 2.*mean 'age'"),
        ('[headings]\nA = ["party:religion"]\nB = ["vote"]', "line 2.*no column 'religion'"),
        ("[codes]\nvote = { Dole = 1, Clinton = 1 }", "line 2.*both 'Dole' and 'Clinton'"),
    ],
)
def test_a_mistake_has_its_place_and_a_suggestion(tmp_path, text, message):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(fm.DataError, match=message):
        fm.MCA(codebook=tmp_path / "study.toml").fit(fm.datasets.anes96())


def test_headings():
    model = fm.MCA(None, codebook=BOOK).fit(TABLE.assign(more=TABLE.q0[::-1].to_numpy()))
    found, shares = model.heading_contributions_, model.variable_contributions_
    assert found.index.tolist() == ["First", "Second", "(no heading)"]
    assert_close(found.loc["Second", shares.columns], shares.loc[["q2", "q3"]].sum())
    assert_close(found.total, found[shares.columns] @ model.eigenvalues_.share)
    assert_close(found.sum(), np.ones(found.shape[1]))


def test_a_question_of_weight_two_is_there_twice():
    model, twice = fm.MCA(column_weights={"q2": 2}).fit(TABLE), TABLE.assign(again=TABLE.q2)
    assert_close(model.eigenvalues_.eigenvalue, fm.MCA().fit(twice).eigenvalues_.eigenvalue)
    assert_close(abs(model.transform(TABLE)), abs(fm.MCA().fit_transform(twice)))


def test_passive_levels_across_questions():
    assert_same_model(fm.MCA(passive=["Don't know"]).fit(TABLE), fm.MCA(passive=PASSIVE).fit(TABLE))
    with pytest.raises(fm.DataError, match="no variable has.*Don't know"):
        fm.MCA(passive=["Dont know"]).fit(TABLE)


@pytest.mark.parametrize(
    ("ordered", "pools"),
    [(True, {"a + b": "ab", "d + e": "de"}), (False, {"a + e": "ae"})],
)
def test_rare_levels_are_pooled(ordered, pools):
    scale = pd.Categorical(np.repeat(list("abcde"), [12, 100, 160, 116, 12]), ordered=ordered)
    table = survey(400).assign(scale=scale)[["q0", "scale"]]
    model = fm.MCA(min_share=0.05, rare="pool").fit(table)
    names = {level: pool for pool, levels in pools.items() for level in levels}
    pooled = table.assign(scale=table.scale.astype(str).replace(names))
    assert_same_model(model, fm.MCA().fit(pooled))
    assert_close(model.transform(table), model.transform(pooled))
    assert_same_model(fm.MCA(codebook=model.codebook_).fit(table), model)


SHOPS = ["Aldi", "Lidl", "Spar", "Tesco"]
TICKS = pd.DataFrame(measurements(400, 4).to_numpy() > 10, columns=SHOPS)
ITEMS = TICKS.map({True: "yes", False: "no"}.get).where(TICKS.any(axis=1)).add_prefix("shops: ")
EXPECTED = TABLE[["q0"]].join(ITEMS)


def packed(names, mark):
    return TICKS.apply(lambda row: mark.join(np.array(names)[row]) or None, axis=1)


@pytest.mark.parametrize(
    ("names", "mark"), [(SHOPS, ";"), (list("1234"), ", "), (list("1234"), ",")]
)
def test_packed_cells(names, mark, tmp_path):
    table = TABLE[["q0"]].assign(shops=packed(names, mark))
    table.to_csv(tmp_path / "a.csv", index=False)
    expected = named_items(names)
    book = fm.Codebook(multiple={"shops": mark.strip()}, headings={"Shopping": ["shops"]})
    for data in table, tmp_path / "a.csv":
        for roles in {}, {"active": ["q0", "shops"]}:
            with pytest.raises(fm.DataError, match="'shops'.*multiple"):
                fm.MCA(**roles).fit(data)
            model = fm.MCA(codebook=book, **roles).fit(data)
            assert_same_model(model, fm.MCA().fit(expected))
        assert_close(model.transform(data), fm.MCA().fit_transform(expected))
    assert model.heading_contributions_.index.tolist() == ["Shopping", "(no heading)"]
    described = fm.HCPC(model, 3).fit(table).describe(table)
    assert set(described.chi2.index) == set(expected)


def test_two_codes_in_a_cell_are_no_decimal(tmp_path):
    cells = ["1,2", "3", "2,4", "1,3", "4", "1"] * 10
    pd.DataFrame({"q": list("ab") * 30, "shops": cells}).to_csv(
        path := tmp_path / "a.csv", index=False
    )
    with pytest.raises(fm.DataError, match="several answers"):
        fm.MCA().fit(path)
    model = fm.MCA(codebook=fm.Codebook(multiple={"shops": ","})).fit(path)
    assert model.categories_.counts["shops: 1", "yes"] == 30


@pytest.mark.parametrize("tick", [1.0, "Selected", None])
def test_ticked_or_blank_columns(tick):
    columns = pd.DataFrame({s: TICKS[s].map({True: tick or s}) for s in SHOPS}).add_prefix(
        "shops: "
    )
    table = TABLE[["q0"]].join(columns)
    with pytest.raises(fm.DataError, match="'shops: Aldi'.*multiple"):
        fm.MCA().fit(table)
    book = fm.Codebook(multiple={"shops": list(columns)})
    assert_same_model(fm.MCA(codebook=book).fit(table), fm.MCA().fit(EXPECTED))
    numbers = (ITEMS == "yes").astype(float).where(ITEMS.notna())
    assert_same_model(fm.PCA(codebook=book, active=["shops"]).fit(table), fm.PCA().fit(numbers))


def test_one_mention_in_each_column():
    mentions = packed(SHOPS, ";").str.split(";", expand=True).add_prefix("m")
    book = fm.Codebook(multiple={"shops": ["m0:m3"]})
    assert_same_model(
        fm.MCA(codebook=book).fit(TABLE[["q0"]].join(mentions)), fm.MCA().fit(EXPECTED)
    )


def test_a_survey_monkey_export_declares_its_sets(tmp_path):
    rows = [
        ["Respondent ID", "Collector ID", "q0", "Shops", "", "", ""],
        ["", "", "Response", *SHOPS],
    ]
    rows += [[i, 7, TABLE.q0[i], *np.where(TICKS.loc[i], SHOPS, "")] for i in TABLE.index]
    pd.DataFrame(rows).to_csv(tmp_path / "a.csv", index=False, header=False)
    for data in tmp_path / "a.csv", fm.read(tmp_path / "a.csv"):
        assert_close(fm.MCA().fit(data).eigenvalues_, fm.MCA().fit(EXPECTED).eigenvalues_)


def test_levels_with_commas_are_not_packed():
    for levels in (
        ["Yes, often", "Yes, rarely", "No, never", "No"],
        [f"{sex}, {age}" for sex in "FM" for age in ("young", "adult", "old")],
    ):
        table = TABLE[["q0"]].assign(answer=np.resize(levels, 400))
        assert len(fm.MCA().fit(table).categories_) == dummies(table).shape[1]


def test_the_command_reads_a_codebook(tmp_path, capsys):
    BOOK.save(tmp_path / "study.toml")
    TABLE.to_csv(tmp_path / "a.csv", index=False)
    main(
        [
            "mca",
            str(tmp_path / "a.csv"),
            "--codebook",
            str(tmp_path / "study.toml"),
            "--active",
            "2:4",
        ]
    )
    expected = fm.MCA(passive=["Don't know"]).fit(RECODED[["q1", "q2", "q3"]])
    assert f"{expected.eigenvalues_.eigenvalue.iloc[0]:.4f}" in capsys.readouterr().out


@pytest.mark.parametrize("mark", [", ", ","])
def test_an_item_may_hold_a_comma(mark):
    names = ["Aldi", "Markets (farm, Sunday)", "Other, please say", "eBay"]
    table = TABLE[["q0"]].assign(shops=packed(names, mark))
    book = fm.Codebook(multiple={"shops": ","}, order={"shops": names})
    assert_same_model(fm.MCA(codebook=book).fit(table), fm.MCA().fit(named_items(names)))
    table["shops"] = table.shops.str.replace("eBay", "Web")
    model = fm.MCA(codebook=fm.Codebook.of(table)).fit(table)
    assert_same_model(model, fm.MCA().fit(named_items([*names[:3], "Web"])))


def named_items(names):
    return EXPECTED.set_axis(["q0", *(f"shops: {name}" for name in names)], axis=1)


def test_packed_codes_are_read_as_their_items():
    waves = [TABLE[["q0"]].assign(shops=packed(own, ";")) for own in (SHOPS, list("1234"))]
    codes = {"shops": {shop: code for code, shop in enumerate(SHOPS, 1)}}
    book, expected = fm.Codebook(multiple={"shops": ";"}, codes=codes), fm.MCA().fit(EXPECTED)
    for fitted, placed in waves, waves[::-1]:
        model = fm.MCA(codebook=book).fit(fitted)
        assert_same_model(model, expected)
        assert_close(model.transform(placed), expected.transform(EXPECTED))


def test_no_item_is_lost_silently():
    table, late = TABLE[["q0"]].assign(shops=packed(SHOPS, ";")), TICKS[SHOPS[0]]
    book, expected = fm.Codebook(multiple={"shops": ";"}), fm.MCA().fit(EXPECTED)
    with pytest.raises(fm.DataError, match=f"{SHOPS[0]}.*`order`"):
        fm.MCA(codebook=book).partial_fit(table[~late]).partial_fit(table[late])
    with pytest.warns(fm.DataWarning, match=f"did not see.*{SHOPS[0]}"):
        fm.MCA(codebook=book).fit(table[~late]).transform(table)
    with pytest.raises(fm.DataError, match=SHOPS[0]):
        fm.MCA(codebook=book, unknown="error").fit(table[~late]).transform(table)
    long = pd.concat([table[~late]] * 20 + [table[late]] * 20)
    assert_close(fm.MCA(codebook=book).partial_fit(long).eigenvalues_, expected.eigenvalues_)
    listed = fm.MCA(codebook=fm.Codebook(multiple={"shops": ";"}, order={"shops": SHOPS}))
    assert_same_model(listed.partial_fit(table[~late]).partial_fit(table[late]), expected)


@pytest.mark.parametrize(
    "cells", [packed(SHOPS, ";"), packed(list("1234"), ", "), ["A", "B", "A|B"]]
)
def test_packed_cells_are_doubted_in_any_role(cells):
    table = TABLE[["q0", "q2"]].assign(shops=np.resize(cells, 400))
    for model in (
        fm.FAMD(),
        fm.MCA(supplementary="shops"),
        fm.MCA(explanatory="shops", missing="drop"),
        fm.CA(cross=["q0", "shops"]),
    ):
        with pytest.raises(fm.DataError, match="'shops'.*multiple"):
            model.fit(table)
    assert fm.audit(table).remedy.str.contains("multiple={'shops'").any()


def test_what_a_multiple_response_question_cannot_be():
    table = TABLE[["q0"]].assign(shops=packed(SHOPS, ";"))
    for roles in {"cross": ["q0", "shops"]}, {"active": "shops"}:
        with pytest.raises(fm.DataError, match="multiple-response"):
            fm.CA(codebook=fm.Codebook(multiple={"shops": ";"}), **roles).fit(table)
    with pytest.raises(fm.DataError, match="mean ';'"):
        fm.MCA(codebook=fm.Codebook(multiple={"shops": ","})).fit(table)
    book = fm.Codebook(multiple={"shops": ";"}, merge={"shops": {"x": ["Adli", SHOPS[1]]}})
    with pytest.raises(fm.DataError, match="no level 'Adli'"):
        fm.MCA(codebook=book).fit(table)


def test_one_for_yes_and_two_for_no_are_not_mentions():
    model = fm.MCA(active="shops", codebook=fm.Codebook(multiple={"shops": SHOPS})).fit(2 - TICKS)
    assert_same_model(model, fm.MCA().fit(2 - TICKS))


def test_the_subcloud_of_an_item():
    table = TABLE[["q0"]].assign(shops=packed(SHOPS, ";"))
    model = fm.MCA(codebook=fm.Codebook(multiple={"shops": ";"})).fit(table)
    found = fm.class_specific(model, table, ("shops: Aldi", "yes"))
    expected = fm.class_specific(fm.MCA().fit(EXPECTED), EXPECTED, TICKS["Aldi"].to_numpy())
    assert_close(found.eigenvalues_, expected.eigenvalues_)


def test_the_audit_counts_a_multiple_response_question_once():
    table = TABLE[["q0", "q2"]].assign(shops=packed(SHOPS, ";").where(TABLE.index % 4 > 0))
    found = fm.audit(table, fm.Codebook(multiple={"shops": ";"}))
    assert found.variable[found.finding.str.startswith("Non-response")].tolist() == ["shops"]


def test_an_entry_adds_to_that_of_a_range():
    book = fm.Codebook(
        merge={"q3": {"high": ["d", "e"]}, "q1:q3": {"low": ["a", "b"]}},
        non_answers={"q3": ["c"], "q1:q3": ["Don't know"]},
    )
    table = TABLE[["q1", "q2", "q3"]]
    recoded = table.replace(["a", "b"], "low").replace({"q3": {"d": "high", "e": "high"}})
    passive = {"q1": ["Don't know"], "q3": ["c", "Don't know"]}
    for columns in ["q1", "q2", "q3"], ["q2", "q3"]:  # the second lacks an end of the range
        expected = fm.MCA(passive={name: passive.get(name, []) for name in columns})
        found = fm.MCA(codebook=book).fit(table[columns])
        assert_close(found.eigenvalues_, expected.fit(recoded[columns]).eigenvalues_)


@pytest.mark.parametrize(
    ("written", "present", "slip"),
    [
        ("Agree strongly", "Disagree strongly", False),
        ("Not applicable", "Applicable", False),
        ("Several times a week", "Several times a month", False),
        ("2 children", "3 children", False),
        ("Brand A", "Brand B", False),
        ("2020-01", "2020-02", False),
        ("25-34", "35-44", False),
        ("18-25", "18-24", True),
        ("Agree strongly", "Strongly agree", True),
        ("Dont now", "Don't know", True),
        ("tres eleve", "Très élevé", True),
        ("Tae", "Tea", True),
    ],
)
def test_a_slip_is_told_from_a_level_that_a_wave_lacks(written, present, slip):
    table = TABLE[["q0", "q2"]].replace({"q2": {"a": present}})
    model = fm.MCA(codebook=fm.Codebook(merge={"q2": {"b": ["b", written]}}))
    if slip:
        with pytest.raises(fm.DataError, match=f"mean .{present}"):
            model.fit(table)
    else:
        assert_same_model(model.fit(table), fm.MCA().fit(table))


def test_an_ordered_scale_is_a_number_where_a_pca_names_it():
    book = fm.Codebook(merge={"q2": {"low": ["a", "b"]}}, order={"q2": ["d", "low", "c"]})
    table = TABLE[["q2"]].assign(x=np.arange(400) % 7)
    numbers = table.assign(q2=table.q2.map({"d": 1, "a": 2, "b": 2, "c": 3}))
    assert_same_model(fm.PCA(active=["q2", "x"], codebook=book).fit(table), fm.PCA().fit(numbers))


def test_a_ca_of_records_keeps_the_codes_of_other_variables():
    codes = {"q2:q3": dict(zip("abcde", range(1, 6), strict=True))}
    book = fm.Codebook(codes=codes, merge={"q2:q3": {"low": ["a", "b"]}})
    table = survey(400).replace(dict.fromkeys(["q2", "q3"], codes["q2:q3"]))
    model = fm.CA(cross=["q0", "q2"], codebook=book).fit(table)
    assert_same_model(fm.MCA(codebook=model.codebook_).fit(table), fm.MCA(codebook=book).fit(table))


@pytest.mark.parametrize(
    "model", [fm.MCA(), fm.FAMD(), fm.PCA(numeric=["q", "r"]), fm.CA(cross=["q", "r"])], ids=repr
)
def test_the_missing_codes_of_a_file_apply_to_a_wave_of_bare_codes(model, tmp_path):
    rng = np.random.default_rng(0)
    wave = pd.DataFrame(rng.choice([1.0, 2, 3, 8], (200, 2)), columns=["q", "r"])
    wave["income"] = np.where(rng.random(200) < 0.1, 99999, rng.normal(300, 50, 200))
    wave.loc[wave.q == 8, "r"] = 1
    pyreadstat.write_sav(
        wave,
        path := tmp_path / "a.sav",
        variable_value_labels={n: {1: "Low", 2: "Middle", 3: "High", 8: "Filtered"} for n in "qr"},
        missing_ranges={"q": [8], "r": [8], "income": [99999]},
    )
    fm.save(model.fit(path), tmp_path / "a.fm")
    assert_close(fm.load(tmp_path / "a.fm").transform(wave), model.transform(path))
    for book in model.codebook_, fm.Codebook.of(path):
        again = type(model)(**model.get_params() | {"codebook": book})
        for data in path, wave:
            assert_close(again.fit(data).eigenvalues_, model.eigenvalues_)
