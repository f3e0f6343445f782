"""Running a student's notebook in a worker process, with timeouts. Its replies are untrusted."""

import json
import queue
import re
import secrets
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from nbformat import NotebookNode, from_dict

from hatmatrix.homework import ANSWER_MIME, MARKER_VARIABLE
from publish.homework import HomeworkError
from publish.homework.execution import worker
from publish.homework.execution.limits import MAX_PROCESSES, RESOURCE_LIMITS
from publish.homework.execution.sandbox import ALTERNATIVES, NO_SANDBOX, Sandbox
from publish.homework.notebooks import get_cell_id

TIMEOUTS_PER_NOTEBOOK = 6
MAX_SKIPPED_CELLS = 4
SETUP_CELL_IDS = ("setup", "data")
SETUP_TIMEOUT = 300  # seconds, since slow imports on a busy machine are not the student's fault
MAX_OUTPUT_LENGTH = 2_000_000  # characters for a cell
MAX_STREAM_LINES = 1_000
MAX_MESSAGE_BYTES = 50_000_000

_RESET_TIMEOUT = 20  # seconds
# Instructors open these outputs in a browser, so HTML and scripts are dropped.
_SAFE_MEDIA_TYPES = ("text/plain", "image/png", "image/jpeg")
_ENVIRONMENT = {
    **dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "PLOTLY_RENDERER": "plotly_mimetype",
    MARKER_VARIABLE: "1",
}
# Runs once in the server, so that no forked job pays for imports or for loading fonts.
_PRELOAD = """\
import io
import matplotlib.pyplot as plt
import scipy.stats
import hatmatrix as hm
import hatmatrix.homework, hatmatrix.simulation, hatmatrix.teaching
hatmatrix.teaching.use_style()
hm.ols("profit_margin ~ revenue", hm.load("savings_and_loan"))
plt.hist([0, 1], label="label")
plt.legend()
plt.savefig(io.BytesIO(), bbox_inches="tight")
plt.close("all")
"""

type Message = dict[str, Any]


@dataclass
class RunResult:
    """Cells are identified by index. From `abandoned_index` on, no cell was run."""

    remaining_seconds: float
    reason_by_skipped_index: dict[int, str] = field(default_factory=dict)
    abandoned_index: int | None = None
    answer_by_index: dict[int, str] = field(default_factory=dict)


def _read_messages(pipe: IO[bytes], messages: queue.Queue[Message]) -> None:
    with pipe, suppress(queue.ShutDown):
        while line := pipe.readline(MAX_MESSAGE_BYTES):
            with suppress(ValueError, RecursionError):
                if isinstance(message := json.loads(line), dict):
                    messages.put(message)
        messages.put({"type": "closed"})


