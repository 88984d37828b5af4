"""The report on a desktop, on a phone and on paper."""

import io
import re
import unicodedata

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

import cogmaze

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}
A4_LESS_MARGINS = {"width": 688, "height": 1000}
UNFOLD = "document.querySelectorAll('details').forEach(each => each.open = true)"
OVERFLOWING = """() => [...document.querySelectorAll("body *")].filter(each =>
    each.getBoundingClientRect().right > innerWidth + 0.5
    || (each.clientWidth && each.scrollWidth > each.clientWidth + 1)
    || (getComputedStyle(each).overflowY != "visible" && each.scrollHeight > each.clientHeight + 1)
).map(each => each.outerHTML.slice(0, 80))"""

# Each word in a table whose letters lie on more than one line.
BROKEN_WORDS = """() => {
    const broken = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const node = walker.currentNode;
        if (!node.parentElement.closest("td, th")) continue;
        for (const word of node.data.matchAll(/[A-Za-z]+/g)) {
            const range = new Range();
            range.setStart(node, word.index);
            range.setEnd(node, word.index + word[0].length);
            if (range.getClientRects().length > 1) broken.push(word[0]);
        }
    }
    return broken;
}"""


EACH_SUBJECT_FITTED = ["pair", "groups", "plus_maze"]


@pytest.fixture(params=[*EACH_SUBJECT_FITTED, "water_maze"])
def folder(request):
    return request.getfixturevalue(request.param)


def visit(browser, folder, viewport=DESKTOP, anchor=""):
    page = browser.new_page(viewport=viewport)
    page.goto((folder / "report.html").as_uri() + anchor)
    return page


def squeezed(text):
    return re.sub(r"\s", "", unicodedata.normalize("NFKC", text))


def test_every_column_and_subject_is_printed(browser, folder):
    page = visit(browser, folder)
    pages = PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    printed = squeezed("".join(each.extract_text() for each in pages))
    cells = set(page.locator("th, td").all_text_contents())
    assert len(cells) > 200
    assert [cell for cell in cells if squeezed(cell) not in printed] == []
    subjects = cogmaze.load_results(folder).subjects
    assert printed.count("Theothermodels") == len(subjects)
    assert all(f"Theevidencefor{name}" in printed for name in subjects)

    # Text that is cut off at the margin may still be in a PDF.
    page.set_viewport_size(A4_LESS_MARGINS)
    page.emulate_media(media="print")
    page.evaluate(UNFOLD)
    assert page.evaluate(OVERFLOWING) == []


def test_nothing_overflows_or_shrinks_on_a_phone(browser, folder):
    page = visit(browser, folder, PHONE)
    page.evaluate(UNFOLD)
    assert page.evaluate(OVERFLOWING) == []
    scales = page.evaluate("[...document.images].map(i => i.clientWidth / i.getAttribute('width'))")
    assert min(scales) == 1
    figures = "".join(path.read_text("utf-8") for path in folder.glob("figures/*.svg"))
    points = map(float, re.findall(r"font(?:-size)?: (?:\d+ )?([\d.]+)px", figures))
    assert min(points) > 7.4


@pytest.mark.parametrize("folder", EACH_SUBJECT_FITTED, indirect=True)
def test_a_link_to_a_subject_opens_its_section(browser, folder):
    name = cogmaze.load_results(folder).subjects[1]
    page = visit(browser, folder)
    # Among many, a subject's whole section is folded. Among few, only its evidence is.
    within = "#subject-2 " + ("h4" if len(page.locator("article").all()) == 2 else "h3")
    assert not page.locator(within).first.is_visible()
    page.get_by_role("link", name=name, exact=True).click()
    assert page.locator(within).first.is_visible()
    assert 0 <= page.locator("#subject-2 h3").bounding_box()["y"] < 100
    assert visit(browser, folder, anchor="#subject-2").locator(within).first.is_visible()


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_back_after_a_jump_to_a_subject_returns_to_its_row(browser, groups, viewport):
    page = visit(browser, groups, viewport)
    link = page.locator(".sortable").get_by_role("link", name="drug-sim4")
    link.scroll_into_view_if_needed()
    in_the_table = link.bounding_box()["y"]
    heading = page.locator("article h3", has_text="drug-sim4")
    # The second time, the subject's section is open already.
    for _ in range(2):
        link.click()
        expect(heading).to_be_in_viewport()
        expect(link).not_to_be_in_viewport()
        page.go_back()
        expect(link).to_be_in_viewport()
        assert link.bounding_box()["y"] == pytest.approx(in_the_table, abs=2)
    page.go_forward()
    expect(heading).to_be_in_viewport()


