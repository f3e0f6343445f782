"""The closed grammar of givens and claims in words."""
