# Detects when a new release of a dependency changes a lesson's output.
name: Newest dependencies

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest # has Chrome
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.x"
          check-latest: true
      - uses: actions/setup-node@v7
        with:
          node-version: latest
      - name: Install with pip, which does not read uv's pins
        run: |
          python -m pip install --upgrade pip
          python -m pip install -e . --group dev --group site --group book --group homework
      - run: python -m pytest -q -m "not published" # with the exhaustive tests
      - name: Move the npm pins to the newest versions, for this run only
        if: ${{ !cancelled() }}
        working-directory: publish
        run: jq -r '.dependencies | keys[] + "@latest"' package.json | xargs npm install --save-exact --no-package-lock --ignore-scripts
      - run: python -m pytest -q -m published
        if: ${{ !cancelled() }}