def test_sorting_from_the_middle_of_the_table_shows_its_first_rows(browser, groups):
    page = visit(browser, groups, {"width": 1280, "height": 300})
    rows = page.locator(".sortable tbody tr")
    rows.nth(6).evaluate("row => row.scrollIntoView()")
    expect(rows.first).not_to_be_in_viewport()
    heading = page.get_by_role("button", name="Subject").bounding_box()
    page.mouse.click(heading["x"] + 5, heading["y"] + 5)
    expect(rows.first).to_be_in_viewport(ratio=1)
    head = page.locator(".sortable thead").bounding_box()
    assert rows.first.bounding_box()["y"] >= head["y"] + head["height"] - 1


def test_the_table_has_the_task_s_question(browser, plus_maze):
    cells = visit(browser, plus_maze).locator('.sortable td[data-label="Place or response?"]')
    answers = cogmaze.load_results(plus_maze).findings["answer"]
    assert cells.all_inner_texts() == list(answers.replace("", "not clear"))
    assert cells.first.inner_text() == "place"


@pytest.mark.parametrize(
    ("media", "viewport"), [("screen", DESKTOP), ("screen", PHONE), ("print", A4_LESS_MARGINS)]
)
def test_no_word_in_a_table_is_broken(browser, folder, media, viewport):
    page = visit(browser, folder, viewport)
    page.emulate_media(media=media)
    page.evaluate(UNFOLD)
    assert page.evaluate(BROKEN_WORDS) == []
    assert page.evaluate(OVERFLOWING) == []


def test_a_short_table_is_printed_on_one_page(browser, groups):
    page = visit(browser, groups)
    count = page.evaluate("""() => [...document.querySelectorAll("table:not(.sortable)")]
        .filter(table => table.rows.length <= 12)
        .map((table, i) => {
            table.rows[1].cells[0].append(` TOP${i}X`);
            table.rows[table.rows.length - 1].cells[0].append(` END${i}X`);
        }).length""")
    assert count > 30
    for sheet in PdfReader(io.BytesIO(page.pdf(format="A4"))).pages:
        text = squeezed(sheet.extract_text())
        assert re.findall(r"TOP(\d+)X", text) == re.findall(r"END(\d+)X", text)


@pytest.mark.parametrize("folder", EACH_SUBJECT_FITTED, indirect=True)
def test_each_figure_has_words_and_can_be_saved(browser, folder):
    page = visit(browser, folder)
    said = page.evaluate("""[...document.images].map(each =>
        [each.alt, each.nextElementSibling.textContent])""")
    assert all(len(alt) > 30 and len(caption) > 25 for alt, caption in said)
    assert any(re.search(r"Animal: [\d.]+ to [\d.]+", alt) for alt, _ in said)
    with page.expect_download() as saving:
        page.get_by_role("link", name="Save").first.click()
    kept = folder / "figures" / saving.value.suggested_filename
    assert saving.value.path().read_text("utf-8") == kept.read_text("utf-8")


def test_the_first_screen_says_what_each_of_two_rats_does(browser, pair):
    page, results = visit(browser, pair), cogmaze.load_results(pair)
    for article, name in zip(page.locator("article").all(), results.subjects, strict=True):
        assert results.describe(name) in article.locator(".predictor").inner_text()
        assert "the foot of the stem" in results.describe(name)
        assert article.locator(".findings").bounding_box()["y"] < DESKTOP["height"]


def test_the_first_screen_says_how_groups_differ_and_the_table_sorts(browser, groups):
    page = visit(browser, groups)
    line = page.locator("#answer li", has_text="Learning rate")
    assert "higher in drug than in control" in line.inner_text()
    assert line.bounding_box()["y"] < DESKTOP["height"]
    for first in ("control", "drug"):
        page.get_by_role("button", name="Group").click()
        assert page.locator(".sortable td[data-label=Group]").first.inner_text() == first
