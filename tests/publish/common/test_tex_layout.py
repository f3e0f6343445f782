"""Line breaking of TeX displays."""

from publish.common.tex_layout import Step, parse_steps, prevent_breaks_in_brackets, split_formulas


def test_parse_steps_reads_aligned_derivation():
    matrix = r"\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}"
    rows = ["&a + b", rf"&= {matrix} && \quad \text{{why}}", "&= c", r"&\qquad A1"]
    chain = r"\begin{aligned}" + r" \\ ".join(rows) + r"\end{aligned}"
    assert parse_steps(chain) == [
        Step("a + b", f"= {matrix}", r"\text{why}"),
        Step("", "= c", "A1"),
    ]
    assert parse_steps(r"\begin{aligned} a &= b & c &= d \end{aligned}") == []


def test_split_formulas_splits_at_top_level_only():
    assert split_formulas(r"a = 1, \qquad \left(b \quad c\right)") == [
        "a = 1,",
        r"\left(b \quad c\right)",
    ]
    assert split_formulas(r"\left( a, \  b\right)") == ["a,", "b"]
    assert split_formulas(r"\left(a\right) \ \left(b\right)") == [
        r"\left(a\right) \ \left(b\right)"
    ]


def test_prevent_breaks_in_brackets_skips_top_level_groups_and_scripts():
    actual = prevent_breaks_in_brackets(r"a - (b - c^- + {d - e}) - f")
    assert actual == r"a - (b -\nobreak  c^- +\nobreak  {d - e}) - f"
