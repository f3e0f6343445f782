"""A clause, and the distribution of its predicate over several subjects."""

import re
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Literal

from hatmatrix.proof.syntax.english.descriptions import Description, make_unknown_words_error
from hatmatrix.proof.syntax.errors import NotationError

INDEX_SUFFIX = re.compile(r"(?:_\{?[ijst]{1,2}\}?|[ᵢⱼ]+)$")


@dataclass(frozen=True)
class Clause:
    """A relation or a declaration in symbols (`text`), or `text` in words about `subject`.

    A range has an index letter as its subject, and the limit as its text. The subject "groups"
    says that j counts the members of a group. A range on a line of its own is a remark.
    """

    kind: Literal["symbols", "words", "range"]
    text: str
    subject: str = ""
    description: Description = field(default_factory=Description)
    distinct: tuple[tuple[str, str], ...] = ()
    is_introduced: bool = False  # by "let" or "where"
    is_remark: bool = False  # on a side of the relation next to it, or the noun before a subject
    # The quantified letters of its line, with their limits. "For all i" has an empty limit.
    ranges: tuple[tuple[str, str], ...] = ()
    name: str = ""  # of the hypothesis
    subjects: tuple[str, ...] = ()  # all that share the predicate
    is_leading: bool = False  # after "where"


def expand_subjects(clause: Clause) -> list[Clause]:
    """Return a clause on each subject of `clause`, and on each pair that its predicate relates."""
    subjects, description = clause.subjects, clause.description
    flags, relation = description.flags, ""
    joint = flags & {"identical", "independent", "uncorrelated"}
    if "independent" in flags and flags & {"vector", "matrix", "row"}:
        is_statistical = replace(description, flags=flags - joint).is_random
        if not is_statistical:
            raise NotationError('Write "independent random vectors", or "[u v] has full rank".')
    if len(subjects) < 2:
        if "pairwise" in flags:
            raise make_unknown_words_error(clause.text, clause.text, 'Write "u\'v = 0".')
        return [replace(clause, subject=subject) for subject in subjects] or [clause]
    if flags & {"matrix", "vector"} and not description.phrase:  # a plural has no article
        flags |= {"indefinite"}
    if "fixed" in flags and any(re.fullmatch("[A-Z]|Sigma|Omega|[ΣΩ]", x) for x in subjects):
        flags -= {"default scalar", "constant"}  # "A and b are constants"
    description = replace(description, flags=flags)
    is_distributive = flags & {"matrix", "each"} and "pairwise" not in flags
    # Books call idempotent matrices orthogonal if their product is 0.
    is_distributive = is_distributive and "idempotent" not in description.properties
    if "orthogonal" in description.properties and not is_distributive:
        relation = "orthogonal"
    is_ambiguous = "covariance" in flags or (relation and "orthonormal" in flags)
    is_ambiguous = is_ambiguous or ("stacked" in flags and not joint and "each" not in flags)
    if is_ambiguous or (joint and (relation or "each" in flags)):
        raise NotationError(
            f'"{clause.text}" may describe each of {", ".join(subjects)}, or each pair. Write '
            """relations such as "u'v = 0", "Cov[u, v] = c" or "V[u] = c"."""
        )
    related = list(subjects)
    if relation:
        properties = tuple(name for name in description.properties if name != "orthogonal")
        description = replace(description, properties=properties, flags=flags - {"pairwise"})
    elif joint:
        relation = "uncorrelated with" if joint == {"uncorrelated"} else "independent of"
        stems = [INDEX_SUFFIX.sub("", subject) for subject in subjects]
        has_entries = stems != related and len(set(stems)) > 1
        is_specified = description.mean and description.variance
        if not is_specified if "identical" in flags else has_entries:
            raise NotationError(
                f"Say which entries of {' and '.join(subjects)} are uncorrelated, and give their "
                'moments separately, as in "Cov[u, v] = 0" and "V[u] = sigma^2 I".'
            )
        related = stems if has_entries else related
        description = description if has_entries else replace(description, flags=flags - joint)
    single = replace(clause, description=description)
    clauses = [replace(single, subject=subject) for subject in subjects]
    for first, second in combinations(related, 2) if relation else ():
        pair = Description(partners=((relation, second),))
        clauses.append(replace(clause, subject=first, description=pair, subjects=(first,)))
    return clauses