class Runner:
    """Runs notebooks one at a time in `sandbox`, which it starts on demand."""

    def __init__(self, sandbox: Sandbox, use_fork: bool = True) -> None:
        self._sandbox, self._use_fork = sandbox, use_fork
        self._resources = ExitStack()
        self._input: IO[bytes] | None = None
        self._messages: queue.Queue[Message] = queue.Queue()

    def _build_command(self, directory: str) -> list[str]:
        sandbox = self._sandbox
        scratch = list(sandbox.scratch_directories) or [directory]
        environment = _ENVIRONMENT | {"IPYTHONDIR": f"{scratch[0]}/.ipython"}
        if sandbox.is_isolated:
            environment |= {"HOME": scratch[0], "TMPDIR": scratch[0]}
        settings = {
            "environment": environment,
            "is_isolated": sandbox.is_isolated,
            "max_output_length": MAX_OUTPUT_LENGTH,
            "max_processes": MAX_PROCESSES,
            "media_types": [*_SAFE_MEDIA_TYPES, ANSWER_MIME],
            "preload": _PRELOAD,
            "resource_limits": RESOURCE_LIMITS if sandbox.is_isolated else {},
            "scratch_directories": scratch if sandbox.is_reusable else [],
            "use_fork": self._use_fork,
        }
        prefix = [word.replace("{folder}", directory) for word in sandbox.command]
        # Passed as text, since the checkout is not visible in a sandbox.
        source = Path(worker.__file__).read_text(encoding="utf-8")
        return [*prefix, "-c", source, json.dumps(settings)]

    def start(self) -> None:
        """Start the worker if it is not running. Raise if it cannot load the library."""
        if self._input:
            return
        enter = self._resources.enter_context
        directory = enter(tempfile.TemporaryDirectory(prefix="marking", ignore_cleanup_errors=True))
        log = enter(tempfile.TemporaryFile())  # noqa: SIM115 (the stack closes it)
        process = subprocess.Popen(
            self._build_command(directory),
            cwd=directory,
            env=self._sandbox.build_environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,  # Ctrl+C must not look like a crash of the student's code
        )
        self._input, self._messages = process.stdin, queue.Queue(maxsize=16)
        self._resources.callback(self._stop_process, process)
        arguments = (process.stdout, self._messages)
        threading.Thread(target=_read_messages, args=arguments, daemon=True).start()
        if not any(message.get("type") == "ready" for message in self._receive(SETUP_TIMEOUT)):
            log.seek(0)
            reason = log.read().decode(errors="replace").strip().rpartition("\n")[2]
            self.close()
            location = "" if self._sandbox.kind == NO_SANDBOX else " in the sandbox"
            raise HomeworkError(
                f"Python did not start{location} ({reason or 'it gave no reason'}). {ALTERNATIVES}"
            )

    def _stop_process(self, process: subprocess.Popen[bytes]) -> None:
        self._input = None
        self._messages.shutdown(immediate=True)
        with suppress(OSError):
            if process.stdin:
                process.stdin.close()  # the worker exits at the end of its input
        try:
            process.wait(timeout=5)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()

    def close(self) -> None:
        self._resources.close()

    def _send(self, data: bytes) -> None:
        with suppress(OSError):  # a worker that has exited is noticed by `_receive`
            if self._input:
                self._input.write(data)
                self._input.flush()

    def _receive(self, timeout: float) -> Iterator[Message]:
        """Yield messages until `timeout` seconds have passed, or the worker's output has closed."""
        deadline = time.monotonic() + timeout
        while (remaining := deadline - time.monotonic()) > 0:
            try:
                # In short waits, since Windows cannot interrupt one with Ctrl+C.
                message = self._messages.get(timeout=min(remaining, 1))
            except queue.Empty:
                continue
            yield message
            if message.get("type") == "closed":
                return

    def _reset(self) -> None:
        """End the job. Keep the worker only if it proves that it has cleaned up."""
        token = secrets.token_hex(worker.TOKEN_LENGTH // 2)
        if self._sandbox.is_reusable:
            self._send(token.encode())
            if any(message.get("token") == token for message in self._receive(_RESET_TIMEOUT)):
                return
        self.close()

    def _receive_cell(
        self, index: int, cell: NotebookNode, timeout: float, result: RunResult
    ) -> str:
        """Store the outputs of `cell`. Return why it did not finish, or "" if it did."""
        remaining_length = MAX_OUTPUT_LENGTH
        for message in self._receive(timeout):
            match message:
                case {"type": "done"}:
                    return ""
                case {"type": "exit" | "closed"}:
                    return "stopped Python"
                case {"type": "process_limit"}:
                    return f"started over {MAX_PROCESSES} processes"
                case {"data": dict(data)} if isinstance(report := data.get(ANSWER_MIME), dict):
                    result.answer_by_index[index] = str(report.get("answer"))
                case {"type": "error"} if not get_errors(cell):
                    _append_output(cell, message)
                case _:
                    remaining_length -= len(str(message)) + 100
                    if remaining_length > 0:
                        _append_output(cell, message)
        return "timeout"

    def _run_once(
        self, cells: Mapping[int, NotebookNode], timeout: int, result: RunResult
    ) -> tuple[int, str] | None:
        """Return the index of the first cell that did not finish, and the reason."""
        self.start()
        job = json.dumps([cell.source for cell in cells.values()]).encode()
        self._send(f"{len(job):{worker.HEADER_LENGTH}}".encode() + job)
        for index, cell in cells.items():
            is_setup = get_cell_id(cell) in SETUP_CELL_IDS
            seconds = SETUP_TIMEOUT if is_setup else max(1, min(timeout, result.remaining_seconds))
            start_time = time.monotonic()
            reason = self._receive_cell(index, cell, seconds, result)
            if not is_setup:
                result.remaining_seconds -= time.monotonic() - start_time
            if reason:
                return index, f"ran for over {seconds:.0f} s" if reason == "timeout" else reason
        return None

    def run_notebook(self, notebook: NotebookNode, timeout: int) -> RunResult:
        """Run every code cell, allowing each `timeout` seconds.

        A cell that times out or stops Python is skipped, and the run restarts. An interrupt would
        be quicker, but a bare `except` in a loop ignores it.
        """
        result = RunResult(TIMEOUTS_PER_NOTEBOOK * timeout)
        code_cells = {
            index: cell for index, cell in enumerate(notebook.cells) if cell.cell_type == "code"
        }
        pending = dict(code_cells)
        while True:
            result.answer_by_index.clear()
            for cell in code_cells.values():
                cell.outputs = []
            try:
                failure = self._run_once(pending, timeout, result)
            except BaseException:
                self.close()
                raise
            self._reset()
            if failure is None:
                break
            index, reason = failure
            skipped = result.reason_by_skipped_index
            if result.remaining_seconds <= 0 or len(skipped) == MAX_SKIPPED_CELLS:
                result.abandoned_index = index
                break
            skipped[index] = reason
            # The cell after a check calls the same function, and would fail in the same way.
            cell_id = get_cell_id(pending.pop(index)) or ""
            follower_id = cell_id.removesuffix("_check") + "_then"
            pending = {i: cell for i, cell in pending.items() if get_cell_id(cell) != follower_id}
        for index, reason in result.reason_by_skipped_index.items():
            text = f"This cell {reason}, and was skipped."
            _append_output(code_cells[index], {"type": "stream", "name": "stderr", "text": text})
        for cell in code_cells.values():
            _truncate_streams(cell)
        return result


def get_errors(cell: NotebookNode) -> list[NotebookNode]:
    return [output for output in cell.get("outputs", []) if output.output_type == "error"]


def _clean_text(text: str) -> str:
    return text.encode(errors="replace").decode()  # a lone surrogate cannot be saved


def _append_output(cell: NotebookNode, message: Message) -> None:
    output: dict[str, Any]
    match message:
        case {"type": "stream", "name": "stdout" | "stderr" as name, "text": str(text)}:
            if cell.outputs and cell.outputs[-1].get("name") == name:
                cell.outputs[-1].text += _clean_text(text)
                return
            output = {"output_type": "stream", "name": name, "text": _clean_text(text)}
        case {"type": "error", "name": str(name), "message": str(text)}:
            name, text = _clean_text(name[:100]), _clean_text(text[:1000])
            output = {"output_type": "error", "ename": name, "evalue": text}
            output["traceback"] = [f"{name}: {text}"]
        case {"type": "display", "data": {**data}}:
            bundle = {
                media_type: _clean_text(value)
                for media_type in _SAFE_MEDIA_TYPES
                if isinstance(value := data.get(media_type), str)
                and (media_type == "text/plain" or _is_base64(value))
            }
            if not bundle:
                return
            output = {"output_type": "display_data", "data": bundle, "metadata": {}}
        case _:
            return
    cell.outputs.append(from_dict(output))


def _is_base64(text: str) -> bool:
    return re.fullmatch(r"[A-Za-z0-9+/=\n]*", text) is not None


def _truncate_streams(cell: NotebookNode) -> None:
    for output in cell.outputs:
        if output.output_type == "stream" and output.text.count("\n") > MAX_STREAM_LINES:
            lines = output.text.split("\n", MAX_STREAM_LINES)[:-1]
            output.text = "\n".join([*lines, "... Output truncated ..."])
