"""Wording: how it is shortened, and that it reaches every output."""

import html
import json
import time
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
from kinds import KINDS
from python_calamine import CalamineWorkbook
from support import survey

import factormap as fm
from factormap.cli import main
from factormap.present.naming import Naming
from factormap.present.shortening import items, shortened

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")

TRUST = "How much do you trust each of the following institutions? - {}"
BATTERIES = {
    TRUST: ["The police", "The courts", "The local council", "The local press"],
    "How much do you agree with these statements? [{}]": ["Taxes are too high", "Taxes are fair"],
    "{}: how often did you use this service last year?": ["Public library", "School library"],
    "How often do you go to the {} in a typical month?": ["cinema", "theatre", "swimming pool"],
    "Au cours des douze derniers mois, êtes-vous allé {} avec des amis ?": [
        "au cinéma",
        "à l'opéra",
    ],
    "Au cours des douze derniers mois, avez-vous acheté : {}": ["Du thé vert", "Du thé noir"],
    "{} - Dans quelle mesure cela compte-t-il pour vous ?": ["Le prix", "L'origine"],
}


@pytest.mark.parametrize("stems", [*([stem] for stem in BATTERIES), BATTERIES])
@pytest.mark.parametrize("number", ["", "Q{}. ", "B{}a - "])
def test_items_lose_their_stem(stems, number):
    pairs = [(stem, item) for stem in stems for item in BATTERIES[stem]]
    texts = [number.format(i) + stem.format(item) for i, (stem, item) in enumerate(pairs)]
    assert items([*texts, "Age"]) == [item for _, item in pairs] + ["Age"]


def test_what_is_no_battery_stays():
    texts = ["Trust in the unions", "Trust in the police", "What is the highest degree you hold?"]
    texts += ["What is the name of the town where you were born?"]
    assert items(texts) == texts


def test_long_texts_keep_their_first_words_and_their_differences():
    end = " acheté de thé en vrac dans une boutique spécialisée "
    texts = [f"Non, je n'ai jamais{end}", f"Oui, j'ai déjà{end}hier", f"Oui, j'ai déjà{end}jadis"]
    assert shortened(texts, 26) == ["Non, je n'ai jamais…", "Oui, j'ai… hier", "Oui, j'ai… jadis"]
    assert shortened([TRUST.format("The police")], 40) == [
        "How much do you trust each… - The police"
    ]
    assert len(set(shortened([f"{'x' * 99}{i}{'y' * 99}{j}" for i in "ab" for j in "ab"], 20))) == 4


def naming(table, **book):
    return Naming(fm.MCA(2, codebook=fm.Codebook(**book)).fit(table).as_model())


def test_vague_levels_name_their_variable():
    columns = {"a": ["yes", "Paris"], "b": ["3", "low"], "c": ["low", "3-5k"]}
    table = pd.DataFrame(
        {
            q: survey(60, 9)[f"q{4 * i}"].map(dict(zip("ab", own, strict=True)))
            for i, (q, own) in enumerate(columns.items())
        }
    )
    keys = [(name, level) for name, own in columns.items() for level in own]
    assert naming(table).points(keys) == ["a: yes", "Paris", "b: 3", "b: low", "c: low", "3-5k"]


def test_no_two_points_share_a_text():
    stems = TRUST, "How satisfied are you with the work of these bodies? - {}"
    texts = [stem.format(item) for stem in stems for item in ("The police", "The courts")]
    labels = {f"q{i}": text for i, text in enumerate([*texts, "Age", "Age"])}
    found = naming(survey(200, 6), labels=labels | {("q1", "a"): "Same", ("q1", "b"): "Same"})
    assert [found.short(name) for name in ("q0", "q2", "q5")] == [
        "The police (How much do you trust…)",
        "The police (How satisfied are you…)",
        "Age [q5]",
    ]
    assert found.points([("q1", "a"), ("q1", "b")]) == ["Same [a]", "Same [b]"]


def test_a_ticked_item_goes_by_itself():
    kind = KINDS["MCA of a multiple response"]
    for labels in {}, {"shops": "Where did you shop for food last week?"}:
        found = naming(kind.data[["q0", "shops"]], multiple={"shops": ";"}, labels=labels)
        assert found.points([("shops: Aldi", "yes"), ("shops: Aldi", "no")]) == ["Aldi", "Aldi: no"]
    texts = written(fm.plot.categories(kind.model, variables="shops"))
    assert {"Aldi", "Lidl", "Spar"} <= texts


def test_shortening_takes_linear_time():
    texts = [f"Thinking of topic {i // 12}, {TRUST.format(f'Body {i}')}" for i in range(6000)]
    start = time.process_time()
    assert items(texts) == [f"Body {i}" for i in range(6000)]
    assert time.process_time() - start < 5


def written(figure):
    return {own.get_text() for own in figure.findobj(lambda own: hasattr(own, "get_text"))}


ITEMS = ["The police", "The $courts$", "<b>Press</b> & TV", "=Banks"]


@pytest.fixture
def spss(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = {f"q{i}": TRUST.format(item) for i, item in enumerate(ITEMS)}
    pyreadstat.write_sav(survey(), "a.sav", column_labels=labels)
    book = fm.Codebook(labels={("q0", "a"): "Not\nat all"}, headings={"Law": ["q0", "q1"]})
    book.save("a.toml")
    return book


def test_figures_show_the_files_wording(spss):
    model = fm.MCA(codebook=spss).fit("a.sav")
    assert list(model.variable_labels_) == ["q0", "q1", "q2", "q3"]
    for figure in (
        fm.plot.categories(model, trajectories="q1"),
        fm.plot.categories(model, panels=True),
        fm.plot.eta2(model),
        fm.plot.biplot(model, "a.sav"),
        fm.plot.bootstrap(fm.bootstrap(model, "a.sav", 5)),
    ):
        assert set(ITEMS) <= written(figure)
    assert {"Not at all", "The police: b"} <= written(fm.plot.contributions(model))
    figure = fm.plot.rows(model, "a.sav", color="q0", ellipses=True)
    assert {"The police", "Not at all"} <= written(figure)
    assert len(figure.axes[0].patches) == 2


def test_documents_show_wording_and_headings(spss, capsys):
    main(["mca", "a.sav", "--codebook", "a.toml", "--report", "a.html", "--excel", "a.xlsx"])
    page = Path("a.html").read_text(encoding="utf-8").partition("<script")[0]
    assert "<b>Press" not in page
    for text in capsys.readouterr().out, html.unescape(page):
        assert all(own in text for own in [*ITEMS, "Not at all", "Law"])
        assert f"{3 / 10:.1%}" in text  # 1 + 2 of the 1 + 2 + 3 + 4 dimensions
    with CalamineWorkbook.from_path("a.xlsx") as book:
        rows = book.get_sheet_by_name("Categories coordinates", load_merged_cells=False).to_python()
        assert "Heading contributions" in book.sheet_names
    assert rows[0][:5] == ["variable", "label", "level", "level label", "dim1"]
    assert rows[1][:4] == ["q0", TRUST.format("The police"), "a", "Not\nat all"]
    main(["mca", "a.sav", "--codebook", "a.toml", "--json"])
    assert json.loads(capsys.readouterr().out)["eta2"][0]["variable"] == "q0"


def test_a_crossing_shows_the_wording_of_its_levels():
    book = fm.Codebook(labels={("q2", "a"): "Row A", ("q3", "a"): "Column A"})
    model = fm.CA(cross=["q2", "q3"], codebook=book).fit(survey())
    assert {"Row A", "Column A"} <= written(fm.plot.joint_map(model, survey()))
