"""Sentences that are defined by their translation into the grammar of clauses."""

import re

from hatmatrix.proof.syntax.english import phrases
from hatmatrix.proof.syntax.english.descriptions import (
    SHAPE,
    SIZE,
    VERB,
)
from hatmatrix.proof.syntax.english.fragments import PARENTHETICAL
from hatmatrix.proof.syntax.english.phrases import GROUP
from hatmatrix.proof.syntax.parsing.tokens import WORD

_SUBJECT_PAIR = r"^(?:[Ll]et )?(?P<first>\S+) and (?P<second>\S+) (?:are|be|denote) "
_IDIOMS = {
    r" (?=-(?:vector|dimensional|component|by-|th\b))|(?<=-by-) |(?<=\b[ij]) (?=th\b)": "",  # $n$-
    r"(?<![._])(?<!_[a-z])(?<!\.d)\.$": "",
    rf" \(({PARENTHETICAL}|[h-t] ?(?:≠|!=) ?[h-t])\)(?=[,;.]|$| {VERB})": r", \1,",
    r"^((?:[Ss]how that )?)([Ff]or (?:all )?[h-t] ?(?:≠|!=) ?[h-t]), ([^;]+)$": r"\1\3 \2",
    r"\bindependent(?:ly)?(?:,| and)? identically distributed\b": "iid",
    r"\b[Tt]he (?:errors|error terms|disturbances)(?= are | have )": "eps_i",
    r"\b[Tt]he (columns|rows) of (\S+) are (linearly independent|orthonormal)(?=[,;]|$)": (
        r"\2 has \3 \1"
    ),
    rf" (?:is|be|denotes?) (?:the j-?th (?:observation|response)|observation j) "
    rf"(?:in|of|from|under) {GROUP}": " is real",
    r" is observation (j ?= ?\S+) (?:in|of) (?:group|treatment) (i ?= ?\S+)$": r" is real, \2, \1",
    r" (is|are|be) such that ": r" \1 real, ",
    r" are the observations in group (?=i ?=)": " are real, ",
    r"(?<= is )(?=row [ij] of )": "the ",
    r"(regress(?:ing|ion of) \S+ on) (\S+) and (\S+)$": r"\1 [\2,\3]",
    _SUBJECT_PAIR + r"(the [^,;]+? (?:on|onto|of|for)) (\S+) and ([^\s,]+)([^,;]*?)"
    r"(?:,? respectively)?$": r"\1 is \3 \4\6; \2 is \3 \5\6",
    _SUBJECT_PAIR + rf"(?P<shape>{SHAPE}) and (?P<other>{SHAPE})(?: matrices)?,? respectively$": (
        r"\1 is \g<shape>; \2 is \g<other>"
    ),
    r"^(?:[Pp]artition|[Ww]rite) (\S+) (?:as|into) (?:\1 ?= ?)?": r"\1 = ",
    r"(\S+) is partitioned (?:conformably )?as (?:\1 ?= ?)?": r"\1 = ",
    r"(?<![^ ,])([A-Z]) ?= ?\1 ?\(X\)(?=,|$| is | with )": r"\1 is a function of X,",
    rf"^(X_?\{{?1\}}?) (?:consists of|contains|is|denotes) the first ({SIZE}) columns of X$": (
        r"X = [\1, X_2], \1 is n × \2"
    ),
}
EXISTENTIAL = re.compile(
    r"^([^,;]+=[^,;]+),? for (?:an?|some) ([^,;]*(?:matrix|vector|scalar)) (\S+?) ?\.?$"
)
_COLUMN_SPACE = rf"(?:C|[Cc]ol) ?\( ?({WORD}) ?\)"
# Each of these says more, or less, as a claim than its translation does.
_GIVEN_IDIOMS = {
    r"^[Uu]nder (H_?\{?[0₀]\}?), ": r"\1: ",
    r",? \(?not necessarily (?:of )?(?:full(?: column)? rank|invertible)\)?": "",
    # A definite matrix is symmetric here.
    r"(?i)^(?!.*(?:definite|\bs?p\.?s?\.?d\b))(.*?),? \(?not necessarily symmetric\)?": r"\1",
    rf"( rank ({SIZE})) ?([<≤]=? ?{SIZE})((?: and .*)?)$": r"\1\4; \2 \3",
    EXISTENTIAL.pattern: r"\3 is a \2; \1",
    rf"^{_COLUMN_SPACE} ?[⊂⊆] ?{_COLUMN_SPACE}$": r"\2 G_{\1,\2} = \1",
    r" is the (?:n ?[×x] ?2 )?(?:design )?matrix (?:with|whose) i-?th row (?:is )?"
    r"[(\[] ?1, ?([a-z])(?:_i|_\{i\}|ᵢ) ?[)\]]$": r" = [1_n, \1]",
    r"^(\S+ is the [^=;]+ (?:entry|element) of) ([A-Z]) ?= ?([^,;=]+)$": r"\2 = \3; \1 \2",
    r" is the (?:sub-?vector|block|part) of (?:β̂|beta_hat|b) (?:that corresponds|corresponding) to "
    r"(\S+)$": r" is the coefficients on \1 in the regression of y on X",
    rf"^(?:[Tt]he {phrases.OLS} estimator|b) is partitioned (?:conformably )?"
    r"into (\S+) and (\S+)$": r"b = [\1; \2]",
}


def rewrite_idioms(line: str, is_claim: bool) -> str:
    """Return `line` with each idiom replaced by its translation."""
    for pattern, translation in (_IDIOMS | ({} if is_claim else _GIVEN_IDIOMS)).items():
        line = re.sub(pattern, translation, line)
    return line
