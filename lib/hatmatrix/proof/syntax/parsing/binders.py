"""The indices that summation signs bind."""

import re
from dataclasses import dataclass, field, replace

from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.parsing.tokens import Token
from hatmatrix.proof.syntax.parsing.tree import Binder, Node

_LIMITS = re.compile(r"(?:([a-z])(?:,?(?!\1)([a-z]))?)?(?:(?(1)=)(\d)(?:(?:\.\.+|,…,|to|:)(.+))?)?")


@dataclass
class BinderReader:
    source: str
    outer_letters: frozenset[str] | None = None  # the letters that are free outside every sum
    needs_outer_letters: bool = False
    bound_letters: list[str] = field(default_factory=list)

    def read_binders(self, sign: Token, adjacent_letters: set[str]) -> list[Binder]:
        """Return the binders of `sign`. The signs directly before it bind `adjacent_letters`."""
        lower, upper = sign.value
        if match := re.fullmatch(r"(?:([a-z])(?:=1)?[,:](?=\1))?([a-z])(?:≠|!=)([a-z1-9])", lower):
            is_named, letter, excluded = match.groups()
            is_reused = letter in adjacent_letters and not is_named
            if is_reused and excluded.isalpha() and excluded not in self.bound_letters:
                return [Binder(excluded, upper, letter)]  # ∑_i ∑_{i≠j}
            if not is_reused and (is_named or excluded in ("i", *"123456789", *self.bound_letters)):
                return [Binder(letter, upper, excluded)]
            # With j used nowhere else, a sum over i ≠ j is over both.
            self.needs_outer_letters = True
            if excluded in (self.outer_letters or ()):
                return [Binder(letter, upper, excluded)]
            is_used = letter in (*self.bound_letters, *(self.outer_letters or ()))
            if is_used or (letter != "i" and self.outer_letters is not None):
                raise NotationError(
                    "This sum may be single or double: write sum_{j != i} for a single sum, or "
                    "sum_i sum_{j != i}.",
                    self.source,
                    sign.position,
                )
            return [Binder(letter, upper), Binder(excluded, upper, letter)]
        match = _LIMITS.fullmatch(lower)
        if not match or match[3] not in (None, "1", "2") or (match[4] and upper):
            message = "A sum runs from 1 or 2 to a size, or over j != i."
            raise NotationError(message, self.source, sign.position)
        letters = [match[1] or "", *filter(None, [match[2]])]
        excluded = "1" if match[3] == "2" else ""
        is_implicit = not (lower or upper)
        return [Binder(letter, match[4] or upper, excluded, is_implicit) for letter in letters]

    def name_binders(self, binders: list[Binder], body: Node, sign: Token) -> list[Binder]:
        """Give each sign that has no subscript the index that the summand leaves free."""
        if len(binders) > 1 and not binders[0].letter and binders[-1].excluded.isalpha():
            named = {binder.letter for binder in binders}
            is_pair = binders[-1].excluded in named  # the two signs of ∑∑_{i≠j}
            letter = binders[1].letter if is_pair else binders[-1].excluded
            upper = binders[0].upper or (binders[1].upper if is_pair else "")
            binders = [Binder(letter, upper), *binders[1 + is_pair :]]
        count = sum(not binder.letter for binder in binders)
        if not count:
            return binders
        unbound = body.letters - {binder.letter for binder in binders}
        letters = sorted(unbound.difference(self.bound_letters) or unbound)
        if len(letters) > count:
            self.needs_outer_letters = True
            if self.outer_letters is None:
                return [*map(Binder, letters), *(b for b in binders if b.letter)]
            letters = [letter for letter in letters if letter not in self.outer_letters]
        elif len(letters) < count and set(letters) <= {"i", "j"}:
            letters = [c for c in "ij" if all(c != binder.letter for binder in binders)][:count]
        if len(letters) != count:
            message = "It is unclear which index this sum is over: write sum_i or sum_j."
            raise NotationError(message, self.source, sign.position)
        return [b if b.letter else replace(b, letter=letters.pop(0)) for b in binders]
