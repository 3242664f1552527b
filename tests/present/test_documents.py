"""Word, LaTeX and PowerPoint hold the same study, and users' text stays text in each."""

import re
import shutil
import subprocess
from datetime import UTC, datetime, timedelta
from zipfile import ZipFile

import docx
import pptx
import pypdf
import pytest
from python_calamine import CalamineWorkbook

import factormap as fm
from factormap.cli import main

SURVEY = fm.datasets.anes96()
ODD = r"=1+1 & <b>50%</b> $x_1$ \input{none} #[a]~^"
BOOK = fm.Codebook(labels={"party": f"{ODD}\x0b\n", ("vote", "Dole"): "Père Dole"})
MCA = fm.MCA(active="self_placement:party", supplementary=["vote", "age"], codebook=BOOK).fit(
    SURVEY
)
CLUSTERS = fm.HCPC(MCA, 3).fit(SURVEY).named({3: "The R&D right"})
SUFFIXES = ["docx", "tex", "pptx"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for suffix in SUFFIXES:
        fm.report(
            MCA, SURVEY, folder / f"my study.{suffix}", clusters=CLUSTERS, title=ODD, n_axes=2
        )
    return folder


def cells(table):
    return [[cell.text.strip() for cell in row.cells] for row in table.rows]


def contents(path):
    """A document's paragraphs, its tables and its number of pictures."""
    if path.suffix == ".docx":
        paper = docx.Document(path)
        texts = [own.text for own in paper.paragraphs]
        return texts, [*map(cells, paper.tables)], len(paper.inline_shapes)
    shapes = [shape for slide in pptx.Presentation(path).slides for shape in slide.shapes]
    texts = [line for own in shapes if own.has_text_frame for line in own.text.splitlines()]
    tables = [cells(own.table) for own in shapes if own.has_table]
    return texts, tables, sum(hasattr(own, "image") for own in shapes)


@pytest.mark.parametrize("suffix", ["docx", "pptx"])
def test_real_tables_sentences_and_pictures(folder, suffix):
    texts, tables, pictures = contents(folder / f"my study.{suffix}")
    rows = [row for table in tables for row in table]
    assert (texts[0], pictures) == (ODD, 4)
    assert ODD in [row[0] for row in rows]
    strong = SURVEY.party == "Strong Republican"
    place = MCA.transform(SURVEY).dim1[strong].mean() / MCA.singular_values_[0]
    assert ["Strong Republican", str(strong.sum()), f"{place:.2f}"] in [row[:3] for row in rows]
    share = (SURVEY.vote[CLUSTERS.labels_ == 3] == "Dole").mean()
    assert any(row[0] == "Père Dole" and row[-1] == f"{100 * share:.1f}***" for row in rows)

    axis = next(text for text in texts if text.startswith("Axis 1 ("))
    negative, positive = axis.split("on the negative side")
    assert ("Strong Democrat" in negative, "Strong Republican" in positive) == (True, True)
    cluster = next(text for text in texts if text.startswith("Cluster 3, “The R&D right”, holds"))
    assert f"“Père Dole” ({share:.0%}, against {(SURVEY.vote == 'Dole').mean():.0%}" in cluster
    assert not re.search(r"\bnan\b", str([texts, tables]))


def test_slides_keep_their_shapes_on_the_page(folder):
    deck = pptx.Presentation(folder / "my study.pptx")
    for shape in (shape for slide in deck.slides for shape in slide.shapes):
        assert 0 <= shape.left <= shape.left + shape.width <= deck.slide_width
        assert 0 <= shape.top <= shape.top + shape.height <= deck.slide_height


def test_latex_escapes_text_and_has_its_figures_beside_it(folder):
    text = (folder / "my study.tex").read_text(encoding="utf-8")
    figures = re.findall(r"\\includegraphics\[.*\]\{(.*)\}", text)
    assert [(folder / name).read_bytes()[:4] for name in figures] == [b"%PDF"] * 4
    assert r"\input" not in text
    assert r"=1+1 \& {<}b{>}50\%{<}/b{>} \$x\_1\$ \textbackslash{}input\{none\}" in text


@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_latex_compiles(folder, engine):
    if not shutil.which(engine):
        pytest.skip(f"needs {engine}")
    command = [engine, "-interaction=nonstopmode", "-halt-on-error", "my study.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    text = "".join(page.extract_text() for page in pypdf.PdfReader(folder / "my study.pdf").pages)
    assert r"<b>50%</b>$x_1$\input{none}" in text.replace(" ", "")


def edit(path):
    if path.suffix == ".tex":
        path.write_text(path.read_text(encoding="utf-8") + "% mine", encoding="utf-8")
    elif path.suffix == ".docx":
        (paper := docx.Document(path)).add_paragraph("mine")
        paper.save(path)
    else:
        (deck := pptx.Presentation(path)).slides[0].shapes.title.text = "mine"
        deck.save(path)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_only_an_unedited_document_is_replaced(folder, suffix, tmp_path):
    model, path = fm.MCA(1, active="self_placement:party").fit(SURVEY), tmp_path / f"a.{suffix}"
    shutil.copy(folder / f"my study.{suffix}", path)
    fm.report(model, SURVEY, path)
    edit(path)
    before = {own: own.read_bytes() for own in tmp_path.iterdir()}
    with pytest.raises(fm.DataError, match="would overwrite"):
        fm.report(model, SURVEY, path)
    assert {own: own.read_bytes() for own in tmp_path.iterdir()} == before


def test_no_file_appears_if_a_figure_would_replace_another(tmp_path):
    (tmp_path / "a-figure-2.pdf").write_text("mine")
    with pytest.raises(fm.DataError, match="a-figure-2.pdf"):
        fm.report(MCA, SURVEY, tmp_path / "a.tex")
    assert [own.name for own in tmp_path.iterdir()] == ["a-figure-2.pdf"]


def test_an_inferred_identifier_is_in_no_document(tmp_path):
    people = fm.datasets.penguins().dropna()[::12]
    people = people.assign(id=[f"Secret{i}" for i in range(len(people))])
    model = fm.FAMD(2).fit(people)
    fm.report(model, people, tmp_path / "a.tex", clusters=fm.HCPC(model).fit(people))
    pages = (page for own in tmp_path.glob("*.pdf") for page in pypdf.PdfReader(own).pages)
    text = (tmp_path / "a.tex").read_text(encoding="utf-8")
    assert "Secret" not in text + "".join(page.extract_text() for page in pages)


def test_the_workbook_leads_with_the_tables(tmp_path):
    fm.to_excel(MCA, SURVEY, tmp_path / "a.xlsx", clusters=CLUSTERS)
    with CalamineWorkbook.from_path(tmp_path / "a.xlsx") as book:
        names = [name.replace("_", " ").capitalize() for name in fm.tables(MCA, SURVEY, CLUSTERS)]
        assert book.sheet_names[: len(names) + 2] == ["Contents", *names, "Eigenvalues"]
    with ZipFile(tmp_path / "a.xlsx") as archive:
        assert not any(b"<f>" in archive.read(name) for name in archive.namelist())


def test_the_command_writes_a_whole_study_in_one_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = """--active self_placement:party --supplementary vote --flip 1 --axes 1,3 --style grey
        --clusters 3 --cluster-axes 2 --cluster-names Right,Centre,Left --title Voters --select 8
        --report a.docx --report a.html --plot scree=scree.pdf --plot rows=rows.pdf
        --plot-option color=vote --coordinates a.csv"""
    main(["mca", str(fm.datasets.path("anes96")), *options.split()])
    texts, *_ = contents(tmp_path / "a.docx")
    axis = next(text for text in texts if text.startswith("Axis 1 ("))
    assert (texts[0], "Strong Republican" in axis.split("negative side")[0]) == ("Voters", True)
    assert "Dole" in next(text for text in texts if text.startswith("Cluster 1, “Right”"))
    drawn = pypdf.PdfReader("rows.pdf").pages[0].extract_text()
    assert ("Axis 3" in drawn, "Dole" in drawn, (tmp_path / "scree.pdf").exists()) == (True,) * 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--plot scre=a.png", "mean 'scree'"),
        ("--plot scree=a.png --plot-option colour=vote", "takes 'colour'"),
        ("--plot dendrogram=a.png", "needs --clusters"),
        ("--plot a.png --axes 1,9", "two different axes"),
        ("--report a.doc", ".docx"),
        ("--axes 1,3", "--axes needs --report, or a figure"),
        ("--style grey --excel a.xlsx", "--style needs"),
        ("--plot scree=a.png --select 5", "--select needs"),
        ("--plot a.png --axes 1,3 --plot-option axes=1,2", "--axes needs"),
        ("--plot a.png --title Voters", "--title needs --report."),
        ("--plot a.png --n-axes 2", "--n-axes needs --report."),
        ("--no-excel-rows", "needs --excel"),
        ("--plot scree=a.png --plot-option ax=1", "takes 'ax'"),
        ("--plot rows=a.png --plot-option level=high", "takes a number"),
        ("--flip 9", "no axis"),
        ("--cluster-names a,b", "need --clusters"),
    ],
)
def test_the_command_refuses_what_it_cannot_do(options, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit):
        main(["mca", str(fm.datasets.path("anes96")), "--active", "4:7", *options.split()])
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("suffix", "read"), [("docx", docx.Document), ("pptx", pptx.Presentation)])
def test_nothing_describes_the_template(folder, suffix, read):
    path = folder / f"my study.{suffix}"
    properties = read(str(path)).core_properties
    for time in properties.created, properties.modified:
        assert abs(datetime.now(UTC) - time.replace(tzinfo=UTC)) < timedelta(hours=1)
    with ZipFile(path) as archive:
        assert not re.search("thumbnail|printer", str(archive.namelist()))
        text = b"".join(map(archive.read, archive.namelist()))
    assert not re.search(b"Canny|python-|Macintosh|screen4x3", text)
    assert b'descr="The variances of the first axes"' in text


