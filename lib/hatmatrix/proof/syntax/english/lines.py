"""The grammar of a line: clauses that are joined by conjunctions, and their quantifiers.

    line     = fragment {conjunction fragment}
    fragment = quantifier | [introduction] (relation [predicate] | subject [predicate] | predicate)
    subject  = [determiner] [noun phrase] formula

A fragment is consumed whole. What is not a word of this grammar or of a predicate is part of a
formula, and so reaches the expression parser, which accepts no English.
"""

import re
from dataclasses import dataclass, field, replace

from hatmatrix.proof.syntax import parser
from hatmatrix.proof.syntax.english.clauses import INDEX_SUFFIX, Clause, expand_subjects
from hatmatrix.proof.syntax.english.descriptions import (
    ARBITRARY,
    DESCRIPTION_HINT,
    SHAPE,
    VERB,
    Description,
    find_description,
    is_english_word,
    make_unknown_words_error,
    parse_description,
)
from hatmatrix.proof.syntax.english.fragments import (
    GROUP_SIZE,
    GROUPS,
    RESTRICTION,
    SIGN,
    UNIVERSAL,
    get_remark_subject,
    list_index_letters,
    split_fragments,
    split_limit_chain,
    split_noun_phrase,
    split_predicate,
    validate_no_bounded_list,
)
from hatmatrix.proof.syntax.english.idioms import rewrite_idioms
from hatmatrix.proof.syntax.english.line_breaks import join_lines
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.parser import (
    ENUMERATION,
    RANGE,
    split_top_level,
)
from hatmatrix.proof.syntax.parsing.tokens import WORD
from hatmatrix.proof.syntax.parsing.words import split_symbols

_ASSUMING = r"suppose|assume|also|here|now|further(?:more)?|then|that"
_MODEL = r"the (?:true |linear )?(?:regression )?model(?: is| be)?|the null hypothesis"
_INTRODUCTION = re.compile(
    rf"(?:(?:(?P<defines>let|define|set|put|write|partition)|{_ASSUMING}|{_MODEL})(?::? |:?$))*"
    r"(?-i:H_?\{?[0₀]\}? ?:(?!=) ?)?",
    re.IGNORECASE,
)
_SENTENCE_OPENING = re.compile(r"(?:consider|given|under|in(?= the))(?::? |:$)", re.IGNORECASE)
_CLAIM_OPENING = re.compile(r"(?:show|prove|verify) that ", re.IGNORECASE)
_COLON_FORM = re.compile(r"((?:[^\s,:=\[(]+ ?, ?)*[^\s,:=\[(]+) ?:(?!=)(.*)")
_PAIR_WORDS = re.compile(r"(?:uncorrelated with|independent of|orthogonal to) $")
_SIGN_WORDS = r"^is (?:positive|negative|non-?zero|non-?negative)$"
_NUMBER = r"[-−]?[\d./]+"
_BOUND = re.compile(
    rf"(?:{_NUMBER} ?[<≤]=? ?)?\|?{WORD}\|? ?(?:[<>]=?|[≤≥≠]|!=) ?(?:\w+|{_NUMBER})"
)
_UNIVERSAL_HINT = 'A given cannot hold for all values of a symbol. State the consequence: "A = 0".'
_SUBJECT_HINT = 'Name its subject, as in "u has mean 0" or "A is invertible".'


