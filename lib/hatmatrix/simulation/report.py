"""`Verdict`, the result of a simulation check, and its formatting as text and Markdown."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from hatmatrix._display import Displayable, MimeBundle
from hatmatrix._formatting import escape_markdown, format_markdown_table
from hatmatrix.records import CheckFailed, make_record
from hatmatrix.simulation.monte_carlo_error import Estimate

_MAX_TABLE_ROWS = 6
# A detectable gap is inflated before it is rounded, so that rounding never overstates the power.
_GAP_INFLATION = 1.05
_STATUS_TEXT = {True: "agrees", False: "disagrees", None: "cannot tell"}


@dataclass(frozen=True)
class Quantity:
    """The theoretical value and the Monte Carlo estimate of one quantity."""

    label: str
    theory: float
    estimate: Estimate

    @property
    def agrees(self) -> bool:
        return self.min_gap == 0

    @property
    def min_gap(self) -> float:
        """The distance from `theory` to the confidence interval, or 0 if it lies inside."""
        return max(self.estimate.lower - self.theory, self.theory - self.estimate.upper, 0)

    @property
    def max_gap(self) -> float:
        """The distance to the farther limit. Any value this far from `theory` is rejected."""
        return max(self.theory - self.estimate.lower, self.estimate.upper - self.theory)

    @property
    def z_score(self) -> float:
        gap = self.estimate.value - self.theory
        if self.estimate.se:
            return gap / self.estimate.se
        return 0.0 if self.agrees else math.copysign(math.inf, gap)


def format_rounded(value: float, se: float | None = None) -> str:
    """Format `value` to the second significant digit of `se`, or else to two digits of its own.

    >>> format_rounded(3.99612, se=0.0089), format_rounded(0.012345), format_rounded(2.5e-9, 3e-11)
    ('3.9961', '0.012', '2.500e-09')
    """
    if not value or se == 0:
        return f"{value + 0:.6g}"
    exponent = math.floor(math.log10(abs(value) if se is None else se)) - 1
    if -7 <= exponent <= 5:
        return f"{round(value, -exponent) + 0:,.{max(-exponent, 0)}f}"
    digits = math.floor(math.log10(abs(value))) - exponent
    return f"{value:.{digits}e}" if digits >= 0 else "0"


def format_estimate(estimate: Estimate) -> str:
    """Format as "value ± se". A zero `se` is omitted, since "± 0" would claim certainty."""
    value = format_rounded(estimate.value, estimate.se)
    return f"{value} ± {format_rounded(estimate.se)}" if estimate.se else value


def _format_theory(quantity: Quantity) -> str:
    short_text = f"{quantity.theory + 0:.3g}"
    if math.isclose(quantity.theory, float(short_text), rel_tol=1e-12):
        return short_text
    return format_rounded(quantity.theory, quantity.estimate.se)


def format_sample_size_table(quantities: Sequence[Quantity]) -> str:
    """A Markdown table with a row for each sample size."""
    rows = [(quantity.label, format_estimate(quantity.estimate)) for quantity in quantities]
    return format_markdown_table([("Sample size", "Simulated"), ("---", "--:"), *rows])


def format_comparison(quantities: Sequence[Quantity], reps: int) -> str:
    """State the theory and the estimate of the quantity with the largest |z|."""
    worst = max(quantities, key=lambda quantity: round(abs(quantity.z_score), 6))
    sentence = (
        f"The claim is {_format_theory(worst)}; {reps:,} replications give "
        f"{format_estimate(worst.estimate)}."
    )
    if len(quantities) == 1:
        return sentence
    label = escape_markdown(worst.label)
    return f"Of {len(quantities)} entries, {label} is furthest off. {sentence}"


@dataclass(frozen=True, eq=False, repr=False)
class Verdict(Displayable):
    """The result of testing a claim on a simulation. `agrees` is None if it was inconclusive.

    `smallest_gap` is the smallest departure from the theory that would surely be detected.
    """

    claim: str
    under: str
    agrees: bool | None
    finding: str
    smallest_gap: float
    gap_label: str
    quantities: tuple[Quantity, ...]
    draw_plot: Callable[[Any], None]
    details_table: str  # Markdown, for values that `finding` omits

    def require_outcome(self, expects_agreement: bool) -> Self:
        """Display this verdict if it has the expected outcome, and otherwise raise."""
        if self.agrees is None or bool(self.agrees) != expects_agreement:
            prefix = "" if expects_agreement else "A disagreement was expected. "
            advice = "" if self.agrees is False else " Increase reps to detect smaller gaps."
            raise CheckFailed(f"{prefix}{self!r}{advice}")
        return self.show()

    def plot(self, ax: Any = None) -> None:
        """Draw theory over simulation, on `ax` or on a new figure."""
        import matplotlib.pyplot as plt

        self.draw_plot(ax or plt.subplots()[1])

    def _format_power(self) -> str:
        gap = format_rounded(self.smallest_gap * _GAP_INFLATION)
        if not self.gap_label:
            return f" Chance explains a difference of up to {gap}."
        if self.agrees is False:
            return ""
        scope = " in any entry" if len(self.quantities) > 1 else ""
        return f" {self.gap_label} of {gap} or more{scope} would have shown."

    def _format_quantity_table(self) -> str:
        rows = [["Quantity", "Claimed", "Simulated", "Gap that would show"], ["---", *["--:"] * 3]]
        rows += [
            [
                escape_markdown(quantity.label),
                _format_theory(quantity),
                format_estimate(quantity.estimate),
                format_rounded(quantity.max_gap * _GAP_INFLATION),
            ]
            for quantity in self.quantities
        ]
        # The detectable gap is irrelevant once a gap has been detected.
        return format_markdown_table(row if self.agrees else row[:-1] for row in rows)

    def to_mime_bundle(self) -> MimeBundle:
        status = _STATUS_TEXT[self.agrees]
        conditions = f" ({self.under})" if self.under else ""
        claim = f"{self.claim.rstrip('.')}{conditions}."
        outcome = self.finding + self._format_power()
        if 1 < len(self.quantities) <= _MAX_TABLE_ROWS:
            body = f"\n\n{self._format_quantity_table()}"
        elif self.details_table:
            body = f"{outcome}\n\n{self.details_table}"
        else:
            body = outcome
        heading = "✓ **Simulation agrees:**" if self.agrees else "✗ **False, as simulation shows:**"
        assumptions = [self.under] if self.under else []
        return {
            "text/plain": f"Simulation {status}: {claim} {outcome}",
            "text/markdown": f"{heading} {claim} {body}",
        } | make_record("simulation", self.claim, assumptions, f"{status}. {outcome}")
