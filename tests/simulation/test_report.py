import numpy as np
import pytest

from hatmatrix.records import RECORD_MIME, CheckFailed
from hatmatrix.simulation import expect, reject, report
from tests.simulation.samples import REPS, SIGNS


def test_verdict_text_distinguishes_rejections_from_failures():
    finding = "The claim is 1; 10,000 replications give 0.000 ± 0.010."
    bundle = reject.mean("It is 1", SIGNS + 1e-5, 1).to_mime_bundle()
    assert bundle["text/markdown"] == f"✗ **False, as simulation shows:** It is 1. {finding}"
    assert bundle[RECORD_MIME] == {
        "kind": "simulation",
        "statement": "It is 1",
        "assumptions": [],
        "outcome": f"disagrees. {finding}",
    }
    with pytest.raises(CheckFailed) as failure:
        expect.mean("It is 1", SIGNS + 1e-5, 1)
    assert str(failure.value) == f"Simulation disagrees: It is 1. {finding}"
    advice = r" Increase reps to detect smaller gaps\.$"
    with pytest.raises(
        CheckFailed, match=rf"^A disagreement was expected\. Simulation agr.*{advice}"
    ):
        reject.mean("It is 0", SIGNS, 0)
    with pytest.raises(CheckFailed, match=rf"^Simulation cannot tell: Less\..*{advice}"):
        expect.smaller("Less", SIGNS, 0)


@pytest.mark.parametrize(
    ("value", "se", "text"),
    [
        (0.0, 0.5, "0"),
        (-0.0, None, "0"),
        (1 / 3, 0, "0.333333"),
        (-0.0001, 0.5, "0.00"),
        (1234.5, 20, "1,234"),
        (1234567, 1e6, "1,200,000"),
        (123456789, 1e7, "1.23e+08"),
        (1.234e-6, 1e-6, "0.0000012"),
        (1.234e-7, 1e-7, "1.2e-07"),
        (3e-9, 1e-8, "3e-09"),
        (3e-10, 1e-8, "0"),
    ],
)
def test_format_rounded_keeps_two_digits_of_the_standard_error(value, se, text):
    assert report.format_rounded(value, se) == text


def test_theory_is_printed_exactly_only_if_it_has_three_digits():
    for theory, text in (0.125, "0.125"), (0.1251, "0.125"), (1 / 3, "0.333"), (0.001, "0.001"):
        assert expect.mean("", SIGNS + theory, theory).finding.startswith(f"The claim is {text};")
    assert expect.mean("", SIGNS * 20 + 1.251, 1.251).finding.startswith("The claim is 1.25;")


def test_incorrect_constant_has_an_infinite_z_score():
    values = np.column_stack([SIGNS + 0.03, np.full(REPS, 2.0), np.full(REPS, 3.0)])
    verdict = reject.mean("", values, [0, 2, 3.5])
    assert [quantity.z_score for quantity in verdict.quantities] == [
        *[pytest.approx(3, abs=0.001), 0, -np.inf]
    ]
    assert verdict.finding.startswith("Of 3 entries, entry 3 is furthest off.")
    table = verdict.to_mime_bundle()["text/markdown"].splitlines()
    assert (table[2], table[-1]) == ("| Quantity | Claimed | Simulated |", "| entry 3 | 3.5 | 3 |")


def test_verdict_displays_a_sentence_and_a_record():
    values = np.resize([3.0, 5.02], 10_000)
    bundle = expect.mean("$E s^2 = 4$", values, 4, under="normal errors").to_mime_bundle()
    assert bundle["text/markdown"] == (
        "✓ **Simulation agrees:** $E s^2 = 4$ (normal errors). The claim is 4; 10,000 replications "
        "give 4.010 ± 0.010. A gap of 0.071 or more would have shown."
    )
    entry = bundle[RECORD_MIME]
    assert list(entry) == ["kind", "statement", "assumptions", "outcome"]
    assert (entry["kind"], entry["assumptions"]) == ("simulation", ["normal errors"])


def test_zero_rate_is_printed_without_a_standard_error():
    verdict = reject.rate("It covers", np.zeros(1000, dtype=bool), 0.95)
    assert "1,000 replications give 0." in repr(verdict)
    assert "±" not in repr(verdict)
