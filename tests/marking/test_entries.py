import threading

import pytest

from pipegrade.errors import UserError
from pipegrade.intake.student import Student
from pipegrade.marking.live import handle
from pipegrade.reports.update import write_reports
from tests.marking.helpers import TOKEN, Window
from tests.marks.helpers import add_row, remember, totals
from tests.reports.helpers import code, enter, feedback, make_class, read_rows, result, store

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ"


@pytest.fixture
def out(tmp_path):
    out = tmp_path / "results"
    write_reports(make_class(out, [result(each, answer=f"By {each}.") for each in "abc"]))
    return out


@pytest.fixture
def window(out):
    return Window(out)


@pytest.mark.parametrize(
    "items, total",
    [
        (["1", "0.5"], "9.5"),
        (["-0.5"], "9.5"),
        (["0"], "pending"),
        (["-1", "0.5"], "pending"),
        (["-0.5", "1"], "pending"),
        (["2", "1"], "10"),
        (["2", "1", "-0.5"], "10"),
    ],
)
def test_rubric_items_add_up_within_the_questions_points(out, window, items, total):
    for points in items:
        window.enter("a", "why", "add-item", value=points, comment=f"Worth {points}.")
    assert totals(out)["a"] == total
    assert f"Worth {items[-1]}." in feedback(out, "a")


def test_a_rubric_adds_or_deducts_as_a_whole(out, window):
    window.enter("a", "why", "add-item", value="0", comment="Correct.")
    assert "Say whether this rubric adds or deducts" in window.look()
    window.enter("b", "why", "add-item", value="-0.5", comment="Vague.")
    window.enter("c", "why", "add-item", value="-1", comment="Wrong.")
    assert totals(out) == {"a": "10", "b": "9.5", "c": "9"}
    window.enter("r2", "why", scope="rubric", value="0")
    assert totals(out) == {"a": "10", "b": "10", "c": "9"}
    enter(out, "rubric", "why", mark="Adds")
    assert set(totals(out).values()) == {"pending"}
    enter(out, "r3", "why", mark="1")
    assert totals(out) == {"a": "8", "b": "8", "c": "9"}


def test_a_guessed_direction_is_confirmed_once_items_go_both_ways(out, window):
    window.enter("a", "why", "add-item", value="0.5", comment="Bonus.")
    window.enter("b", "why", "add-item", value="-1", comment="Vague.")
    window.undo()
    assert "Keep adds" not in window.look()
    window.enter("b", "why", "add-item", value="-1", comment="Vague.")
    assert totals(out)["b"] == "pending"
    window.enter("rubric", "why", scope="rubric", value="deducts")
    assert totals(out) == {"a": "10", "b": "9", "c": "pending"}


def test_equal_answers_stay_together_while_the_direction_is_a_guess(tmp_path):
    window = Window(make_class(tmp_path / "results", [result("a"), result("b")]))
    for points in ("-1", "0.5"):
        window.enter("a", "why", "add-item", value=points, owners=[handle("a"), handle("b")])
    page = window.look(tab="q-why")
    assert "2 equal answers" in page and "Keep deducts" in page


def test_a_pair_is_shown_with_each_members_total(out, window):
    remember(out, groups="student,group\na,Owls\nz,Owls\n")
    window.look()
    window.enter("a", "why", value="2")
    window.enter("a", "q1", scope="alone", value="1")
    assert window.look(tab="everyone", at=handle("a")).count("7 and 10") == 2


def test_the_same_key_twice_puts_back_what_was_there(out, window):
    window.enter("b", "why", "add-item", value="1", comment="Half.")
    window.enter("a", "why", value="1.5")
    for first, second, value in [("choose", "drop", "r1"), ("switch", "switch", "2")]:
        window.enter("a", "why", first, value=value)
        assert totals(out)["a"] != "9.5"
        window.enter("a", "why", second, value=value)
        assert totals(out)["a"] == "9.5"


def test_taking_a_waiver_back_gives_the_days_that_it_replaced(out, window):
    remember(out, late_penalty="10")
    window.look()
    window.enter("a", "late", value="3")
    window.enter("a", "late", "switch", value="waived")
    window.enter("a", "why", value="2")
    assert totals(out)["a"] == "10"
    Window(out).enter("a", "late", "switch", value="waived")
    assert totals(out)["a"] == "7"


def test_undo_goes_back_through_this_windows_entries_only(out, window):
    window.enter("a", "why", "add-item", value="1", comment="Half.")
    for typed in ("0", "0.2", "0.25"):
        window.enter("a", "why", value=typed, visit="one stay in the field")
    window.enter("b", "why", value="1")
    other = Window(out)
    other.enter("b", "why", value="2")
    other.enter("c", "why", value="2")
    assert "Someone else has changed" in window.undo().json["message"]
    assert window.undo().json["place"]["at"] == handle("a")
    assert totals(out) == {"a": "9", "b": "10", "c": "10"}
    history = window.look(tab="q-why", at=handle("a")).partition('id="history"')[2]
    assert "0.25" in history and "this window, undo" in history and "0.2<" not in history
    window.undo()
    assert (totals(out)["a"], window.undo().status_code) == ("pending", 422)
    assert 'id="rubric-r1"' not in window.look(tab="q-why")


