# Tests everything, and publishes the site from the default branch if the tests pass.
name: Pages

on:
  push:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test-and-build:
    runs-on: ubuntu-latest # has Chrome
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: python run.py uv sync --all-groups
      - run: python run.py uv run ruff check .
      - run: python run.py uv run ruff format --check .
      - run: python run.py uv run mypy
      - run: python run.py test -q
      - run: python run.py test -q -m exhaustive
      - run: python run.py test -q -m published
      - run: python run.py uv run python -m publish site
      - uses: actions/upload-pages-artifact@v5
        with:
          path: build/site

  # Instructors mark on their own laptops. These runners cannot start a Linux container, so the
  # tests mark with no sandbox.
  homework:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: python run.py uv sync --all-groups
      - run: python run.py uv run --all-groups python -m playwright install chromium
      - run: >-
          python run.py uv run --all-groups pytest -q -m "published or not published"
          tests/test_homework.py tests/publish/homework

  publish:
    needs: test-and-build
    if: github.event_name != 'pull_request' && github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
