"""The program that runs student code inside a sandbox. It imports nothing from `publish`.

It talks to `runner` over standard input and output, which cross any container or virtual machine.
A job is a length, then a JSON list of cell sources. Replies are JSON objects, one to a line.

On Linux, a server imports the libraries once and forks for each job. A job ends when the runner
sends a token: the server kills every other process, empties the writable directories, and echoes
the token. Student code cannot read standard input, so it cannot forge that echo. The server never
reads a job, so no student's work is in the memory that the next one inherits.
"""

import base64
import ctypes
import gc
import io
import json
import os
import select
import shutil
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

HEADER_LENGTH = 16
TOKEN_LENGTH = 32
_POLL_SECONDS = 0.05
_PR_SET_DUMPABLE = 4


class Channel:
    """The pipes to the runner, moved away from descriptors 0 and 1."""

    def __init__(self, max_output_length: int) -> None:
        self.input, self._output = os.dup(0), os.dup(1)
        self._max_output_length = self._remaining_length = max_output_length
        self._lock = threading.Lock()
        null = os.open(os.devnull, os.O_RDWR)
        os.dup2(null, 0)
        os.dup2(null, 1)

    def read(self, length: int) -> bytes:
        """Read exactly `length` bytes, and exit if the runner has gone."""
        data = bytearray()
        while len(data) < length:
            if not (chunk := os.read(self.input, length - len(data))):
                raise SystemExit
            data += chunk
        return bytes(data)

    def read_job(self) -> list[str]:
        return list(json.loads(self.read(int(self.read(HEADER_LENGTH)))))

    def send(self, **message: Any) -> None:
        # The first newline ends any line that a killed process left incomplete.
        data = memoryview(f"\n{json.dumps(message)}\n".encode())
        with self._lock:
            while data:
                data = data[os.write(self._output, data) :]

    def send_text(self, name: str, text: str) -> None:
        if text and self._remaining_length > 0:
            self.send(type="stream", name=name, text=text[: self._remaining_length])
            self._remaining_length -= len(text) + 100

    def end_cell(self) -> None:
        self._remaining_length = self._max_output_length
        self.send(type="done")


class _Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, channel: Channel, name: str) -> None:
        self._channel, self._name = channel, name

    def write(self, text: str) -> int:
        self._channel.send_text(self._name, text)
        return len(text)


def _create_shell(channel: Channel, media_types: list[str]) -> Any:
    """Return an IPython shell, so that magics and `display` work as in a notebook."""
    from IPython.core.displayhook import DisplayHook
    from IPython.core.displaypub import DisplayPublisher
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    def send_display(data: dict[str, Any]) -> None:
        bundle = {
            media_type: base64.b64encode(value).decode() if isinstance(value, bytes) else value
            for media_type, value in data.items()
            if media_type in media_types
        }
        channel.send(type="display", data=bundle)

    class Publisher(DisplayPublisher):
        def publish(self, data: Any, *_: Any, **__: Any) -> None:
            send_display(data)

        def clear_output(self, wait: bool = False) -> None:
            pass

    class ResultHook(DisplayHook):
        def write_output_prompt(self) -> None:
            pass

        def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
            send_display(format_dict)

    class Shell(InteractiveShell):
        def enable_gui(self, gui: str | None = None) -> None:
            pass

        def ask_exit(self) -> None:
            raise SystemExit

        def _showtraceback(self, etype: Any, evalue: Any, stb: Any) -> None:
            pass  # `run_cells` reports the error

    config = Config(HistoryManager={"enabled": False}, InteractiveShell={"xmode": "Minimal"})
    return Shell.instance(config=config, display_pub_class=Publisher, displayhook_class=ResultHook)


def run_cells(shell: Any, channel: Channel, sources: list[str]) -> None:
    sys.stdout, sys.stderr = _Stream(channel, "stdout"), _Stream(channel, "stderr")
    for source in sources:
        result = shell.run_cell(source, store_history=True)
        error = result.error_before_exec or result.error_in_exec
        if error is not None:
            channel.send(type="error", name=type(error).__name__, message=str(error)[:1000])
        channel.end_cell()


