"""Install hatmatrix inside this directory, then start the course or test it.

    python3 run.py start [DIR] [--no-open]   copy the lessons and open JupyterLab
    python3 run.py test [PYTEST OPTIONS]     run the tests
    python3 run.py execute [NOTEBOOK ...]    re-execute lessons and store their outputs
    python3 run.py uv ...                    any other uv command

On Windows, type py for python3. The course runs on Python 3.15, which uv downloads if it is
missing. Nothing is installed outside .tools and .venv.
"""

import os
import shutil
import signal
import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path

UV_VERSION = "0.14.1"
MIN_PYTHON_VERSION = (3, 8)  # the oldest on which pip installs uv
ROOT = Path(__file__).resolve().parent
TOOLS_DIRECTORY = ROOT / ".tools"
SCRIPTS_DIRECTORY = TOOLS_DIRECTORY / ("Scripts" if os.name == "nt" else "bin")
UV = SCRIPTS_DIRECTORY / ("uv.exe" if os.name == "nt" else "uv")


def is_uv_current() -> bool:
    """Whether UV_VERSION is installed. An older uv may have no download for Python 3.15."""
    if not UV.exists():
        return False
    return subprocess.check_output([str(UV), "--version"]).decode().split()[1] == UV_VERSION


def install_uv() -> None:
    """Install uv in TOOLS_DIRECTORY, which pip allows even if Python is externally managed."""
    print("Setting up. This needs the internet, and takes about a minute.", flush=True)
    if find_spec("ensurepip"):
        venv.create(TOOLS_DIRECTORY, with_pip=True, clear=True, symlinks=os.name != "nt")
        python = SCRIPTS_DIRECTORY / ("python.exe" if os.name == "nt" else "python")
        command = [str(python), "-m", "pip", "install"]
    elif find_spec("pip"):  # Debian and Ubuntu package ensurepip separately from Python
        shutil.rmtree(TOOLS_DIRECTORY, ignore_errors=True)
        command = [sys.executable, "-m", "pip", "install", "--target", str(TOOLS_DIRECTORY)]
    else:
        sys.exit(f"{sys.executable} has no pip. On Debian or Ubuntu: sudo apt install python3-venv")
    if subprocess.call([*command, "--quiet", "--disable-pip-version-check", f"uv=={UV_VERSION}"]):
        sys.exit(f"Could not download uv {UV_VERSION}. Check the connection, and run this again.")


def main(command: str = "", *arguments: str) -> int:
    if sys.version_info < MIN_PYTHON_VERSION:
        required = ".".join(map(str, MIN_PYTHON_VERSION))
        sys.exit(f"run.py requires Python {required} or later; this is {sys.version.split()[0]}.")
    uv_run = ["run", "--project", str(ROOT)]
    if command == "execute":
        lessons = arguments or sorted(map(str, (ROOT / "notebooks").glob("*.ipynb")))
        options = ["--ExecutePreprocessor.record_timing=False", "--coalesce-streams"]
        arguments = ("--execute", "--inplace", *options, *lessons)
    uv_commands = {
        "start": [*uv_run, "--no-dev", "hatmatrix", "start"],
        "test": [*uv_run, "--directory", str(ROOT), "pytest"],
        "execute": [*uv_run, "jupyter", "nbconvert"],
        "uv": [],
    }
    if command not in uv_commands:
        sys.exit(__doc__)
    if not is_uv_current():
        install_uv()
    os.environ.setdefault("UV_PYTHON_INSTALL_DIR", str(TOOLS_DIRECTORY / "python"))
    signal.signal(signal.SIGINT, lambda *_: None)  # the child process handles Ctrl+C
    return subprocess.call([str(UV), *uv_commands[command], *arguments])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
