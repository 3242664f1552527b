"""The report in headless Chromium, found through the variable CHROMIUM or on PATH."""

import os
import re
import shutil
from io import BytesIO
from itertools import combinations, product
from unicodedata import normalize

import numpy as np
import pandas as pd
import pytest
from kinds import KINDS
from PIL import Image, ImageColor
from playwright.sync_api import expect, sync_playwright
from pypdf import PdfReader
from support import measurements, survey, weights

import factormap as fm

pytestmark = pytest.mark.filterwarnings("ignore::factormap.DataWarning")
expect.set_options(timeout=30_000)

FLAGS = [
    *["--disable-gpu", "--disable-3d-apis", "--disable-quic", "--no-first-run", "--disable-sync"],
    *["--disable-background-networking", "--disable-component-update"],
]
MARKUP = ["</script>", "<b>b</b>", "<img src=x onerror=f()>", "%{x}", "$x$", "&amp;", "<!--"]


@pytest.fixture(scope="module")
def browser():
    names = filter(None, [os.environ.get("CHROMIUM"), "chromium", "chromium-browser"])
    if (program := next(filter(None, map(shutil.which, names)), None)) is None:
        reason = "Chromium is neither on PATH nor named by the variable CHROMIUM"
        if os.environ.get("CI"):
            pytest.fail(f"{reason}, and under CI the browser tests may not be skipped")
        pytest.skip(reason)
    with sync_playwright() as playwright:
        yield (launched := playwright.chromium.launch(executable_path=program, args=FLAGS))
        launched.close()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report offline. The test fails on any request, and on any console error."""
    path, problems = tmp_path / "report.html", []
    page = browser.new_page(offline=True)
    own = (path.as_uri(), "data:", "blob:")
    page.route(lambda url: not url.startswith(own), lambda route: route.abort())
    page.on("request", lambda request: request.url.startswith(own) or problems.append(request.url))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))

    def opened(model, table, width=1100, **options):
        fm.report(model, table, path, **options)
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(path.as_uri())
        expect(page.locator(".plot:not(:has(.trace))")).to_have_count(0)
        return page

    yield opened
    page.close()
    assert problems == []


def figure(page, title):
    return page.locator(".map", has=page.get_by_role("heading", name=title, exact=True))


def listing(page, title):
    return page.get_by_role("region", name=title, exact=True, include_hidden=True)


def boxes_of(elements):
    return elements.evaluate_all("all => all.map(one => one.getBoundingClientRect().toJSON())")


def saved(page, element):
    """The name and the pixels of a saved picture."""
    with page.expect_download() as download:
        element.get_by_role("button", name="Save picture").click()
    with Image.open(download.value.path()) as image:
        return download.value.suggested_filename, np.array(image.convert("RGB"), int)


def places(element):
    """Those of the marks, on a map that has no arrows."""
    return np.transpose(drawn(element, "[plot.data[0].x, plot.data[0].y]"))


def assert_shows(element, expected):
    expect(element.locator(".point")).to_have_count(len(expected))
    found = np.sort(places(element), axis=0)
    np.testing.assert_allclose(found, np.sort(expected, axis=0), atol=1e-5)


@pytest.fixture(scope="module")
def demo():
    table = fm.datasets.anes96()
    active = ["self_placement", "clinton_placement", "dole_placement", "party", "education"]
    return fm.MCA(active=active, supplementary=["vote", "age"]).fit(table), table


def outings(questions):
    """A survey whose questions and answers are long."""
    random = np.random.default_rng(1)
    end = "eu l'occasion de le faire au cours de ma vie"
    answers = [f"Non, je n'ai jamais {end}", f"Oui, j'ai déjà {end}", "Souvent", "Sans avis"]
    scores = random.normal(size=(600, 3)) @ random.normal(size=(3, questions))
    codes = np.digitize(scores + random.normal(size=scores.shape), [-1, 0, 1])
    table = pd.DataFrame(np.array(answers)[codes]).add_prefix("q")
    labels = {name: f"Au cours de votre vie, êtes-vous allé : sortie {name[1:]}" for name in table}
    return fm.MCA(codebook=fm.Codebook(labels=labels)).fit(table), table


def drawn(element, expression):
    return element.locator(".plot").evaluate(f"plot => {expression}")


def hover_text(page, element, number):
    page.mouse.move(0, 0)
    expect(element.locator(".hovertext")).to_have_count(0)
    element.locator(".point").nth(number).hover(force=True)
    return element.locator(".hovertext").text_content()


def test_every_method_at_phone_width(method, show):
    table = method.gappy()
    model = method.fit(table)
    page = show(model, table, width=375, clusters=fm.HCPC(model).fit(table))
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert len(places(figure(page, "Rows"))) == 200


def test_the_search_finds_by_wording_and_by_name(show):
    labels = {"q0": "Allez-vous au théâtre, le soir ou le week-end, au moins une fois par mois ?"}
    page = show(fm.MCA(codebook=fm.Codebook(labels=labels)).fit(survey()), survey())
    lines = listing(page, "Active categories").locator("tbody tr:visible")
    for words, levels in {"THEATRE": 2, "mois fois": 2, "q0": 2, "q2": 4, "": 14}.items():
        page.get_by_role("searchbox").fill(words)
        expect(lines).to_have_count(levels)
        expect(figure(page, "Categories").locator(".point")).to_have_count(levels)


def test_supplementary_rows_stay_hollow_in_a_painted_cloud(show):
    table = measurements(3200)
    page = show(fm.PCA(supplementary_rows=range(7)).fit(table), table)
    rows = figure(page, "Rows")
    expect(rows.locator(".imagelayer image")).to_have_count(1)
    rows.locator(".plot").scroll_into_view_if_needed()
    pixels = np.array(Image.open(BytesIO(page.screenshot())).convert("L"))
    for box in boxes_of(rows.locator(".point"))[-7:]:
        x, y = int(box["x"] + box["width"] / 2), int(box["y"] + box["height"] / 2)
        assert pixels[y, x] > 240
        for ray in pixels[y, x : x + 6], pixels[y, x - 5 : x], pixels[y : y + 6, x]:
            assert ray.min() < 200


def test_explanatory_columns_stand_out(show):
    kind = KINDS["CA both"]
    triplot = figure(show(kind.model, kind.data), "Rows and columns")
    expect(triplot.locator(".status")).to_contain_text("outline are explanatory")
    arrow, marks = drawn(triplot, "plot.data.slice(0, 2)")
    outlined = [
        text
        for text, width in zip(marks["hovertext"], marks["marker"]["line"]["width"], strict=True)
        if width
    ]
    assert sorted(text.split("<br>")[0] for text in outlined) == ["A", "B", "C", "D", "dose"]
    x, y = kind.correlations(kind.table[["dose"]], kind.fitted)[0, :2]
    assert arrow["y"][1] / arrow["x"][1] == pytest.approx(y / x, 1e-5)


def test_controls(show):
    table = fm.datasets.anes96()
    model = fm.MCA(active=["self_placement", "party", "education"], supplementary=["vote"])
    page = show(model.fit(table), table)
    categories, rows = figure(page, "Categories"), figure(page, "Rows")
    categories.get_by_label("Points").select_option("All")
    categories.get_by_label(re.compile("^Up")).select_option("Axis 3")
    expect(categories.locator(".ytitle")).to_contain_text("Axis 3")
    clouds = model.categories_, model.supplementary_categories_
    expected = np.concatenate([cloud.coordinates["dim3"] for cloud in clouds])
    np.testing.assert_allclose(sorted(drawn(categories, "plot.data[0].y")), sorted(expected), 1e-5)
    categories.get_by_label("Across").select_option("Axis 3")
    expect(categories.locator(".ytitle")).to_contain_text("Axis 1")
    categories.get_by_label("Labels").uncheck()
    expect(categories.locator(".textpoint")).to_have_count(0)

    rows.get_by_label("Colour").select_option("cos² on the plane")
    expect(rows.locator(".key")).to_contain_text("0.2 to 0.4")
    rows.get_by_label("Colour").select_option("vote")
    rows.get_by_role("checkbox", name="Clinton").click()
    expect(rows.locator(".point")).to_have_count(voters := int((table["vote"] == "Dole").sum()))
    rows.locator("[data-title='Zoom in']").click()
    expect(rows.locator(".point")).not_to_have_count(voters)
    zoom = drawn(rows, "plot.layout.yaxis.range")
    page.set_viewport_size({"width": 900, "height": 900})
    expect(rows.locator(".main-svg").first).to_have_attribute("width", "868")
    np.testing.assert_allclose(drawn(rows, "plot.layout.yaxis.range"), zoom, atol=0.15)
    rows.get_by_role("button", name="Reset view").click()
    expect(rows.locator(".point")).to_have_count(944)
    assert np.ptp(drawn(rows, "plot.layout.yaxis.range")) > 1.6 * np.ptp(zoom)


def test_a_table_sorts_by_its_values_and_keeps_its_names_in_view(show):
    model, table = outings(80)
    categories = listing(show(model, table, n_axes=5), "Active categories")
    shares = model.categories_.contributions["dim1"]
    titles = "all => all.map(one => one.title)"
    for ascending in False, True:
        categories.get_by_role("button", name="Axis 1").nth(1).click()
        lines = categories.locator("tbody tr").evaluate_all(titles)
        found = [re.search(r"\[(q\d+): (.*)]", line).groups() for line in lines]
        assert found == shares.sort_values(ascending=ascending).index.tolist()
    names = categories.locator("tbody tr").first.locator("th")
    before = [box["left"] for box in boxes_of(names)]
    assert categories.evaluate("own => (own.scrollLeft = 5000, own.scrollLeft)") > 300
    assert [box["left"] for box in boxes_of(names)] == pytest.approx(before, abs=1)


def inside(points, box, spare=0):
    x, y = points.T
    across = (box["left"] + spare < x) & (x < box["right"] - spare)
    return across & (box["top"] + spare < y) & (y < box["bottom"] - spare)


@pytest.mark.parametrize("axes", [(1, 2), (1, 3)])
def test_each_label_is_with_its_point(axes, demo, show):
    categories = figure(show(*demo, axes=axes, select="all"), "Categories")
    labels, marks = (boxes_of(categories.locator(own)) for own in (".textpoint text", ".point"))
    (frame,) = boxes_of(categories.locator(".nsewdrag"))
    assert len(labels) == len(marks) == 37
    for low, high in [("left", "right"), ("top", "bottom")]:
        assert all(frame[low] - 2 < box[low] and box[high] < frame[high] + 2 for box in labels)
    for a, b in [*combinations(labels, 2), *product(labels, marks)]:
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        assert min(across, min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])) < 2
    trace = """all => all.map(path => Array.from({length: 101}, (_, k) => {
        const {x, y} = path.getPointAtLength(path.getTotalLength() * k / 100)
            .matrixTransform(path.getScreenCTM());
        return [x, y];
    }))"""
    leaders = np.array(categories.locator(".js-line").evaluate_all(trace))
    assert len(leaders)
    for leader in leaders:
        assert not any(inside(leader, box, 2).any() for box in labels)
        assert sum(inside(leader[-1:], box, -3)[0] for box in labels) >= 1
        others = [box for box in marks if not inside(leader[:1], box, -5)[0]]
        assert not any(inside(leader, box, 1).any() for box in others)


def test_a_crowded_map_names_its_main_points_and_a_click_isolates_a_question(show):
    model, table = outings(80)
    categories = figure(show(model, table), "Categories")
    cloud, count = model.categories_, categories.locator(".point").count()
    plane = cloud.coordinates[["dim1", "dim2"]]
    assert categories.locator(".textpoint").count() == count >= 20
    assert_shows(
        categories, plane.loc[(plane**2).sum(axis=1).mul(cloud.counts).nlargest(count).index]
    )
    expect(categories.locator(".status")).to_contain_text(f"{count} most contributing of 320")
    categories.get_by_role("button", name=re.compile(r"\b37$")).click()
    assert_shows(categories, plane.loc["q37"])
    labels = " ".join(categories.locator(".textpoint").all_text_contents())
    assert "Non, je n'ai jamais" in labels
    assert "Oui, j'ai déjà" in labels
    categories.get_by_role("button", name="Reset view").click()
    expect(categories.locator(".point")).to_have_count(count)


def test_the_selection_follows_the_plane(demo, show):
    model, table = demo
    cloud, others = model.categories_, model.supplementary_categories_.coordinates
    categories = figure(show(model, table, axes=(3, 2), select="contributing"), "Categories")
    for across in 3, 4:
        categories.get_by_label("Across").select_option(f"Axis {across}")
        plane = [f"dim{across}", "dim2"]
        above = (cloud.contributions[plane] > 1 / 35).any(axis=1)
        assert_shows(categories, pd.concat([cloud.coordinates[above], others])[plane])
    page = show(model, table, select=["party", ("education", "PhD")])
    chosen = cloud.coordinates.query("variable == 'party' or level == 'PhD'")
    assert_shows(figure(page, "Categories"), chosen.iloc[:, :2])
    expect(figure(show(model, table, select=7), "Categories").locator(".point")).to_have_count(9)


def test_twelve_clusters_have_their_names_colours_ellipses_and_tree(show):
    table = measurements().assign(w=weights())
    model = fm.PCA(weights="w").fit(table)
    clusters = fm.HCPC(model, 12).fit(table).named({2: "The <b>few</b>"})
    page = show(model, table, clusters=clusters, axes=(1, 3))
    rows, tree = figure(page, "Rows"), page.locator(".dendrogram")
    expect(rows.locator(".key button").nth(1)).to_have_text("The <b>few</b>")
    expect(tree.locator(".key")).to_contain_text("2: The <b>few</b>")
    colours = drawn(rows, "plot.data.filter(own => own.name == 'ellipse').map(e => e.line.color)")
    assert set(colours) == set(drawn(rows, "plot.data[0].marker.color"))
    assert set(colours) < set(drawn(tree, "plot.data.map(own => own.line.color)"))
    pairs = combinations(np.array([*map(ImageColor.getrgb, colours)]), 2)
    assert min(np.linalg.norm(a - b) for a, b in pairs) > 45
    heights = drawn(tree, "plot.data.slice(0, -1).flatMap(own => own.y).filter(Boolean)")
    np.testing.assert_allclose(np.unique(heights)[::-1], clusters.heights_[:59])

    points = model.transform(table).to_numpy()[:, [0, 2]]
    rims = drawn(rows, "plot.data.filter(own => own.name == 'ellipse').map(e => [e.x, e.y])")
    assert len(rims) == 12
    for number, rim in enumerate(rims, 1):
        own, masses = points[clusters.labels_ == number], table["w"][clusters.labels_ == number]
        offsets = np.array(rim, float).T[:-1] - np.average(own, 0, masses)
        inverse = np.linalg.inv(np.cov(own.T, aweights=masses, ddof=0))
        np.testing.assert_allclose((offsets @ inverse * offsets).sum(axis=1), 4, rtol=1e-3)


def test_printing_gives_the_whole_report(show):
    model, table = outings(20)
    clusters = fm.HCPC(model, 12).fit(table)
    page = show(model, table, clusters=clusters, n_axes=5, title='Les "sorties"', select="all")
    folded = page.locator("details:not([open])").count()
    titles = page.locator(".title").all_text_contents()
    sheets = PdfReader(BytesIO(page.pdf(format="A4"))).pages
    texts = [" ".join(normalize("NFKC", own.extract_text()).split()) for own in sheets]
    whole = " ".join(texts)
    for number, text in enumerate(texts, 1):
        assert f"{number} / {len(texts)}" in text
        assert 'Les "sorties"' in text
    assert all(normalize("NFKC", title) in whole for title in titles)
    (drawing,) = (text for text in texts if "Maps Categories" in text)
    assert all(re.search(rf"sortie {number}(?![\d:])", drawing) for number in range(20))

    def part(title):
        return [text for text in texts if title in text]

    # A cell that is cut off, or a heading that is not repeated, would be missing from its pages.
    last = [text for text in part("Active categories, part") if "cos2" in text]
    assert len(last) > 1
    assert all("Variable Category Axis 1" in text for text in last)
    for values in model.categories_.cos2.to_numpy():
        assert " ".join(f"{value:.2f}" for value in values) in " ".join(last)
    shares = "Percentage of each cluster in each category, part"
    for number, heading in (1, "Cluster 5"), (2, "Cluster 12"):
        assert {heading in text for text in part(f"{shares} {number}")} == {True}

    assert page.locator("details:not([open])").count() == folded > 0
    expect(page.locator(".part")).to_have_count(0)
    expect(figure(page, "Rows").locator(".main-svg").first).to_have_attribute("width", "960")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 680, "height": 900})  # A4 less its margins
    assert max(box["right"] for box in boxes_of(page.locator("table, .main-svg"))) <= 680


def test_a_painted_cloud_is_printed(show):
    table = measurements(4000)
    sheets = PdfReader(BytesIO(show(fm.PCA().fit(table), table).pdf(format="A4"))).pages
    (cloud,) = (own.image for sheet in sheets for own in sheet.images if own.image.height > 500)
    assert 0.01 < np.mean(np.array(cloud.getchannel("A")) > 0) < 0.5


def test_a_saved_picture_stands_alone(demo, show):
    page = show(*demo, title="Élection de 1996", axes=(1, 3), select="all")
    page.evaluate("""() => {
        const brush = CanvasRenderingContext2D.prototype, write = brush.fillText;
        window.written = [];
        brush.fillText = function (...given) { written.push(given[0]); write.apply(this, given); };
    }""")
    categories = figure(page, "Categories")
    name, pixels = saved(page, categories)
    assert name == "élection-de-1996-categories-on-axes-1-and-3.png"
    keys = categories.locator(".key button").all_text_contents()
    caption = categories.locator(".status").text_content()
    expected = ["Élection de 1996", "Categories, on axes 1 and 3", *keys, caption]
    assert " ".join(page.evaluate("written")) == " ".join(expected)

    ink = pixels.min(axis=2) < 200
    frame = np.flatnonzero((pixels.min(axis=2) < 230).mean(axis=1) > 0.85)
    assert pixels.shape[1] == 3 * 960
    assert ink[: frame[0] - 10].sum() > 5000  # the titles
    assert not ink[[0, -1]].any()
    assert not ink[:, [0, -1]].any()
    colours = set(drawn(categories, "plot.data[0].marker.color"))
    assert len(colours) == len(keys) == 6
    for colour, band in product(colours, np.split(pixels, [frame[-1]])):
        assert (band == ImageColor.getrgb(colour)).all(axis=2).sum() > 100  # on the map, and under


def test_styles(demo, show):
    model, table = demo
    page = show(model, table, style="grey", clusters=fm.HCPC(model, 4).fit(table))
    for element in page.locator("figure").all():
        assert np.ptp(saved(page, element)[1], axis=2).max() <= 1
    assert len(set(drawn(figure(page, "Rows"), "plot.data[0].marker.symbol"))) == 4
    label = figure(page, "Categories").locator(".textpoint text").first
    expect(label).to_have_css("font-size", "14px")
    show(model, table, style="slide")
    expect(label).to_have_css("font-size", "20px")


def test_users_text_stays_text(show):
    name, title = "<b>%{y}$z$</script>", " ".join(MARKUP)
    table = survey()[["q0"]].assign(**{name: np.random.default_rng(0).choice(MARKUP, 200)})
    model = fm.MCA().fit(table)
    page = show(model, table, title=title, clusters=fm.HCPC(model).fit(table))
    assert page.title() == page.locator("h1").text_content() == title
    assert page.locator("b, img").count() == 0
    assert {name, *MARKUP} <= set(page.locator("tbody th").all_text_contents())
    categories, rows = figure(page, "Categories"), figure(page, "Rows")
    labels = "".join(categories.locator(".textpoint").all_text_contents())
    hovers = [hover_text(page, categories, i) for i in range(len(model.categories_))]
    rows.get_by_label("Colour").select_option(name)
    for level in MARKUP:
        assert level in labels
        assert any(level in text and name in text for text in hovers)
        expect(rows.locator(".key")).to_contain_text(level)


def test_one_axis(show):
    table = survey().join(measurements())
    model = fm.FAMD(1).fit(table)
    page = show(model, table, clusters=fm.HCPC(model).fit(table))
    expect(page.get_by_label("Across")).to_have_count(0)
    expect(figure(page, "Categories").locator(".point")).to_have_count(len(model.categories_))


def test_a_large_cloud_is_painted_until_it_is_zoomed(show):
    table = measurements(4000)
    rows = figure(show(fm.PCA().fit(table), table), "Rows")
    expect(rows.locator(".imagelayer image")).to_have_count(1)
    for _ in range(3):
        rows.locator("[data-title='Zoom in']").click()
    expect(rows.locator(".imagelayer image")).to_have_count(0)
    assert 0 < rows.locator(".point").count() <= 3000
