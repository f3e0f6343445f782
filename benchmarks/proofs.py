"""Time the proof checker on the tests' identities: `python -m benchmarks.proofs`."""

import statistics
import subprocess
import sys
import time
import tomllib
from pathlib import Path

from hatmatrix.proof import Model, anova_model, from_json, linear_model, simple_model

STATEMENT_DIRECTORY = Path(__file__).parents[1] / "tests" / "proof"
COLD_START_SCRIPT = """
import sys, time
start = time.perf_counter()
from hatmatrix.proof import linear_model
imported = time.perf_counter()
linear_model().prove("H H = H")
print(f"import {imported - start:.2f} s, first verdict {time.perf_counter() - imported:.2f} s,",
      "NumPy loaded" if "numpy" in sys.modules else "no NumPy")
"""
# True statements that lack a hypothesis or are beyond the prover, so that every search is used up.
UNDECIDED_STATEMENTS = [
    (linear_model(intercept=True), "SSR/SST = 1 - SSE/SST"),
    (linear_model(), "(k - 1)/(k - 1) = 1"),
    (linear_model(), "(1 - H_ii)/(1 - H_ii) = 1"),
    (linear_model(), "plim(b) = beta"),
    (linear_model(), "b ~ N(beta, sigma^2 C)"),
    (linear_model().without("A4"), "E[b] = beta"),
    (linear_model().given("M invertible"), "H = H"),
    (linear_model(random_design=True), "V[b] >= sigma^2 E[X'X]^-1"),
    (simple_model(), "SSR/SST = Sxy^2/(Sxx Syy)"),
    (anova_model(), "n_i <= N"),
    (Model("v: positive"), "log(v) <= v - 1"),
    (Model("A, B: k x k", "B >= 0", "A >= B"), "det(A) >= det(B)"),
    (linear_model(), "H_ij^2 <= 1/4 + H_ii"),
    (linear_model(), "E[(b'b)^3] >= (E[b'b])^3"),
    (linear_model(normal=True), "E[(e'e)^4] >= (E[e'e])^4"),
    (linear_model(normal=True).given("E[eps'eps] = 0"), "M X = 0"),
    (linear_model(random_design=True).given("M invertible"), "E[b] = beta"),
]


def time_statements(path: Path, key: str, expected_verdict: str) -> list[tuple[float, str]]:
    """Seconds for each statement under `key`. A model's first includes generating its instances."""
    times = []
    for group in tomllib.loads(path.read_text(encoding="utf-8")).values():
        model = from_json(group["model"])
        for statement in group.get(key, ()):
            start = time.perf_counter()
            result = model.check(statement)
            times.append((time.perf_counter() - start, statement))
            if result.verdict != expected_verdict:
                raise SystemExit(result.text)
    return times


def time_undecided_statements() -> list[tuple[float, str]]:
    times = []
    for model, statement in UNDECIDED_STATEMENTS:
        start = time.perf_counter()
        if (result := model.check(statement)).verdict != "undecided":
            raise SystemExit(result.text)
        times.append((time.perf_counter() - start, statement))
    return times


def print_times(label: str, times: list[tuple[float, str]]) -> None:
    median = statistics.median(seconds for seconds, _ in times)
    max_seconds, slowest = max(times)
    print(
        f"{len(times)} {label}, median {1000 * median:.0f} ms, "
        f"worst {1000 * max_seconds:.0f} ms ({slowest})"
    )


def main() -> None:
    subprocess.run([sys.executable, "-c", COLD_START_SCRIPT], check=True)
    for path in (
        STATEMENT_DIRECTORY / "identities.toml",
        STATEMENT_DIRECTORY / "fresh_identities.toml",
    ):
        for key, expected_verdict in (("true", "proved"), ("false", "refuted")):
            times = time_statements(path, key, expected_verdict)
            print_times(f"{expected_verdict} in {path.stem}", times)
    print_times("undecided", time_undecided_statements())


if __name__ == "__main__":
    main()
