"""Converts TeX to Typst math, in one run of pandoc for the whole book."""

import json
import re
import subprocess

import pypandoc

from publish import BuildError

_PLACEHOLDER_PATTERN = re.compile("\0(\\d+)\0")
# Pandoc's output is semantically correct. These rewrites correct its spacing and fonts.
_TEX_REWRITES = [
    (r"\\[;:]", r"\\ "),  # else a space of no width
    (r"\\!", ""),  # else a whole em backwards
    (r"(?<=\d)\{,\}(?=\d)", r"\\text{,}"),
    (r"\\substack\{((?:[^{}]|\{[^{}]*\})*)\}", r"\\begin{matrix}\1\\end{matrix}"),
    (r"\\mathrm\{([A-Za-z]{2,})\}", r"\\text{\1}"),
]
_TYPST_REWRITES = [
    # A bare string is an operator's name.
    (r'(?<!upright\()(?<!: )(?<![^\s(^_])"([A-Za-z]+)"', r'op("\1")'),
    # Typst would print the spaces that pandoc writes on either side of words.
    (r' ?upright\(("(?:[^"\\]|\\.)*")\) ?', r"#math-text(\1);"),
    (r" ?(?:\\\||\bbar\.v(?![.\w])) ?", '#math.class("normal", "|");'),
    (r"\bmacron\(", "overbar("),
]
# A matrix sets its fractions at script size, at which five or more digits are hard to read.
_LONG_FRACTION_PATTERN = re.compile(r"(?<![\w.^])(?:\d{5,} / \d+|\d+ / \d{5,})(?![\w.^])")


class FormulaConverter:
    """Returns a placeholder for each formula, and substitutes all of them at the end."""

    def __init__(self) -> None:
        self._indices: dict[str, int] = {}
        self._locations: dict[str, str] = {}

    def add_formula(self, tex: str, location: str) -> str:
        self._locations.setdefault(tex, location)
        return f"\0{self._indices.setdefault(tex, len(self._indices))}\0"

    def substitute_formulas(self, sources: dict[str, str]) -> dict[str, str]:
        converted = list(
            map(
                self._postprocess_formula,
                self._indices,
                _convert_formulas(list(self._indices)),
                strict=False,
            )
        )
        return {
            name: _PLACEHOLDER_PATTERN.sub(lambda match: converted[int(match[1])], source)
            for name, source in sources.items()
        }

    def _postprocess_formula(self, tex: str, typst_source: str) -> str:
        # Pandoc passes through what it cannot parse as text, with its dollar signs escaped.
        if not typst_source.startswith("$"):
            raise BuildError(f"{self._locations[tex]}: pandoc cannot parse the formula ${tex}$")
        typst_source = typst_source[1:-1].strip()
        for pattern, replacement in _TYPST_REWRITES:
            typst_source = re.sub(pattern, replacement, typst_source)
        if "matrix}" in tex:
            typst_source = _LONG_FRACTION_PATTERN.sub(r"display(\g<0>)", typst_source)
        return typst_source


def _convert_formulas(formulas: list[str]) -> list[str]:
    def run_pandoc(text: str, *options: str) -> str:
        command = [pypandoc.get_pandoc_path(), "--wrap=none", *options]
        process = subprocess.run(command, input=text, capture_output=True, encoding="utf-8")
        if process.returncode:
            raise BuildError(f"pandoc failed.\n{process.stderr}")
        return process.stdout

    document = json.loads(run_pandoc("", "--to=json"))
    for tex in formulas:
        for pattern, replacement in _TEX_REWRITES:
            tex = re.sub(pattern, replacement, tex)
        document["blocks"] += [
            {"t": "Para", "c": [{"t": "Math", "c": [{"t": "InlineMath"}, tex]}]},
            {"t": "RawBlock", "c": ["typst", "// end"]},
        ]
    typst_source = run_pandoc(json.dumps(document), "--from=json", "--to=typst")
    return [formula.strip() for formula in typst_source.split("// end")[:-1]]
