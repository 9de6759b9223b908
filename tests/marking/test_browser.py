"""`pipegrade mark` as a TA runs it, in Chromium."""

import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from pipegrade.intake.student import Student
from pipegrade.results import Finding
from tests.batch.helpers import wait_until
from tests.marks.helpers import remember, totals
from tests.reports.helpers import (
    code,
    enter,
    feedback,
    grades,
    make_class,
    read_rows,
    result,
    scoreless,
    store,
)
from tests.reports.test_browser import MARKUP, browser  # noqa: F401

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)


@dataclass
class Server:
    out: Path
    address: str
    process: subprocess.Popen


@contextmanager
def serving(out):
    command = [sys.executable, "-m", "pipegrade", "mark", out, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(out, process.stdout.readline().split()[-1], process)
        finally:
            process.terminate()
            process.communicate()


@pytest.fixture
def server(tmp_path):
    """The answers of b and c are equal. d and e are a late pair, whose work needs a review."""
    out = tmp_path / "results"
    results = [
        result("a", answer="First."),
        result("b", answer="The same."),
        result("c", answer="The  same.\n"),
        result("d", answer="Last.", status="review", reasons=["Two notebooks."]),
        scoreless("u"),
    ]
    make_class(out, results, [Student(id=each, late=each == "d") for each in "abcdu"])
    remember(out, groups="student,group\nd,Owls\ne,Owls\n", late_penalty="10")
    with serving(out) as running:
        yield running


@pytest.fixture
def open_window(browser):  # noqa: F811
    def open_one(server):
        page = context.new_page()
        page.on("pageerror", errors.append)
        page.goto(server.address)
        page.wait_for_selector("#tabs")
        return page

    errors = []
    with browser.new_context() as context:
        yield open_one
    assert not errors


def settle(page):
    page.evaluate("async () => { while (waiting) await queue; }")


def keys(page, *steps):
    """Presses keys and types words, each once the page has answered the one before."""
    for step in steps:
        if step in ("Enter", "Escape", "Control+z"):
            page.keyboard.press(step)
        else:
            page.keyboard.type(step)
        settle(page)


def test_marking_by_keyboard_with_a_rubric(server, open_window):
    page = open_window(server)
    expect(page.locator("#prompt")).to_contain_text("Why scale?")
    keys(page, "r", "1", "Enter", "Half of it.", "Enter", "c", "Read on.", "Enter")
    expect(page.locator(".answer h2")).to_contain_text("2 equal answers")
    keys(page, "1", "Enter", "h")
    expect(page.locator(".answer h2")).to_contain_text("Submission 4")
    keys(page, "m", "7", "Enter")
    expect(page.locator("#message")).to_contain_text("not a number from 0 to 2")
    page.fill("#mark", "1,5")
    keys(page, "Enter", "Escape")
    expect(page.locator("#tab-q-why")).to_contain_text("4 of 4")

    page.fill("#r1-points", "0.5")
    page.fill("#r1-comment", "A quarter of it.")
    keys(page, "Enter")
    # The totals and the feedback follow while the page is open.
    wait_until(lambda: (server.out / "students/c/feedback.html").exists())
    wait_until(lambda: "A quarter of it." in feedback(server.out, "c"))
    marked = {student: row["total"] for student, row in grades(server.out).items()}
    assert marked == {"a": "8.5", "b": "8.5", "c": "8.5", "d": "8.55", "e": "8.55", "u": ""}
    assert "Read on." in feedback(server.out, "a")


def test_settling_reviews_beside_the_notebook(server, open_window):
    page = open_window(server)
    page.click("#tab-review")
    expect(page.locator("#reasons")).to_contain_text("Two notebooks.")
    expect(page.locator(".answer")).to_contain_text("x = 2")
    keys(page, "a", "w")
    expect(page.locator("#reasons")).to_contain_text("The penalty is waived.")
    page.fill("#group-why", "2")
    page.click("#member-2 summary")
    page.fill("#member-2-q1", "1")
    page.click("[data-move=open]")
    expect(page.locator("#reasons")).to_contain_text("It is a PDF.")
    expect(page.locator("#accept")).to_have_count(0)
    keys(page, "m", "0", "Enter")
    expect(page.locator("#tab-review")).to_contain_text("2 of 2")
    now = totals(server.out)
    assert (now["d"], now["e"], now["u"]) == ("10", "7", "0")


def test_two_windows_and_a_spreadsheet_lose_nothing_even_to_a_kill(server, open_window):
    one, two = open_window(server), open_window(server)
    sheet = server.out / "marks.csv"
    opened = sheet.read_bytes()
    expect(one.locator(".answer")).to_contain_text("First.")
    expect(two.locator(".answer")).to_contain_text("The same.")
    keys(two, "z", "k", "m")
    expect(two.locator(".answer")).to_contain_text("open in another window")
    # The second window stops asking for news, so that it doesn't see the first one's mark.
    two.route("**/view?*stamp=*", lambda route: route.fulfill(json={}))
    keys(one, "f")
    keys(two, "1", "Enter")
    expect(two.locator("#message")).to_contain_text("until one of you chooses")
    expect(two.locator("#changed")).to_contain_text("Keep 2")
    keys(two, "Escape", "y")
    expect(two.locator("#mark")).to_have_value("2")

    sheet.write_bytes(opened)
    enter(server.out, "d", "why", mark="1")
    expect(one.locator("#tab-q-why")).to_contain_text("4 of 4")
    keys(one, "c", "Typed just now.")
    wait_until(lambda: one.evaluate("unsavedFields().length") == 0)
    server.process.kill()
    expect(one.locator("#message")).to_contain_text("nothing more is saved")
    rows = [row for row in read_rows(sheet) if row["question"] == "why"]
    assert [row["mark"] for row in rows] == ["2", "0", "0", "1"]
    assert rows[0]["comment"] == "Typed just now."


def test_undo_and_a_deducting_rubric(server, open_window):
    page = open_window(server)
    points = page.locator("#points")
    keys(
        page, "r", "0", "Enter", "Correct.", "Enter", "j", "r", "-0.75", "Enter", "Vague.", "Enter"
    )
    expect(page.locator("#deducts")).to_have_attribute("aria-pressed", "true")
    expect(points).to_have_text("1.25 / 2")
    assert page.locator("#r2-points").evaluate("field => field.scrollWidth <= field.clientWidth")
    keys(page, "k")
    expect(points).to_have_text("2 / 2")
    keys(page, "m", "1.5", "Enter", "Escape", "k", "k", "2", "2")
    expect(points).to_have_text("1.5 / 2")
    keys(page, "z", "j", "Control+z")
    expect(page.locator(".answer")).to_contain_text("First.")
    expect(points).to_have_text("1.5 / 2")
    expect(page.locator("#history")).to_contain_text("this window, undo: 1.5")
    keys(page, "Control+z", "Control+z", "Control+z")
    expect(points).to_have_text("2 / 2")
    assert [totals(server.out)[student] for student in "abc"] == ["10", "9.25", "9.25"]


def test_keys_typed_during_a_slow_save_go_where_they_were_meant(server, open_window):
    page = open_window(server)
    page.evaluate(
        """() => {
          const quick = fetch, answered = new Promise((resolve) => (window.answer = resolve));
          window.fetch = (...request) => answered.then(() => quick(...request));
        }"""
    )
    page.keyboard.type("zcfine, fizz")
    page.keyboard.press("Backspace")
    page.keyboard.type("\nm1\n1.5\n")
    page.evaluate("answer()")
    settle(page)
    assert [totals(server.out)[student] for student in "abd"] == ["8", "9", "8.55"]
    assert "fine, fiz<" in feedback(server.out, "a")


@pytest.mark.parametrize("confirming", [["y"], ["m", "1", "Enter"]])
def test_a_flagged_mark_is_confirmed_by_keyboard(server, open_window, confirming):
    page = open_window(server)
    keys(page, "m", "1", "Enter", "Escape", "k")
    store(server.out, result("a", answer="Changed."))
    (server.out / "class.json").touch()
    expect(page.locator("#changed")).to_contain_text("before the work changed")
    keys(page, *confirming)
    assert (totals(server.out)["a"], grades(server.out)["a"]["attention"]) == ("9", "")


def test_students_text_stays_text_and_strangers_are_refused(tmp_path, open_window):
    out = tmp_path / "results"
    texts = dict.fromkeys(["title", "message", "hint", "variable", "excerpt"], MARKUP)
    verdict = result("x", 0, MARKUP, Finding(**texts, code="error"), file=MARKUP)
    make_class(out, [verdict], [Student(id="x", name=MARKUP, review=[MARKUP])])
    outputs = [{"data": {"text/html": MARKUP, "text/plain": MARKUP}}]
    store(
        out, verdict, [{"cell_type": "markdown", "source": MARKUP}, code(MARKUP, outputs=outputs)]
    )
    with serving(out) as server:
        page = open_window(server)
        page.fill("#comment", f"</textarea>{MARKUP}")
        page.fill("#new-points", "1")
        page.fill("#new-comment", MARKUP)
        keys(page, "Enter")
        for tab in ("q-why", "review", "q-q1"):
            page.click(f"#tab-{tab}")
            expect(page.locator(f"#work-{tab}")).to_contain_text("window.ran = 1")
            assert page.locator(".theirs, #view script, #view a[href*=html]").count() == 0
        assert page.evaluate("window.ran") is None

        address = urlsplit(server.address)
        listening = psutil.Process(server.process.pid).net_connections()
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
        assert page.goto(f"http://{address.netloc}/").status == 403
        for origin, status in ((f"http://{address.netloc}", 200), ("http://localhost:8888", 403)):
            assert page.request.get(server.address, headers={"Origin": origin}).status == status