def test_the_rubric_can_be_written_and_changed_in_the_sheet(out):
    add_row(out, student="R1", question="why", mark="-0,5", comment="Vague.", **{"for": "Rubric"})
    enter(out, "a", "why", rubric="r1")
    enter(out, "b", "why", rubric="r1", mark="1")
    assert totals(out) == {"a": "9.5", "b": "9", "c": "pending"}
    enter(out, "c", "why", rubric="r1, r2")
    with pytest.raises(UserError, match="line 4: why has no rubric item 'r2'"):
        write_reports(out)


def test_an_item_in_use_cannot_be_deleted(out, window):
    window.enter("a", "why", "add-item", value="1", comment="Half.")
    assert window.enter("r1", "why", "delete-item", "rubric").status_code == 422
    window.enter("a", "why", "drop", value="r1")
    assert window.enter("r1", "why", "delete-item", "rubric").status_code == 200
    assert "Half." not in window.look()
    assert window.enter("b", "why", "choose", value="r1").status_code == 409


@pytest.mark.parametrize(
    "fields",
    [{"value": "3"}, {"value": "=1"}, {"value": "ok"}, {"question": "total", "value": "ok"}],
)
def test_an_entry_that_is_no_mark_or_has_no_effect_is_refused(out, window, fields):
    before = (out / "marks.csv").read_bytes()
    answer = window.enter("a", **{"question": "why"} | fields)
    assert (answer.status_code, (out / "marks.csv").read_bytes()) == (422, before)
    assert "Not saved" in answer.json["message"]


def test_a_comment_is_no_formula_and_reaches_the_student_as_typed(out, window):
    comment = "=1+1; -2\n- a list\n'@home, Dobře"
    window.enter("a", "why", "comment", value=comment)
    assert read_rows(out / "marks.csv")[0]["comment"] == "'=1+1; '-2\n'- a list\n''@home, Dobře"
    assert write_reports(out).by_student["a"].parts[2].mark.comment == comment


def test_two_servers_at_once_lose_nothing(tmp_path):
    out, ids = tmp_path / "results", [f"s{number}" for number in range(12)]
    make_class(out, [result(each) for each in ids])

    def mark(window, own):
        for each in own:
            window.enter(each, "why", value="1")

    threads = [threading.Thread(target=mark, args=[Window(out), ids[at::2]]) for at in (0, 1)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [row["mark"] for row in read_rows(out / "marks.csv")] == ["1"] * 12


def test_choosing_the_submission_that_counts(out):
    remember(out, groups="student,group\na,Owls\nb,Owls\n")
    window = Window(out)
    assert "This one for all" in window.look(tab="review")
    window.enter("b", "submission", scope="alone", value=handle("a"))
    both = [handle("a"), handle("b")]
    for_all = window.enter("a", "submission", scope="alone", value=handle("b"), owners=both)
    assert for_all.json["message"] == ""
    assert "counts for nobody" in window.look(tab="review", at=handle("a"))
    assert write_reports(out).by_student["a"].submission.id == "b"


def test_a_mistake_in_the_sheet_is_shown_until_it_is_corrected(out, window):
    enter(out, "a", "why", mark="good")
    for answer in (window.client.get("/view"), window.enter("b", "why", value="1")):
        assert answer.status_code == 503
        assert "line 2" in answer.json["message"]
    enter(out, "a", "why", mark="1")
    assert "1 of 3" in window.look()


def test_a_mark_for_work_that_was_replaced_meanwhile_is_refused(out, window):
    make_class(out, [result("a", answer="New.")])
    answer = window.enter("a", "why", value="2")
    assert answer.status_code == 409
    assert "New." in answer.json["html"]


def test_equal_code_is_marked_together_only_if_it_shows_the_same(tmp_path):
    answer = "plt.hist(fare)\n\nplt.show()\n\nIt is skewed."
    results = [result(each, answer=answer) for each in "abc"]
    make_class(tmp_path, results)
    for each, printed in zip(results, ["one", "one", "other"], strict=True):
        outputs = [{"text": printed}, {"data": {"image/png": PNG}}]
        cells = [code("plt.show()", outputs=[{"text": "unrelated"}]), code("x = 1"), code("y = 2")]
        store(tmp_path, each, [*cells, code("plt.hist(fare)"), code("plt.show()", outputs=outputs)])
    page = Window(tmp_path).look()
    assert "2 equal answers" in page and PNG in page and "It is skewed." in page
    assert "unrelated" not in page


def test_hidden_names_are_not_sent(tmp_path):
    student = Student(
        id="s4711", name="Student Á", email="x@example.org", review=["See s4711.ipynb"]
    )
    write_reports(make_class(tmp_path / "results", [result("s4711")], [student]))
    remember(tmp_path / "results", groups="student,group\ns4711,Owls\ns4712,Owls\ns4713,Bats\n")
    add_row(tmp_path / "results", student="s4711", question="extension", mark="0")
    window = Window(tmp_path / "results")
    for tab in ("q-why", "q-q1", "review"):
        assert "Student Á" in window.look(tab=tab)
        page = window.look(tab=tab, hide=True)
        assert not [name for name in ("s471", "Student Á", "Owls", "Bats") if name in page]


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"X-Token": "another"},
        {"X-Token": TOKEN, "Origin": "http://localhost:8888"},
        {"X-Token": TOKEN, "Origin": "null"},
        {"X-Token": TOKEN, "Host": "example.org", "Origin": "http://example.org"},
    ],
)
def test_a_request_without_the_token_or_from_another_origin_is_refused(window, headers):
    client = window.client.application.test_client()
    for path in ("/", "/view", "/static/marking.js"):
        assert client.get(path, headers=headers).status_code == 403
    assert client.post("/entries", headers=headers, json={}).status_code == 403
