"""Fetches NumPy's own wasm wheel, which the page needs only for function exercises."""

import json
import subprocess
import sys
import zipfile
from importlib import metadata

from publish import BuildError
from publish.common import assets


def read_numpy_files() -> dict[str, bytes]:
    """Return the files of the installed NumPy version's wheel for Pyodide, without its tests."""
    from filelock import FileLock

    pyodide = assets.resolve_package("pyodide")
    info = json.loads((pyodide / "pyodide-lock.json").read_bytes())["info"]
    version, platform = metadata.version("numpy"), f"pyemscripten_{info['abi_version']}_wasm32"
    cache_directory = pyodide.parent / ".cache"
    pattern = f"numpy-{version}-*-{platform}.whl"
    with FileLock(pyodide.parent / ".numpy-lock"):  # two builds may start at once
        if not any(cache_directory.glob(pattern)):
            command = [sys.executable, "-m", "pip", "download", f"numpy=={version}", "--no-deps"]
            command += ["--only-binary=:all:", f"--platform={platform}"]
            command += [f"--python-version={info['python']}", f"--dest={cache_directory}"]
            process = subprocess.run(command, capture_output=True, text=True)
            if process.returncode:
                raise BuildError(f"pip could not download {pattern}:\n{process.stderr}")
    with zipfile.ZipFile(next(cache_directory.glob(pattern))) as wheel:
        return {
            name: wheel.read(name)
            for name in wheel.namelist()
            if "/tests/" not in name and not name.endswith(("/", ".pyi", ".h", ".a"))
        }
