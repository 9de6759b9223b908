import shutil

import pytest
from playwright.sync_api import sync_playwright

from pipegrade.intake.student import Student
from pipegrade.reports.folder import write_reports
from pipegrade.results import Finding, Histogram, Note
from tests.reports.helpers import enter, make_class, result, scoreless, store

pytestmark = pytest.mark.browser

MARKUP = (
    '"></title></pre></script><script>window.ran = 1</script><img src="x.png" class="theirs">'
    '`<b class="theirs">` ![a](x.png) [a](x.html) ' + "w" * 200
)
PAGES = ["report.html", "answers.html", "students/x/feedback.html", "students/x/notebook.html"]


@pytest.fixture(scope="module")
def browser():
    names = ["chromium", "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    assert program, "Install Chromium, or leave these tests out with -m 'not browser'."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    out = tmp_path_factory.mktemp("class")
    results = [result("s10", q1=1), scoreless("s2"), result("s #3%", q1=2.5), result("s4")]
    students = [Student(id=each.student) for each in results]
    students[0].name, students[3].late = "Student Á", True
    write_reports(make_class(out, results, students))
    enter(out, "s4", "why", mark="2")
    enter(out, "s10", "why", mark="1")
    write_reports(out)
    return out


@pytest.fixture(scope="module")
def marked_up(tmp_path_factory):
    """A class whose one student has markup in every text."""
    out = tmp_path_factory.mktemp("markup")
    finding = Finding(
        **dict.fromkeys(["title", "message", "hint", "variable", "excerpt"], MARKUP),
        code="error",
        plot=Histogram(title=MARKUP, edges=[0, 1], counts=[1], mark=0, mark_label=MARKUP),
    )
    notes = [Note(message=MARKUP, excerpt=MARKUP)]
    verdict = result("x", 0, MARKUP, finding, file=MARKUP, notes=notes)
    student = Student(id="x", name=MARKUP, email=MARKUP, notes=[MARKUP], review=[MARKUP])
    make_class(out, [verdict], [student])
    kinds = ["text/html", "text/plain", "image/png", "image/svg+xml", "application/javascript"]
    outputs = [{"data": dict.fromkeys(kinds, MARKUP)}, {"output_type": "stream", "text": MARKUP}]
    cells = [{"cell_type": kind, "source": MARKUP} for kind in ("markdown", "raw", "code")]
    store(out, verdict, [*cells, {"cell_type": "code", "outputs": outputs}])
    write_reports(out)
    return out


def listed(page):
    return page.locator("tbody tr:visible td:first-child").all_inner_texts()


def test_those_who_need_a_person_come_first(page, out):
    page.goto((out / "report.html").as_uri())
    sections = page.locator("section").evaluate_all("all => all.map(each => each.id)")
    assert sections == ["attention", "distribution", "lessons", "students"]
    assert "It is a PDF" in page.inner_text("#attention")
    assert "67% (2)" in page.inner_text("#lessons")


def test_sorting_is_by_number_with_the_scoreless_last(page, out):
    page.goto((out / "report.html").as_uri())
    page.click("th >> text=Total")
    assert listed(page)[:2] == ["Student Á s10", "s4"]
    page.click("th >> text=Total")
    assert listed(page)[:2] == ["s4", "Student Á s10"]
    page.click("th >> text=q1")
    assert listed(page) == ["Student Á s10", "s #3%", "s4", "s2"]


def test_searching(page, out):
    page.goto((out / "report.html").as_uri())
    for words, found in [("STUDENT a", ["Student Á s10"]), ("late", ["s4"]), ("nobody", [])]:
        page.fill("#search", words)
        assert listed(page) == found
    page.click(".lesson")
    assert listed(page) == ["Student Á s10", "s #3%"]
    assert page.inner_text("#shown") == "2 of 4"


def test_a_large_class_is_sorted_and_searched_beyond_the_rows_shown(page, tmp_path):
    write_reports(make_class(tmp_path, [], [Student(id=f"s{n}") for n in range(450)]))
    page.goto((tmp_path / "report.html").as_uri())
    page.fill("#search", "s449")
    assert listed(page) == ["s449"]
    page.fill("#search", "")
    page.dblclick("th >> text=Student")
    assert listed(page) == [f"s{n}" for n in range(449, 49, -1)]
    page.click("text=Show the other 50")
    assert len(listed(page)) == 450


def test_links_lead_from_the_report_to_the_cell_of_a_finding(page, out):
    page.goto((out / "report.html").as_uri())
    page.click("tr:has-text('s #3%') >> text=notebook")
    page.click("text=Feedback")
    assert "Fare is still skewed (skew, preprocess, cell 2)" in page.inner_text(".finding")
    assert page.locator(".finding svg rect").count() == 3
    page.click("text=cell 2")
    assert "x = 1" in page.inner_text(":target")
    page.goto((out / "report.html").as_uri())
    page.click("tr:has-text('s2') >> text=feedback")
    assert "It is a PDF" in page.inner_text("#score")


@pytest.mark.parametrize("name", PAGES)
def test_student_text_is_inert_and_fits_a_phone(page, marked_up, name):
    address, requests, complaints = (marked_up / name).as_uri(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(address)
    assert "<script>window.ran = 1</script>" in page.inner_text("main")
    assert page.locator(".theirs, img, a[href='x.html']").count() == 0
    assert (requests, complaints) == ([address], [])
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    # Should a script ever get into the page, its policy keeps it from running.
    page.evaluate(
        "document.body.append(Object.assign(document.createElement('script'),"
        " {textContent: 'window.ran = 1'}))"
    )
    assert page.evaluate("window.ran") is None
