"""`mark`, `feedback` and `by-hand`, on the manual's example set."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from itertools import count

import pytest

from hatmatrix._files import write_atomically
from publish import ROOT
from publish.homework import course as course_module
from publish.homework.commands.common import lock_course
from publish.homework.execution.runner import Runner

pytestmark = pytest.mark.published
needs_signals = pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")


def format_proof(*lines):
    return 'proof_weights = """\n' + "\n".join(lines) + '\n"""'


UNDECIDED = format_proof("a'e = a'e + E[1/(1 + y'y)] - E[1/(1 + y'y)]", "= a'M eps")
BACKWARDS = format_proof("a'M eps = a'M (y - X beta) | y", "= a'M y | M X = 0", "= a'e | e = M y")


def test_mark_scores_a_private_set(quiz):
    quiz.enrol("ana", "blank", "part", "other", "copier", "corrupt")
    slope_only = "stretch = np.polyfit(data.load, data.length, 1)[0]"
    quiz.submit("ana.ipynb", quiz.solve("ana"))
    quiz.submit("blank.ipynb", quiz.read_handout("blank"))
    quiz.submit("part.ipynb", quiz.solve("part", slope_answer=slope_only, weights_answer=UNDECIDED))
    quiz.submit("other.ipynb", quiz.solve("other", weights_answer=BACKWARDS))
    quiz.submit("copier.ipynb", quiz.solve("copier", **quiz.type_numbers("ana")))
    quiz.submit("corrupt.ipynb", '{"cells": [3]}')
    quiz.mark()
    assert quiz.read_scores() == {
        "ana": [2, 3, None],
        "blank": [0, 0, 0],
        "part": [1, None, None],
        "other": [2, 3, None],
        "copier": [0, 3, None],
        "corrupt": [None] * 3,
    }


def test_manual_marks_survive_rebuilding_and_resubmission(quiz):
    quiz.enrol("ana")
    quiz.submit("ana.ipynb", quiz.solve("ana", weights_answer=UNDECIDED))
    quiz.mark()
    quiz.mark_by_hand("ana", "weights_check", 2.5)
    quiz.mark_by_hand("ana", "meaning_answer", 1, "Units!")
    quiz.run("feedback", "spring")
    assert quiz.read_column("total") == {"ana": "5.5"}

    # The author changes the points, hands out with another secret, and marks again.
    quiz.rebuild("points = 2", "points = 4")
    assert "points have changed" in quiz.run("feedback", "spring")
    assert quiz.read_column("total") == {"ana": ""}
    quiz.secret_path.write_text("some other long sentence")
    data_path = quiz.layout.get_data_path("spring", "ana")
    data = data_path.read_text()
    assert "keep the data" in quiz.enrol("ana")
    assert data_path.read_text() == data
    quiz.mark()
    assert quiz.read_scores() == {"ana": [4, 2.5, 1]}
    assert "Units!" in quiz.read_feedback("ana")

    quiz.submit("ana.ipynb", "half an upload")
    assert "earlier submission stands" in quiz.mark()
    assert quiz.read_column("total") == {"ana": "7.5"}

    quiz.submit("ana.ipynb", quiz.solve("ana", meaning_answer="Second thoughts."))
    assert "Problem 3 was given 1 by hand" in quiz.mark()
    assert (quiz.root / "replaced" / "ana" / "spring-1.ipynb").exists()
    with quiz.open_nbgrader_gradebook() as gradebook:
        assert gradebook.find_grade("meaning_answer", "spring", "spring", "ana").manual_score == 1

    with pytest.raises(SystemExit, match="has handouts"):
        quiz.rebuild('"slope"', '"line"')


def test_total_never_exceeds_the_points_after_they_are_lowered_or_voided(quiz):
    quiz.enrol("ana")
    quiz.submit("ana.ipynb", quiz.solve("ana"))
    quiz.mark()
    quiz.mark_by_hand("ana", "meaning_answer", 2)
    quiz.rebuild("rubric = [[2,", "rubric = [[1,")
    assert "given 2 by hand, but is now out of 1" in quiz.run("mark", "spring")
    assert quiz.read_column("total") == {"ana": ""}
    quiz.rebuild("rubric =", "points = 0\nrubric =")
    quiz.rebuild("points = 2", "points = 0")
    quiz.run("mark", "spring")
    row = quiz.read_marks()["ana"]
    assert (row["status"], row["total"], row["out_of"]) == ("marked", "3", "3")


def test_mark_takes_nothing_in_without_a_working_sandbox(quiz, monkeypatch):
    quiz.enrol("ana")
    quiz.submit("ana.ipynb", quiz.solve("ana"))
    with pytest.raises(SystemExit, match="not installed"):
        quiz.mark("--sandbox", "no-such-program --flag")
    with pytest.raises(SystemExit, match=r"did not start in the sandbox \(broken\)"):
        quiz.mark("--sandbox", f'"{sys.executable}" -c "raise SystemExit(\'broken\')"')
    quiz.configure('c.RunAndMark.sandbox = ""')
    which = shutil.which
    hidden = ("bwrap", "podman", "docker")
    monkeypatch.setattr(shutil, "which", lambda name: None if name in hidden else which(name))
    with pytest.raises(SystemExit, match="bubblewrap, Podman or Docker, and none.*--no-sandbox"):
        quiz.mark()
    assert not (quiz.root / "submitted").exists()


@pytest.mark.skipif(not shutil.which("env"), reason="the mock sandbox is POSIX's env")
def test_mark_uses_the_configured_sandbox_command(quiz):
    quiz.enrol("ana")
    check = "import os\nassert os.path.samefile(os.environ['BOX'], '.')\n"
    solution = quiz.problem_set.problems[0].solution
    quiz.submit("ana.ipynb", quiz.solve("ana", slope_answer=check + solution))
    quiz.configure('c.RunAndMark.sandbox = "env BOX={folder}"')
    quiz.mark()
    assert quiz.read_scores() == {"ana": [2, 3, None]}


def test_second_command_is_refused_while_one_runs(quiz):
    with lock_course(quiz.root), pytest.raises(SystemExit, match="Another command"):
        quiz.run("feedback", "spring")


def test_mark_interrupted_before_any_write_loses_nothing(quiz, monkeypatch, tmp_path_factory):
    """A resubmission is interrupted at each file write in turn, and then marked again."""
    runners = {}

    def share_runner(sandbox):
        """One worker serves every run, since starting it takes most of the time."""
        runner = runners.setdefault("shared", Runner(sandbox))
        runner.close = lambda: None
        return runner

    monkeypatch.setattr("publish.homework.commands.grading.Runner", share_runner)
    quiz.enrol("ana")
    quiz.submit("ana.ipynb", quiz.solve("ana", meaning_answer="First draft."))
    quiz.mark()
    quiz.mark_by_hand("ana", "meaning_answer", 1.5, "Units!")
    quiz.submit("ana.ipynb", quiz.solve("ana", slope_answer="", meaning_answer="Second draft."))
    snapshot = shutil.copytree(quiz.root, tmp_path_factory.mktemp("snapshot") / "course")
    for write_limit in count():
        write_indexes = count()

        def write_or_interrupt(path, content, indexes=write_indexes, limit=write_limit):
            if next(indexes) == limit:
                raise KeyboardInterrupt
            write_atomically(path, content)

        shutil.rmtree(quiz.root)
        shutil.copytree(snapshot, quiz.root)
        with monkeypatch.context() as patch:
            patch.setattr(course_module, "write_atomically", write_or_interrupt)
            try:
                quiz.mark()
                break
            except SystemExit:
                pass
        submitted = quiz.layout.get_notebook_path("submitted", "spring", "ana")
        quiz.run("feedback", "spring")
        old_total = "6.5" if "First draft." in submitted.read_text("utf-8") else ""
        assert quiz.read_column("total")["ana"] in ("", old_total)
        assert "Problem 3 was given 1.5 by hand" in quiz.mark()
        assert quiz.read_scores() == {"ana": [0, 3, None]}
        assert "Units!" in quiz.read_feedback("ana")
        (replaced,) = (quiz.root / "replaced" / "ana").iterdir()
        assert "First draft." in replaced.read_text("utf-8")
    assert write_limit >= 7
    Runner.close(runners["shared"])


@needs_signals
def test_ctrl_c_does_not_count_against_the_student(quiz):
    quiz.enrol("ana")
    started = quiz.directory / "started"
    slow = f"import time\nopen({str(started)!r}, 'w').close()\ntime.sleep(25)"
    quiz.submit("ana.ipynb", quiz.solve("ana", slope_answer=slow))
    # A test runner in the background may have been told to ignore the signal.
    code = "import signal, sys; from publish.homework import main\n"
    code += "signal.signal(signal.SIGINT, signal.default_int_handler); main(sys.argv[1:])"
    command = [sys.executable, "-c", code, "mark", quiz.root, "spring", quiz.download]
    command.append("--no-sandbox")  # so that the student's code can signal that it has started
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE) as marker:
        while marker.poll() is None and not started.exists():
            time.sleep(0.1)
        marker.send_signal(signal.SIGINT)
        assert b"Stopped." in marker.communicate()[1]
    quiz.run("feedback", "spring")
    assert quiz.read_scores() == {"ana": [None] * 3}
    assert quiz.read_column("status") == {"ana": "not marked"}


@needs_signals
def test_by_hand_saves_new_and_retyped_marks_offline_after_the_checkout_moves(quiz, open_page):
    quiz.enrol("ana")
    quiz.submit("ana.ipynb", quiz.solve("ana", meaning_answer="First draft."))
    quiz.mark()
    quiz.mark_by_hand("ana", "weights_check", 2)
    quiz.submit("ana.ipynb", quiz.solve("ana"))
    assert "Problem 2 was given 2 by hand" in quiz.mark()
    config = quiz.root / "nbgrader_config.py"
    config.write_text(config.read_text().replace(repr(str(ROOT.resolve())), "'gone'"))
    with quiz.open_nbgrader_gradebook() as gradebook:
        submission_id = gradebook.find_submission_notebook("spring", "spring", "ana").id
    command = [sys.executable, "-m", "publish", "assignments", "by-hand", quiz.root]
    options = {"env": os.environ | {"BROWSER": "true"}, "start_new_session": True, "text": True}
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, **options) as server:
        try:
            pattern = re.compile(r"(http://127.0.0.1:\d+)/\S*token=\w+")
            address = next(filter(None, map(pattern.search, server.stderr)))
            page = open_page(address[0])
            page.get_by_role("link", name="spring").wait_for()
            page.goto(f"{address[1]}/formgrader/submissions/{submission_id}/")
            assert page.locator(".katex").count()
            page.wait_for_selector(".tabbable:focus")
            for cell_id, score in ("weights_check", "2"), ("meaning_answer", "1.5"):
                with page.expect_response(lambda response: response.request.method == "PUT"):
                    page.locator(f"input#{cell_id}").select_text()
                    page.locator(f"input#{cell_id}").press_sequentially(score)
                    page.keyboard.press("Tab")
            page.close()
        finally:
            os.killpg(server.pid, signal.SIGTERM)
            server.communicate()
    quiz.run("feedback", "spring")
    assert quiz.read_column("total") == {"ana": "5.5"}