@dataclass
class _LineParser:
    line: str
    is_claim: bool
    clauses: list[Clause] = field(default_factory=list)
    ranges: list[tuple[str, str]] = field(default_factory=list)
    ranged_letters: set[str] = field(default_factory=set)  # as the i of "i = 1, …, n"
    pending: list[str] = field(default_factory=list)  # the A of "A and B are …"
    pending_noun: str = ""  # the "matrices" of "the matrices A and B"
    may_be_condition: bool = False  # the x of "given x, u ~ …" is pending
    antecedent: int | None = None  # the index of the clause that a bare predicate continues
    scope_start: int = 0  # the index of the first clause that the next quantifier applies to
    is_quantified: bool = False
    quantifier_run: str = ""  # the quantifiers since the last clause, with their separators

    def add_clause(self, clause: Clause) -> None:
        if self.is_quantified:
            self.scope_start, self.is_quantified = len(self.clauses), False
        self.antecedent = len(self.clauses)
        self.clauses.append(clause)

    def add_words(self, subjects: list[str], predicate: str, is_remark: bool = False) -> None:
        source = f"{subjects[-1]} {predicate}"
        description = parse_description(predicate, source)
        self.add_clause(
            Clause("words", predicate, "", description, is_remark=is_remark, subjects=(*subjects,))
        )

    def add_restriction(self, match: re.Match[str]) -> bool:
        """Restrict each clause in scope that has both letters. False if `match` is a relation."""
        pair, is_used = (match[2], match[3]), False
        for index, clause in list(enumerate(self.clauses))[self.scope_start :]:
            if set(pair) <= list_index_letters(" ".join([*clause.subjects, clause.text])):
                self.clauses[index] = replace(clause, distinct=(*clause.distinct, pair))
                is_used = True
        if not is_used and (match[1] or (self.clauses and "i" in pair)):
            parser.validate_distinct_pairs([pair], [], match[0])
        return is_used

    def add_parenthetical(self, fragment: str) -> bool:
        """Add a quantifier or the sizes of groups. False if `fragment` is neither."""
        if match := RESTRICTION.fullmatch(fragment):
            return self.add_restriction(match)
        if match := RANGE.fullmatch(fragment):
            letters = re.findall(r"\w", match["letters"])
            self.ranges += [(c, match["limit"]) for c in letters]
            self.ranged_letters.update(letters)
        elif match := UNIVERSAL.fullmatch(fragment):
            self.ranges += [(c, "") for c in re.findall(r"\b\w\b", match[1])]
        elif not self.is_claim and (match := GROUP_SIZE.fullmatch(fragment)):
            self.ranges += [("j", match[match.lastindex or 0]), ("groups", "")]
        elif not self.is_claim and (match := GROUPS.fullmatch(fragment)):
            self.ranges += [("i", match[1]), ("groups", ""), *[("j", match[2])] * bool(match[2])]
        elif fragment.startswith("as ") and self.clauses:
            last = self.clauses[-1]
            formulas = " ".join([last.text, *last.description.relations])
            return parser.is_redundant_limit(formulas, fragment)
        else:
            return False
        return True

    def continue_description(self, separators: str, predicate: str) -> None:
        """Add a `predicate` that has no subject of its own."""
        assert self.antecedent is not None
        last = self.clauses[self.antecedent]
        description = parse_description(predicate, predicate)
        is_relative = separators.endswith(("which", "that"))
        if last.kind == "symbols":
            subjects = [get_remark_subject(last.text)]
            is_apposition = predicate.startswith(("a ", "an ")) and separators == ","
            is_relative |= is_apposition and bool(re.search(rf"= ?{WORD}$", last.text))
            # In "y = X b + u with mean 0", the predicate may describe y or u.
            is_ambiguous = not subjects[0] or not is_relative or description.is_random
            if re.search("[~∼]", last.text):  # a rank may be that of the variance
                is_joint = description.flags & {"independent", "uncorrelated"} and self.antecedent
                is_ambiguous = bool(description.properties or description.rank or is_joint)
        else:
            subjects = list(last.subjects)
            # In "u has variance v, positive", the property may describe u or v.
            is_bare = separators == "," and not re.match(VERB, predicate)
            is_property = description.properties and not last.description.rank
            is_apposition = is_bare and bool(is_property or description.relations)
            is_ambiguous = last.description.ends_with_formula and bool(
                is_relative
                or is_apposition
                or (last.description.partners and "and" not in separators)
            )
            is_ambiguous |= last.text.startswith(("is ", "has ")) and predicate.startswith("are ")
        if is_ambiguous or re.search("[;.]|where|such|satisf", separators):
            raise make_unknown_words_error(predicate, self.line, _SUBJECT_HINT)
        if last.kind == "symbols":
            self.add_words(subjects, predicate, is_remark=True)
        elif predicate.startswith(("both ", "each ", "all ")) and len(subjects) == 1:
            described = [name for clause in self.clauses for name in clause.subjects]
            described = list(dict.fromkeys(described))
            if len(described) != 2 or any(clause.kind != "words" for clause in self.clauses):
                raise make_unknown_words_error(predicate, self.line, _SUBJECT_HINT)
            self.add_words(described, predicate)
        elif last.distinct or last.description.phrase or description.phrase:
            self.add_words(subjects, predicate, last.is_remark)
        else:
            merged = last.description.merge(description)
            text = f"{last.text} and {predicate}"
            self.clauses[self.antecedent] = replace(last, text=text, description=merged)

    def add_relation(self, relation: str, separators: str, is_introduced: bool) -> None:
        sign = re.search(f"!=|:=|{SIGN.pattern}", relation)
        left = relation[: sign.start()].strip() if sign else ""
        is_list = all(re.fullmatch(WORD, name) for name in [*self.pending, left])
        is_prose = any(is_english_word(x) and not re.match("S[xy]", x) for x in self.pending)
        is_conditional = self.may_be_condition and separators == "," and sign and sign[0] in "=~∼"
        if self.pending and (is_prose or is_conditional or not is_list):
            raise make_unknown_words_error(self.pending[0], self.line, DESCRIPTION_HINT)
        bounded = re.match(r"(?:\d+ ?[<≤]=? ?)?([ijlst]) ?[=<>≤≥≠!]", relation)
        if bounded and bounded[1] in list_index_letters(self.line):
            raise NotationError(
                f"{bounded[1]} is an index, and its only restriction is i != j.", relation
            )
        subjects, tail = [*self.pending, left], relation[sign.start() :] if sign else ""
        distribution = re.fullmatch(r"[~∼] ?(?:\^\{?([a-z.]+)\}?)? ?(.+)", tail)
        if distribution and (INDEX_SUFFIX.search(left) or re.search("i.?i.?d|ind|NID", tail)):
            self.add_words(subjects, " ".join(filter(None, ["are", *distribution.groups()])))
        else:
            is_leading = separators.endswith("where")
            relations = [*(f"{name} {tail}" for name in self.pending), relation]  # a, c > 0
            for text in (part for chain in relations for part in split_limit_chain(chain)):
                clause = Clause("symbols", text, is_introduced=is_introduced or is_leading)
                self.add_clause(replace(clause, is_leading=is_leading))

    def validate_no_index_condition(self, separators: str, fragment: str) -> None:
        """Raise for "x_i = 0 where z_i > 0", which may restrict i or state a further relation."""
        last = self.clauses[-1] if self.clauses else None
        if not last or not re.search("where|with|such|satisf|which", separators):
            return
        has_free_index = list_index_letters(
            " ".join([*last.subjects, last.text])
        ) & list_index_letters(fragment)
        is_formula = list_index_letters(SIGN.split(last.text)[-1])
        follows_quantifier = self.is_quantified and "," not in separators
        is_aggregate = re.search(r"[∑Σ~∼]|sum|\b(?:E|V|[Vv]ar|[Cc]ov)\b", fragment)
        is_restricting = (last.kind == "symbols" or last.description.properties) and (
            follows_quantifier or not is_formula
        )
        if has_free_index and is_restricting and not is_aggregate:
            hint = 'The only condition on indices is "for i != j". Join two givens with "and".'
            raise make_unknown_words_error(fragment, self.line, hint)

    def validate_no_quantified_symbol(self, subject: str, predicate: str) -> None:
        """Raise for "A x = 0, where x is any vector", which may hold for one x or for all."""
        last = self.clauses[-1] if self.clauses else None
        if not last or subject in last.subjects or not ARBITRARY.search(predicate):
            return
        source, used = last.text, last.description
        if last.kind == "symbols":
            left = re.split(f":|{SIGN.pattern}", source)[0].strip()
            is_definition = re.fullmatch(rf"({WORD})\*?(?:\(.*\))?", left)
            source = is_definition[1] if is_definition else source
        else:
            source = " ".join([*last.subjects, *(partner for _, partner in used.partners)])
        if set(split_symbols(subject)) <= set(split_symbols(source)):
            raise make_unknown_words_error(predicate, self.line, _UNIVERSAL_HINT)

    def validate_claim_separators(self, separators: str, fragment: str) -> None:
        """Raise unless `fragment` is a further claim, and cannot be a condition on the last."""
        predicate = split_predicate(fragment)[1]
        is_adjective = predicate and not re.search(VERB, predicate)
        is_bound = _BOUND.fullmatch(fragment) or is_adjective or re.search(_SIGN_WORDS, predicate)
        conjunction = separators.strip(",;.")
        is_condition = (
            conjunction not in ("and", "but")
            if conjunction
            else bool(is_bound and self.clauses and not self.pending)
        )
        if is_condition:
            hint = 'State a condition as a given, and join two claims with "and".'
            raise make_unknown_words_error(f"{conjunction} {fragment}".strip(), self.line, hint)

    def validate_no_leading_restriction(self, separators: str, fragment: str) -> None:
        """Raise if a detached "for i ≠ j" may restrict `fragment`, and not the clause before it."""
        run = self.quantifier_run
        match = RESTRICTION.search(run)
        is_detached = re.match(r"[^ ,]|, (?:[Ff]or|∀|when|if)|,\S", run)
        if not match or not is_detached or separators.strip(","):
            return
        if {match[2], match[3]} <= list_index_letters(fragment):
            hint = 'Write "for i != j" after the relation that it restricts, with no comma.'
            raise make_unknown_words_error(fragment, self.line, hint)

    def add_fragment(self, separators: str, fragment: str) -> None:
        if self.add_parenthetical(fragment):
            self.is_quantified = True
            self.quantifier_run += f"{separators} {fragment}"
            return
        self.validate_no_leading_restriction(separators, fragment)
        self.quantifier_run = ""
        self.validate_no_index_condition(separators, fragment)
        is_opening = not self.clauses or bool(re.search("[;.]", separators))
        self.is_quantified |= is_opening
        opening = _CLAIM_OPENING if self.is_claim else _SENTENCE_OPENING
        if is_opening and (match := opening.match(fragment)):
            fragment = fragment[match.end() :]
            self.may_be_condition = match[0].lower().startswith(("given", "under"))
        introduction = _INTRODUCTION.match("" if self.is_claim else fragment)
        assert introduction
        if not (fragment := fragment[introduction.end() :]):
            return
        has_verb = re.match(rf"(?:both |each |all |also )?{VERB}", fragment)
        found = None if introduction[0] else find_description(fragment)
        if has_verb or (found and "unparsed" not in found.flags):
            if self.pending:  # a quantifier stood between the subjects and their predicate
                self.add_statement(separators, self.pending.pop(), fragment, False)
                return
            if self.antecedent is not None:
                self.continue_description(separators, fragment)
                return
        if self.is_claim:
            self.validate_claim_separators(separators, fragment)
        is_complete = introduction[0] or re.match("is an? ", self.pending_noun)
        if self.pending and (is_complete or separators.strip(",") not in ("", "and")):
            self.flush_pending()
        determiner = re.match("(?i)(?:(some)|every|any|all|each) (?!of )", fragment)
        noun, fragment = split_noun_phrase(fragment)
        if noun and self.pending:
            self.flush_pending()
        self.pending_noun = noun or self.pending_noun
        head, predicate = split_predicate(fragment)
        self.validate_no_quantified_symbol(head, predicate or noun)
        if determiner and determiner[1] and (self.is_claim or list_index_letters(head)):
            raise make_unknown_words_error(determiner[1], self.line, "Name the symbol or entry.")
        if determiner and not determiner[1] and not list_index_letters(head):
            self.ranges += [(str(name), "") for name in split_symbols(SIGN.split(head)[0])]
        if predicate or SIGN.search(head) or ":" in head:
            self.add_statement(separators, head, predicate, bool(introduction["defines"]))
        elif separators == "and" and not self.pending and self.may_extend_object():
            raise make_unknown_words_error(head, self.line, DESCRIPTION_HINT)
        else:
            self.pending.append(head)

    def may_extend_object(self) -> bool:
        """Return whether a name may be a second object, as in "u is orthogonal to v and w"."""
        last = self.clauses[-1].description if self.clauses else Description()
        return last.ends_with_formula and bool(last.partners or last.relations)

    def add_statement(
        self, separators: str, head: str, predicate: str, is_introduced: bool
    ) -> None:
        noun, subjects = self.pending_noun, [*self.pending, head]
        is_relation = bool(len(split_top_level(head, f":|{SIGN.pattern}")) > 1 or not predicate)
        if is_relation:
            head = head if self.is_claim else head.removesuffix(" holds")
            self.add_relation(head, separators, is_introduced)
            subjects[-1] = get_remark_subject(head)
            if not subjects[-1] and (noun or predicate):
                raise make_unknown_words_error(predicate or noun[3:], self.line, _SUBJECT_HINT)
        self.pending, self.pending_noun, antecedent = [], "", self.antecedent
        self.may_be_condition = False
        if noun:
            self.add_words(subjects, noun, is_relation or self.is_claim)
            self.antecedent = antecedent
        if len(subjects) > 1 and re.match(r"(?:is|has)\b", predicate):  # "… with v and w, z is …"
            raise make_unknown_words_error(subjects[0], self.line, DESCRIPTION_HINT)
        if predicate:
            self.add_words(subjects, predicate, is_relation)

    def flush_pending(self) -> None:
        """Add the subjects that have no predicate: "a matrix A", or the y_ij before its ranges."""
        subjects, self.pending = self.pending, []
        if self.pending_noun and not self.is_claim:
            self.add_words(subjects, self.pending_noun)
        elif self.ranges and not self.is_claim and all(map(INDEX_SUFFIX.search, subjects)):
            self.add_words(subjects, "are real")
        elif self.clauses:
            raise make_unknown_words_error(subjects[0], self.line, DESCRIPTION_HINT)
        else:  # the expression parser reports what is missing
            self.add_clause(Clause("symbols", ", ".join(subjects)))
        self.pending_noun = ""

    def replace_enumeration(self, match: re.Match[str]) -> str:
        """Return x_i for x_1, …, x_n, or x_j if each is related to each entry of a subject."""
        before, after = match.string[: match.start()], match.string[match.end() :]
        is_second = before.endswith(" and ") and re.match(r" are (?:\w+ )?orthogonal", after)
        letters = list_index_letters(ENUMERATION.sub(r"\1_i", re.split("[;.] ", before)[-1]))
        is_paired = (is_second or _PAIR_WORDS.search(before)) and letters == {"i"}
        self.ranges.append((letter := "j" if is_paired else "i", match[3] or match[4]))
        is_operand = before.rstrip().endswith(("|", "(", "["))
        return match[0] if is_operand else f"{match[1]}_{letter}{match[2] or ''}"

    def validate_ranged_letters(self) -> None:
        """Raise for "b_j = 0 for i = 1, …, 2", whose range may be meant for the index j."""
        source = " ".join(x for clause in self.clauses for x in (*clause.subjects, clause.text))
        used = list_index_letters(source)
        unused, unranged = self.ranged_letters - used, used - {c for c, _ in self.ranges}
        for name in {c for c, limit in self.ranges if not limit} - used - {*"ijn", "groups"}:
            message = f"{name} is a symbol, not an index. {_UNIVERSAL_HINT}"
            raise NotationError(message, self.line)
        if unused and (unranged := unranged & set("ijlst")):
            raise NotationError(
                f"The range on {min(unused)} is on no index of this given: delete it, or put it "
                f"on {min(unranged)}."
            )

    def parse_line(self) -> list[Clause]:
        line = rewrite_idioms(self.line, self.is_claim)
        validate_no_bounded_list(line)
        for separators, fragment in split_fragments(
            ENUMERATION.sub(self.replace_enumeration, line)
        ):
            self.add_fragment(separators, fragment)
        if self.pending:
            self.flush_pending()
        if not self.is_claim:
            self.validate_ranged_letters()
        ranges = [(c, re.sub("[{}]", "", limit).replace("ᵢ", "_i")) for c, limit in self.ranges]
        return [
            *(
                Clause("range", limit, c, is_remark=not self.clauses)
                for c, limit in ranges
                if limit or c == "groups"
            ),
            *(replace(c, ranges=(*ranges,)) for x in self.clauses for c in expand_subjects(x)),
        ]


