"""Choosing a sandbox for student code, and building the command that starts Python in it."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path

from publish.homework import HomeworkError
from publish.homework.execution import container
from publish.homework.execution.limits import MAX_DISK_BYTES

# The settings with a special meaning. Any other is the instructor's own command.
AUTOMATIC, NO_SANDBOX, BUBBLEWRAP = "", "none", "bubblewrap"
ALTERNATIVES = (
    "Choose another sandbox with --sandbox podman, --sandbox docker or a command of your own. Or, "
    "on a disposable machine or for work that you trust, add --no-sandbox, and the code will run "
    "as you. See docs/homework-sandbox.md."
)

_SYSTEM_PATHS = ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
_INHERITED_VARIABLES = (
    *("PATH", "HOME", "LANG", "LC_ALL", "TMPDIR"),
    *("SYSTEMROOT", "USERPROFILE", "TEMP", "TMP"),
)


@dataclass(frozen=True)
class Sandbox:
    """`command` ends with the Python to run. "{folder}" in it stands for a temporary directory.

    `scratch_directories` are all that is writable in a built-in sandbox, working directory first.
    """

    kind: str
    command: tuple[str, ...]
    scratch_directories: tuple[str, ...] = ()

    @property
    def is_isolated(self) -> bool:
        return bool(self.scratch_directories)

    @property
    def is_reusable(self) -> bool:
        """An instructor's own command is started for each run, since we cannot reset it."""
        return self.kind != "custom"

    def build_environment(self) -> dict[str, str]:
        if self.kind in container.ENGINES:  # for the client: a container inherits no variables
            return dict(os.environ)
        return {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}


@cache
def _supports_tmpfs_size() -> bool:
    """bubblewrap has --size from version 0.7."""
    return "--size" in subprocess.run(["bwrap", "--help"], capture_output=True, text=True).stdout


def create_bubblewrap_sandbox(course_root: Path) -> Sandbox:
    """No network, and no files but the system's programs, this Python and the library."""
    library = (import_module(name).__path__[0] for name in ("hatmatrix", "hatmatrix.data"))
    shared = {*_SYSTEM_PATHS, sys.prefix, sys.base_prefix, *library}
    shared |= {str(Path(path).resolve()) for path in shared}
    mounts = {path: ["--ro-bind-try", path, path] for path in shared}
    # The course is masked if it lies in a shared directory, such as /usr/src.
    root = course_root.resolve()
    masked = [str(root)] if any(map(root.is_relative_to, shared)) else []
    mounts |= {path: ["--tmpfs", path] for path in masked}
    scratch = ["/scratch", "/dev/shm"]
    if not any(Path(path).is_relative_to("/tmp") for path in shared):  # mounts cannot be deleted
        scratch.append("/tmp")
    size = ["--size", str(MAX_DISK_BYTES)] if _supports_tmpfs_size() else []
    mounts |= {path: [*size, "--tmpfs", path] for path in scratch}
    command = [
        *("bwrap", "--unshare-all", "--cap-drop", "ALL", "--new-session", "--die-with-parent"),
        *("--as-pid-1", "--dev", "/dev", "--proc", "/proc"),
        *(word for path in sorted(mounts) for word in mounts[path]),  # parents before children
        *(word for path in ("/", "/dev", *masked) for word in ("--remount-ro", path)),
        *("--chdir", scratch[0], sys.executable),
    ]
    return Sandbox(BUBBLEWRAP, tuple(command), tuple(scratch))


def split_command(command: str, is_windows: bool = os.name == "nt") -> list[str]:
    """Split `command` as a shell does. On Windows a backslash is a path separator."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if is_windows:
        lexer.escape, lexer.quotes = "", '"'
    try:
        return list(lexer)
    except ValueError as error:
        raise HomeworkError(f"The sandbox command {command!r} is invalid: {error}.") from None


def _choose_default() -> str:
    if sys.platform == "linux" and shutil.which("bwrap"):
        return BUBBLEWRAP
    installed = [engine for engine in container.ENGINES if shutil.which(engine)]
    if installed:
        return next(filter(container.is_running, installed), installed[0])
    advice = "Install Docker Desktop or Podman, and start it."
    if sys.platform == "linux":
        advice = "Install one, for example with `sudo apt install bubblewrap`."
    raise HomeworkError(
        "Student code runs inside bubblewrap, Podman or Docker, and none was found. "
        f"{advice} {ALTERNATIVES}"
    )


def create_sandbox(setting: str, course_root: Path, packages: Sequence[str] = ()) -> Sandbox:
    """Resolve `setting`. A container's image is built if need be, with the extra `packages`."""
    setting = setting or _choose_default()
    if setting == NO_SANDBOX:
        return Sandbox(NO_SANDBOX, (sys.executable,))
    words = ["bwrap"] if setting == BUBBLEWRAP else split_command(setting)
    if not words or not shutil.which(words[0]):
        raise HomeworkError(f"The sandbox's program is not installed: {setting}")
    if setting == BUBBLEWRAP:
        return create_bubblewrap_sandbox(course_root)
    if setting in container.ENGINES:
        image = container.ensure_image(setting, packages)
        command = container.build_run_command(setting, image)
        return Sandbox(setting, tuple(command), container.SCRATCH_DIRECTORIES)
    return Sandbox("custom", (*words, sys.executable))
