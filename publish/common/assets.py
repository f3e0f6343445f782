"""Dependencies outside Python: Node, the pinned npm packages and the browsers."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from publish import BuildError

if TYPE_CHECKING:
    from playwright.sync_api import Browser

PUBLISH_DIRECTORY = Path(__file__).parents[1]
_NODE_INSTALL_HINT = (
    "Install Node.js 26 or later, with npm: from https://nodejs.org, or with `brew install node` "
    "or `winget install OpenJS.NodeJS`."
)
_CHROMIUM_INSTALL_HINT = (
    "Chromium was not found. Install it with `apt install chromium` or "
    "`python -m playwright install chromium`, or set CHROMIUM to the path of Chrome or Edge."
)
_FIREFOX_INSTALL_HINT = (
    "Firefox was not found. Install it with `apt install firefox-esr`, or set FIREFOX to its path."
)


def find_node_executable(program: str = "node") -> str:
    """Return the path of `node` or `npm`."""
    if path := shutil.which(program):
        return path
    raise BuildError(f"`{program}` was not found. {_NODE_INSTALL_HINT}")


def resolve_package(name: str) -> Path:
    """Return the directory of a package pinned in package.json, running npm if needed."""
    from filelock import FileLock

    manifest = (PUBLISH_DIRECTORY / "package.json").read_bytes()
    node_modules = PUBLISH_DIRECTORY / "node_modules"
    stamp = node_modules / ".pins"  # written last, so that an interrupted install is repeated
    with FileLock(PUBLISH_DIRECTORY / ".npm-lock"):  # two builds may start at once
        if not stamp.exists() or stamp.read_bytes() != manifest:
            flags = ["--no-package-lock", "--ignore-scripts", "--no-audit"]
            command = [find_node_executable("npm"), "install", *flags]
            shutil.rmtree(node_modules, ignore_errors=True)
            process = subprocess.run(
                command, cwd=PUBLISH_DIRECTORY, capture_output=True, encoding="utf-8"
            )
            if process.returncode:
                raise BuildError(f"npm could not install publish/package.json:\n{process.stderr}")
            stamp.write_bytes(manifest)
    return node_modules / name


def copy_package_files(name: str, output_directory: Path, *patterns: str) -> None:
    """Copy a package's files that match `patterns`, and its licence, into one flat directory."""
    package_directory = resolve_package(name)
    output_directory.mkdir(parents=True, exist_ok=True)
    for pattern in patterns:
        if not (paths := list(package_directory.glob(pattern))):
            raise BuildError(f"The npm package {name} has no file matching {pattern!r}.")
        for path in paths:
            shutil.copyfile(path, output_directory / path.name)
    for path in package_directory.glob("LICEN[CS]E*"):
        shutil.copyfile(path, output_directory / f"{package_directory.name}-{path.stem}.txt")


def copy_shared_scripts(output_directory: Path) -> None:
    """Write the scripts that the site and the slides share."""
    shutil.copytree(PUBLISH_DIRECTORY / "common" / "static", output_directory, dirs_exist_ok=True)


def copy_katex(output_directory: Path) -> None:
    """Write `katex.min.css` and its fonts, which typeset pages need."""
    copy_package_files("katex", output_directory, "dist/katex.min.css")
    copy_package_files("katex", output_directory / "fonts", "dist/fonts/*.woff2")


def copy_fonts(output_directory: Path) -> None:
    """Write `fonts.css`, which defines "Source Serif 4", "Source Sans 3" and "Source Code Pro"."""
    stylesheets = []
    for family in ("source-serif-4", "source-sans-3", "source-code-pro"):
        name = f"@fontsource-variable/{family}"
        copy_package_files(name, output_directory / "files", "files/*-wght-*.woff2")
        stylesheets += [
            (resolve_package(name) / css).read_text("utf-8")
            for css in ("wght.css", "wght-italic.css")
        ]
    stylesheet = "\n".join(stylesheets).replace(" Variable'", "'")
    (output_directory / "fonts.css").write_text(stylesheet, "utf-8")


def find_chromium(fallback_path: str = "") -> str:
    """Return the browser's path: $CHROMIUM, else the system's, else `fallback_path`."""
    configured_path = os.environ.get("CHROMIUM")
    names = [configured_path] if configured_path else ["chromium", "google-chrome", fallback_path]
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    raise BuildError(_CHROMIUM_INSTALL_HINT)


def find_firefox() -> str:
    """Return the browser's path: $FIREFOX, else the system's."""
    if path := shutil.which(os.environ.get("FIREFOX") or "firefox"):
        return path
    raise BuildError(_FIREFOX_INSTALL_HINT)


@contextmanager
def launch_browser(
    name: Literal["chromium", "firefox"] = "chromium", download_directory: Path | None = None
) -> Iterator[Browser]:
    """Launch a headless browser. A thread can have only one open at a time."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        if name == "firefox":
            # This channel uses WebDriver BiDi. The default needs Playwright's patched build.
            # A page from the back-forward cache has no load event, which Playwright waits for.
            launch = partial(
                playwright.firefox.launch,
                channel="moz-firefox",
                firefox_user_prefs={"browser.sessionhistory.max_total_viewers": 0},
            )
            path = find_firefox()
        else:
            flags = ["--enable-unsafe-swiftshader"]  # software WebGL
            launch = partial(playwright.chromium.launch, args=flags)
            path = find_chromium(playwright.chromium.executable_path)
        with launch(executable_path=path, downloads_path=download_directory) as browser:
            yield browser