def _read_process_state() -> list[Any]:
    """Return what another process of the same user could change, and a fork would inherit."""
    assert sys.platform == "linux"
    import resource

    limits = [getattr(resource, name) for name in dir(resource) if name.startswith("RLIMIT_")]
    return [
        [resource.getrlimit(limit) for limit in limits],
        (os.getpriority(os.PRIO_PROCESS, 0), os.sched_getaffinity(0), os.sched_getscheduler(0)),
        [path.read_text() for path in sorted(Path("/proc/sysvipc").glob("*"))],
    ]


def _wait_for_token(channel: Channel, child_pid: int, max_processes: int | None) -> None:
    assert sys.platform == "linux"
    while not select.select([channel.input], [], [], _POLL_SECONDS)[0]:
        if os.waitid(os.P_PID, child_pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            channel.send(type="exit")
            return
        # RLIMIT_NPROC does not bind root, so the processes are also counted.
        if max_processes and sum(map(str.isdecimal, os.listdir("/proc"))) > max_processes:
            channel.send(type="process_limit")
            return


def _kill_job(child_pid: int, owns_namespace: bool) -> None:
    assert sys.platform == "linux"
    with suppress(ProcessLookupError):
        # From process 1 of a PID namespace, -1 means every other process in that namespace.
        os.kill(-1 if owns_namespace else -child_pid, signal.SIGKILL)
    with suppress(ChildProcessError):
        while True:
            os.wait()


def _empty_directory(directory: Path) -> None:
    for path in directory.iterdir():
        if path.is_dir(follow_symlinks=False):
            shutil.rmtree(path)
        else:
            path.unlink()


def serve_jobs(shell: Any, channel: Channel, settings: dict[str, Any]) -> None:
    """Fork for each job. Any failure to clean up ends the server, and the runner starts another."""
    assert sys.platform == "linux"
    owns_namespace = settings["is_isolated"] and os.getpid() == 1
    prctl = ctypes.CDLL(None).prctl
    prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)  # denies ptrace and /proc/1/fd to student code
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # process 1 receives only the signals it handles
    directories = [Path(path) for path in settings["scratch_directories"] if os.path.isdir(path)]

    def read_state() -> list[Any]:
        modes = [directory.stat().st_mode for directory in directories]
        return [modes, _read_process_state() if owns_namespace else None]

    for directory in directories:
        _empty_directory(directory)
    initial_state = read_state()
    gc.freeze()
    while True:
        read_end, write_end = os.pipe()
        if (child_pid := os.fork()) == 0:
            try:
                os.setsid()
                sources = channel.read_job()
                for descriptor in channel.input, read_end, write_end:
                    os.close(descriptor)
                prctl(_PR_SET_DUMPABLE, 1, 0, 0, 0)
                run_cells(shell, channel, sources)
            finally:
                os._exit(0)
        os.close(write_end)
        os.read(read_end, 1)  # returns once the child has read its job
        os.close(read_end)
        _wait_for_token(channel, child_pid, settings["max_processes"] if owns_namespace else None)
        _kill_job(child_pid, owns_namespace)
        token = channel.read(TOKEN_LENGTH).decode()
        for directory in directories:
            _empty_directory(directory)
        if read_state() != initial_state:
            return
        channel.send(type="reset", token=token)


def run_single_job(shell: Any, channel: Channel) -> None:
    """Run one job in this process, where forking is unavailable or unsafe."""

    def exit_on_input() -> None:
        os.read(channel.input, 1)
        os._exit(0)

    sources = channel.read_job()
    threading.Thread(target=exit_on_input, daemon=True).start()
    run_cells(shell, channel, sources)


def main(settings: dict[str, Any]) -> None:
    channel = Channel(settings["max_output_length"])
    os.environ.update(settings["environment"])
    if sys.platform == "linux":
        import resource

        for name, limit in settings["resource_limits"].items():
            resource.setrlimit(getattr(resource, name), (limit, limit))
    shell = _create_shell(channel, settings["media_types"])
    exec(settings["preload"], {})
    os.dup2(1, 2)  # until now, the runner could read why the start failed
    channel.send(type="ready")
    if sys.platform == "linux" and settings["use_fork"]:
        serve_jobs(shell, channel, settings)
    else:
        run_single_job(shell, channel)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
