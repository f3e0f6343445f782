"""Choosing a sandbox, and the commands that are built. No container engine is started."""

import shutil
import subprocess
from pathlib import Path

import pytest

from publish.homework import HomeworkError
from publish.homework.execution import container
from publish.homework.execution.sandbox import AUTOMATIC, create_sandbox, split_command


@pytest.mark.parametrize(
    ("command", "is_windows", "expected"),
    [
        (r"C:\Tools\box.exe --dir {folder}", True, [r"C:\Tools\box.exe", "--dir", "{folder}"]),
        (r'"C:\Program Files\box.exe" \\host\a', True, [r"C:\Program Files\box.exe", r"\\host\a"]),
        (r"C:\Users\O'Brien\box.exe #1", True, [r"C:\Users\O'Brien\box.exe", "#1"]),
        (r"box 'a b' c\ d", False, ["box", "a b", "c d"]),
    ],
)
def test_split_command_follows_the_platform(command, is_windows, expected):
    assert split_command(command, is_windows) == expected


@pytest.fixture
def install_engines(monkeypatch):
    """Mock the engines, with no bubblewrap. Returns the commands run, and each build's files."""

    def install(installed, running):
        commands, files = [], {}

        def run_engine(*command):
            commands.append(command)
            if command[1] == "build":
                root = Path(command[-1])
                paths = filter(Path.is_file, root.rglob("*"))
                files.update({p.relative_to(root).as_posix(): p.read_bytes() for p in paths})
            succeeds = {"info": command[0] in running, "image": bool(files), "build": True}
            return subprocess.CompletedProcess(command, 0 if succeeds[command[1]] else 1)

        monkeypatch.setattr(shutil, "which", lambda name: name if name in installed else None)
        monkeypatch.setattr(container, "_run_engine", run_engine)
        return commands, files

    return install


@pytest.mark.parametrize("engine", container.ENGINES)
def test_default_without_bubblewrap_is_a_limited_container(install_engines, tmp_path, engine):
    commands, files = install_engines(container.ENGINES, [engine])
    command = create_sandbox(AUTOMATIC, tmp_path, ["pytest"]).command
    assert command[:2] == (engine, "run")
    assert {
        *("--network=none", "--read-only", "--cap-drop=ALL", "--user=65534:65534", "--interactive"),
        *("--memory=4294967296", "--pids-limit=256", "--tmpfs=/tmp:rw,mode=1777,size=268435456"),
    } <= set(command)
    assert not [word for word in command if word.startswith(("-v", "--volume", "--mount", "--env"))]
    assert {"hatmatrix/homework.py", "hatmatrix/data/wages.csv", "Dockerfile"} <= set(files)
    assert f"pytest=={pytest.__version__}\n".encode() in files["requirements.txt"]
    assert create_sandbox(engine, tmp_path, ["pytest"]).command == command
    assert [words[3] for words in commands if words[1] == "build"] == [command[-2]]


def test_stopped_engine_is_reported(install_engines, tmp_path):
    install_engines(["docker"], [])
    with pytest.raises(HomeworkError, match="docker is installed, but.*Start Docker Desktop"):
        create_sandbox(AUTOMATIC, tmp_path)
