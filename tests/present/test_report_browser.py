"""The report in headless Chromium, found through the variable CHROMIUM or on PATH."""

import os
import shutil
from itertools import combinations

import numpy as np
import pytest
from kinds import KINDS
from playwright.sync_api import expect, sync_playwright
from support import measurements, survey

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
        expect(page.locator(".plot:not(:has(.point))")).to_have_count(0)
        return page

    yield opened
    page.close()
    assert problems == []


def figure(page, title):
    return page.locator(".map", has=page.get_by_role("heading", name=title, exact=True))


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
    expect(figure(page, "Rows").locator(".point")).to_have_count(200)


def test_the_search_finds_by_wording_and_by_name(show):
    labels = {"q0": "Allez-vous au théâtre, le soir ou le week-end, au moins une fois par mois ?"}
    page = show(fm.MCA(codebook=fm.Codebook(labels=labels)).fit(survey()), survey())
    lines = page.locator("#tables .listing").first.locator("tbody tr:visible")
    for words, levels in {"THEATRE": 2, "mois fois": 2, "q0": 2, "q2": 4, "": 14}.items():
        page.get_by_role("searchbox").fill(words)
        expect(lines).to_have_count(levels)
        expect(figure(page, "Categories").locator(".point")).to_have_count(levels)


def test_supplementary_rows_stay_hollow_in_a_painted_cloud(show):
    table = measurements(3200)
    page = show(fm.PCA(supplementary_rows=range(7)).fit(table), table)
    assert drawn(figure(page, "Rows"), "plot.data.at(-1).marker.symbol") == ["circle-open"] * 7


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
    categories.get_by_label("Up").select_option("Axis 3")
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
    rows.get_by_role("button", name="Clinton").click()
    expect(rows.locator(".point")).to_have_count(voters := int((table["vote"] == "Dole").sum()))
    rows.locator("[data-title='Zoom in']").click()
    expect(rows.locator(".point")).not_to_have_count(voters)
    rows.get_by_role("button", name="Reset view").click()
    expect(rows.locator(".point")).to_have_count(voters)

    listing = page.locator("#tables table").first
    for descending in (True, False):
        listing.get_by_role("button", name="Axis 1 coord.").click()
        values = [float(text) for text in listing.locator("td:nth-child(4)").all_text_contents()]
        assert values == sorted(model.categories_.coordinates["dim1"].round(3), reverse=descending)


def test_labels_neither_overlap_nor_leave_the_frame(show):
    table = fm.datasets.anes96()
    categories = figure(show(fm.MCA().fit(table), table), "Categories")
    measure = "all => all.map(one => one.getBoundingClientRect().toJSON())"
    boxes = categories.locator(".textpoint text").evaluate_all(measure)
    (frame,) = categories.locator(".nsewdrag").evaluate_all(measure)
    total = categories.locator(".point").count()
    assert len(boxes) >= total / 2
    expect(categories.locator(".status")).to_contain_text(f"room: {total - len(boxes)}.")
    for low, high in [("left", "right"), ("top", "bottom")]:
        assert all(frame[low] - 2 < box[low] and box[high] < frame[high] + 2 for box in boxes)
    for a, b in combinations(boxes, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        assert min(across, min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])) < 2


def test_users_text_stays_text(show):
    name, title = "<b>%{y}$z$</script>", " ".join(MARKUP)
    table = survey()[["q0"]].assign(**{name: np.random.default_rng(0).choice(MARKUP, 200)})
    model = fm.MCA().fit(table)
    page = show(model, table, title=title, clusters=fm.HCPC(model).fit(table))
    assert page.title() == page.locator("h1").text_content() == title
    assert page.locator("b, img").count() == 0
    assert {name, *MARKUP} <= set(page.locator("#tables tbody th").all_text_contents())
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
