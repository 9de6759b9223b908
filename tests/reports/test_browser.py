import json
import re
import shutil
import zipfile

import pytest
from playwright.sync_api import expect, sync_playwright

from pipegrade.intake.student import Student
from pipegrade.judge import grade
from pipegrade.lab import bundled_course
from pipegrade.reports.update import write_reports
from pipegrade.results import Finding, Histogram, Note
from tests.reports.helpers import code, enter, make_class, result, scoreless, store

pytestmark = pytest.mark.browser

MARKUP = (
    '"></title></pre></script><script>window.ran = 1</script><img src="x.png" class="theirs">'
    '`<b class="theirs">` ![a](x.png) [a](x.html) ' + "w" * 200
)
PHONE = {"width": 360, "height": 740}
WRONG_ORDER = (
    "fare_steps = make_pipeline(SimpleImputer(), StandardScaler(), FunctionTransformer(np.log1p))"
)
PAGES = ["report.html", "answers.html", "students/x/feedback.html", "copying.html"]


@pytest.fixture(scope="module")
def browser():
    # The shell has Chromium's engine without its windows, each of which takes a second to open.
    names = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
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
    """A class with a student who has markup in every text."""
    out = tmp_path_factory.mktemp("markup")
    finding = Finding(
        **dict.fromkeys(["title", "message", "hint", "variable", "excerpt"], MARKUP),
        code="error",
        cell=3,
        line=1,
        plot=Histogram(title=MARKUP, edges=[0, 1], counts=[1], mark=0, mark_label=MARKUP),
    )
    notes = [Note(message=MARKUP, excerpt=MARKUP)]
    answer = MARKUP + r" $\text{<img class=theirs>}$"
    verdict = result("x", 0, answer, finding, file=MARKUP, notes=notes, environment=MARKUP)
    student = Student(id="x", name=MARKUP, email=MARKUP, notes=[MARKUP], review=[MARKUP])
    others = [result("copy", answer=answer), result("other")]
    make_class(out, [verdict, *others], [student, Student(id="copy"), Student(id="other")])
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
    assert sections == ["attention", "distribution", "lessons", "copying", "students"]
    assert "It is a PDF" in page.inner_text("#attention")
    assert "67% (2)" in page.inner_text("#lessons")
    assert "A column keeps its long tail" in page.inner_text("#lessons")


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


@pytest.mark.parametrize("by_the_link", [False, True])
def test_the_search_and_the_order_outlast_back(page, out, by_the_link):
    page.goto((out / "report.html").as_uri())
    page.dblclick("th >> text=q1")
    page.fill("#search", "skew")
    assert listed(page) == ["s #3%", "Student Á s10"]
    if by_the_link:
        page.click("nav >> text=Students")
    page.click("tr:has-text('s #3%') >> text=notebook")
    assert "Your notebook" in page.inner_text(":target")
    page.go_back()
    assert page.input_value("#search") == "skew"
    assert listed(page) == ["s #3%", "Student Á s10"]
    assert page.inner_text("th[aria-sort=descending]") == "q1"


def test_on_a_phone_a_name_leads_to_its_feedback(page, out):
    page.set_viewport_size(PHONE)
    page.goto((out / "report.html").as_uri() + "#students")
    name = page.locator("tbody a", has_text="Student Á")
    expect(name).to_be_in_viewport(ratio=1)
    name.click()
    assert page.title().startswith("Feedback for Student Á")


def test_on_a_phone_all_who_need_a_person_and_whole_titles_are_shown(page, tmp_path):
    results = [scoreless(f"u{number}") for number in range(13)] + [result("a", q1=0)]
    write_reports(make_class(tmp_path, results))
    page.set_viewport_size(PHONE)
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("#attention .case").count() == 13
    is_cut = "each => each.scrollHeight > each.clientHeight || each.scrollWidth > each.clientWidth"
    assert not page.locator("#attention .cases").evaluate(is_cut)
    assert not page.locator(".lesson > span").first.evaluate(is_cut)
    assert page.locator(".lesson > span").first.bounding_box()["width"] > PHONE["width"] / 2


def test_on_a_phone_a_finding_in_the_zip_leads_to_its_line_and_back(page, tmp_path):
    leak = 'table["Age"] = table["Age"].fillna(table["Age"].median())  # ' + "long " * 30
    place = {"kind": "all-rows-statistic", "cell": 2, "line": 41, "excerpt": leak}
    finding = Finding(code="leakage", title="Age is filled from all rows", message="", **place)
    verdict = result("a", q1=0, answer=r"It is $\frac{x - \mu}{\sigma}$.", finding=finding)
    filler = "\n".join(f"x = {number}" for number in range(40))
    cells = [code(filler), code(f"{filler}\n{leak}\n{filler}")]
    store(make_class(tmp_path, [verdict]), verdict, cells)
    write_reports(tmp_path)
    with zipfile.ZipFile(tmp_path / "feedback.zip") as archive:
        alone = tmp_path / "downloaded.html"
        alone.write_bytes(archive.read("a/feedback.html"))

    page.set_viewport_size(PHONE)
    page.goto(alone.as_uri())
    above, below = (part.bounding_box() for part in page.locator("mfrac > *").all())
    assert above["y"] + above["height"] <= below["y"]
    line, title = page.locator(".marked"), page.locator(".finding h3")
    expect(line).not_to_be_in_viewport()
    page.click("text=See cell 2, line 41")
    expect(line).to_be_in_viewport(ratio=1)
    expect(title).not_to_be_in_viewport()
    assert (line.inner_text(), line.get_attribute("data-line")) == (leak, "41")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.click("text=↑ Finding 1")
    expect(title).to_be_in_viewport(ratio=1)
    expect(line).not_to_be_in_viewport()


def with_a_wrong_order():
    """Step 7 scales Fare before the log, and the later steps use its `fare_steps`."""
    notebook = json.loads((bundled_course() / "solutions/titanic/titanic.ipynb").read_bytes())
    for cell in notebook["cells"]:
        tags = set(cell["metadata"].get("tags", []))
        if tags & {"q7", "q8", "q9"}:
            line = WRONG_ORDER if "q7" in tags else ""
            cell["source"] = re.sub(r"(?m)^fare_steps = .*", line, "".join(cell["source"]))
    return json.dumps(notebook).encode()


@pytest.mark.slow
def test_on_a_phone_the_one_finding_of_a_wrong_order_leads_to_fare_steps(page, lab, tmp_path):
    graded = grade(lab, "a", {"titanic.ipynb": with_a_wrong_order()})
    make_class(tmp_path, [graded.result], lab=lab.manifest)
    store(tmp_path, graded.result, graded.notebook["cells"])
    write_reports(tmp_path)
    page.set_viewport_size(PHONE)
    page.goto((tmp_path / "students/a/feedback.html").as_uri())

    finding, line = page.locator(".finding"), page.locator(".marked")
    assert (finding.count(), line.count()) == (1, 1)
    assert re.search("in “Step 7.* in “Step 8", finding.locator(".costs").inner_text())
    page.click("#question-q8 .causes a")
    expect(finding.locator("h3")).to_be_in_viewport(ratio=1)
    expect(line).not_to_be_in_viewport()
    finding.locator(".place").click()
    expect(line).to_be_in_viewport(ratio=1)
    assert line.inner_text() == WRONG_ORDER
    page.click("text=↑ Finding 1")
    expect(finding.locator("h3")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


@pytest.mark.parametrize("name", PAGES)
def test_student_text_is_inert_and_fits_a_phone(page, marked_up, name):
    address, requests, complaints = (marked_up / name).as_uri(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.set_viewport_size(PHONE)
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
