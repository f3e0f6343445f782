"""Running cells in the worker, and what one student's code can reach or leave behind."""

import socket
from contextlib import closing

import pytest
from nbformat import v4

from publish.homework.execution.limits import MAX_PROCESSES
from publish.homework.execution.runner import MAX_STREAM_LINES, Runner
from publish.homework.execution.sandbox import BUBBLEWRAP, NO_SANDBOX, create_sandbox
from tests.publish.homework.support import has_bubblewrap

pytestmark = pytest.mark.published


def run_cells(runner, *sources, timeout=20):
    notebook = v4.new_notebook(cells=[v4.new_code_cell(source) for source in sources])
    return runner.run_notebook(notebook, timeout), [cell.outputs for cell in notebook.cells]


def run_and_print(runner, source):
    (outputs,) = run_cells(runner, source)[1]
    return "".join(output.get("text") or output.get("ename", "") for output in outputs).strip()


@pytest.fixture(scope="module")
def unsandboxed(tmp_path_factory):
    with closing(Runner(create_sandbox(NO_SANDBOX, tmp_path_factory.mktemp("course")))) as runner:
        yield runner


@pytest.fixture(scope="module")
def sandboxed(tmp_path_factory):
    if not has_bubblewrap():
        pytest.skip("bubblewrap does not run here")
    with closing(Runner(create_sandbox(BUBBLEWRAP, tmp_path_factory.mktemp("course")))) as runner:
        yield runner


def test_cells_run_as_in_a_notebook(unsandboxed):
    _, outputs = run_cells(
        unsandboxed,
        "%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.plot([1, 2]);",
        "%precision 3\nx = 6\ndisplay('shown')\nx * 7",
        "input()",
        "for i in range(5000): print(i)",
        "import asyncio\nawait asyncio.sleep(0)\nx",
    )
    assert [set(output.data) for output in outputs[0]] == [{"image/png", "text/plain"}]
    assert [output.data["text/plain"] for output in outputs[1][-2:]] == ["'shown'", "42"]
    assert outputs[2][-1].ename == "EOFError"
    assert outputs[3][0].text.count("\n") == MAX_STREAM_LINES
    assert outputs[4][0].data == {"text/plain": "6"}


def test_worker_without_fork_skips_a_crash_and_finishes(tmp_path):
    """This is the worker on macOS and Windows."""
    with closing(Runner(create_sandbox(NO_SANDBOX, tmp_path), use_fork=False)) as runner:
        result, outputs = run_cells(runner, "x = 1", "import os; os._exit(1)", "print(x)")
    assert result.reason_by_skipped_index == {1: "stopped Python"}
    assert outputs[2][0].text == "1\n"


def test_run_is_abandoned_after_five_stopped_cells(sandboxed):
    result, _ = run_cells(sandboxed, *["import os; os._exit(1)"] * 6)
    assert (list(result.reason_by_skipped_index), result.abandoned_index) == ([0, 1, 2, 3], 4)


def test_sandbox_hides_the_instructors_files_and_ports(sandboxed, unsandboxed, tmp_path):
    private = tmp_path / "secret.txt"
    private.touch()
    with socket.create_server(("127.0.0.1", 0)) as server:
        for source in [
            f"open({str(private)!r})",
            f"open({__file__!r})",
            "import hatmatrix; open(hatmatrix.__file__, 'a')",
            f"import socket; socket.create_connection({server.getsockname()})",
            "import numpy; x = numpy.empty(5 * 2**30, dtype='int8')",
        ]:
            assert run_and_print(sandboxed, source).endswith("Error"), source
            assert run_and_print(unsandboxed, source) == "", source
    assert (
        run_and_print(sandboxed, "import hatmatrix; print(len(hatmatrix.load('wages')) > 0)")
        == "True"
    )


def test_sandbox_limits_files_disk_and_processes(sandboxed):
    assert run_and_print(sandboxed, "open('big', 'wb').truncate(200 * 2**20)") == "OSError"
    fill = "for i in range(4): open(f'f{i}', 'wb').write(bytes(90 * 2**20))"
    assert run_and_print(sandboxed, fill) == "OSError"
    assert run_and_print(sandboxed, "open('/file', 'w')") == "OSError"
    start = "from subprocess import Popen\nps = [Popen(['sleep', '19']) for _ in range(70)]"
    result, _ = run_cells(sandboxed, f"{start}\nps[0].wait()")
    assert result.reason_by_skipped_index == {0: f"started over {MAX_PROCESSES} processes"}


def test_one_students_run_leaves_nothing_for_the_next(sandboxed):
    leave = (
        "import os, subprocess, numpy\nnumpy.leftover = 1\n"
        "open('left', 'w'); open('/dev/shm/left', 'w')\n"
        "subprocess.Popen(['sleep', '99'], start_new_session=True)\nprint('done')"
    )
    inspect = (
        "import os, numpy, resource\n"
        "print(os.listdir(), os.listdir('/dev/shm'), hasattr(numpy, 'leftover'),\n"
        "sum(map(str.isdecimal, os.listdir('/proc'))), resource.getrlimit(resource.RLIMIT_CPU))"
    )
    expected = run_and_print(sandboxed, inspect)
    assert run_and_print(sandboxed, leave) == "done"
    assert run_and_print(sandboxed, inspect) == expected
    assert expected.startswith("[] [] False 2 ")
    assert run_and_print(sandboxed, "open('/proc/1/fd/3')") == "PermissionError"
    run_cells(sandboxed, "import resource; resource.prlimit(1, resource.RLIMIT_CPU, (500, 500))")
    assert run_and_print(sandboxed, inspect) == expected