def parse_claim_clauses(source: str) -> list[Clause]:
    """Return the clauses of the statement `source`, which is in the plain notation."""
    line = join_lines(source)
    clauses = _LineParser(line, is_claim=True).parse_line()
    for index, clause in enumerate(clauses):
        if re.fullmatch("(?:is|are) the identity(?: matrix)?", clause.text):
            clauses[index] = replace(clause, kind="symbols", text=f"{clause.subject} = I")
    return [clause for clause in clauses if clause.kind != "range"] or [Clause("symbols", line)]


def parse_given_clauses(source: str) -> list[Clause]:
    """Return the clauses of the given `source`, which is in the plain notation."""
    line = join_lines(source)
    if (colon_form := _COLON_FORM.fullmatch(line)) and not SIGN.search(line):
        if not re.search(rf"(?<!\w){SHAPE}(?!\w)", line) or not re.search(
            "matrix|vector|rank|definite|symm|idem|inv", colon_form[2]
        ):
            return [Clause("symbols", line)]
        line = f"{colon_form[1]} be {colon_form[2].strip()}"
    if re.fullmatch(rf"{WORD} (not )?fixed", line):
        return [Clause("symbols", line)]
    clauses = _LineParser(line, is_claim=False).parse_line()
    # A shape comes first, since it may take over a name that another clause uses.
    clauses.sort(
        key=lambda c: (c.kind != "range", c.kind != "words" or c.is_remark, not c.is_leading)
    )
    return clauses or [Clause("symbols", line)]