def test_wide_tables_are_parted_evenly_and_keep_the_whole(tmp_path):
    names = ["All", *(f"Traditionsverwurzelte{letter}" for letter in "abcde")]
    clusters = fm.HCPC(MCA, 6).fit(SURVEY).named(names)
    fm.report(MCA, SURVEY, tmp_path / "a.docx", clusters=clusters, n_axes=1)
    texts, tables, _ = contents(tmp_path / "a.docx")
    headings = [table[1][1:] for table in tables if table[0][1] == "Percentage"]
    assert headings == [["(All)", *names[i : i + 2]] for i in (0, 2, 4)]
    held = SURVEY.clinton_placement == "Conservative"
    shares = f"({held[clusters.labels_ == 1].mean():.0%}, against {held.mean():.0%} overall)"
    assert shares in next(own for own in texts if "“All”" in own)


def test_sentences_on_weights_small_shares_and_plain_clusters(tmp_path):
    birds = fm.datasets.penguins().dropna().select_dtypes("number").drop(columns="year")
    birds = birds.assign(
        w=[0.001] + [1] * (len(birds) - 1), a=birds.body_mass_g, b=birds.body_mass_g**2
    )
    birds.iloc[0, 0] = 5000
    model = fm.PCA(weights="w", supplementary=["a", "b"]).fit(birds)
    fm.report(model, birds, tmp_path / "a.tex", clusters=fm.HCPC(model, 4).fit(birds), n_axes=1)
    text = (tmp_path / "a.tex").read_text(encoding="utf-8")
    assert r"holds 1 row (under 0.1\% of the weight). It " in text
    assert re.search(r"It (rises|falls) with “[ab]” \([^)]*\) and “[ab]”", text)


def test_the_command_passes_a_confidence_level(tmp_path):
    options = [
        "--active",
        "4:7",
        "--plot-option",
        "color=vote",
        "--plot-option",
        "ellipses=confidence",
    ]
    options += ["--plot-option", "level=0.9", "--plot", f"rows={tmp_path / 'a.png'}"]
    main(["mca", str(fm.datasets.path("anes96")), *options])
    assert (tmp_path / "a.png").exists()


def test_a_vector_figure_does_not_keep_the_order_of_the_rows(tmp_path):
    birds = fm.datasets.penguins().dropna().select_dtypes("number")
    model, drawn = fm.PCA().fit(birds), []
    for name, rows in ("a", birds), ("b", birds[::-1]):
        fm.report(model, rows, tmp_path / f"{name}.tex", n_axes=2)
        page = pypdf.PdfReader(tmp_path / f"{name}-figure-3.pdf").pages[0]
        drawn.append(page.get_contents().get_data())
    assert drawn[0].count(b" Do") >= len(birds)
    assert drawn[0] == drawn[1]
