"""Audits of the checks themselves: would they detect an error? See docs/checks.md."""
