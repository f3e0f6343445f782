"""The state that the clauses of a draft share."""

from dataclasses import dataclass, field


@dataclass
class Context:
    """What the other clauses of a draft say."""

    limits: dict[str, str] = field(default_factory=dict)  # of each index letter
    random_names: set[str] = field(default_factory=set)
    conditioned_names: set[str] = field(default_factory=set)
    # Names that only words or inference have declared, so that an equation may still define them.
    open_names: set[str] = field(default_factory=set)
    inferred_names: set[str] = field(default_factory=set)
    stated_moments: set[tuple[str, str]] = field(default_factory=set)  # ("E", "u"), ("V", "u")
    is_informal: bool = False
