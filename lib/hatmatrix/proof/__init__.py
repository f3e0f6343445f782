"""Derivations in matrix algebra, machine-checked for all sizes.

>>> m = linear_model()
>>> m.derive('''
...     e'e = (M y)'(M y)    | residual-maker
...         = y'M y          | M symmetric, M idempotent
... ''')
e'e = y'M y: derived, using A3.
>>> m.check("tr(H) = n").verdict
'refuted'
"""

from hatmatrix.proof.checking.citations import CitationError, Facts
from hatmatrix.proof.checking.derivations import Derivation, Judgement, Step, aligned
from hatmatrix.proof.checking.lemmas import LEMMAS, Lemma
from hatmatrix.proof.checking.results import ProofFailed, Result
from hatmatrix.proof.evaluation.refuter import Counterexample
from hatmatrix.proof.model import Model
from hatmatrix.proof.presets import (
    anova_model,
    data_model,
    from_json,
    likelihood_model,
    linear_model,
    simple_model,
)
from hatmatrix.proof.scalars.confirmation import confirm, confirm_maximum, confirm_sign
from hatmatrix.proof.syntax.errors import NotationError
from hatmatrix.proof.syntax.printer import tex, text
from hatmatrix.proof.syntax.scope import Fact
from hatmatrix.proof.syntax.terms import Term

__all__ = [
    "LEMMAS",
    "CitationError",
    "Counterexample",
    "Derivation",
    "Fact",
    "Facts",
    "Judgement",
    "Lemma",
    "Model",
    "NotationError",
    "ProofFailed",
    "Result",
    "Step",
    "Term",
    "aligned",
    "anova_model",
    "confirm",
    "confirm_maximum",
    "confirm_sign",
    "data_model",
    "from_json",
    "likelihood_model",
    "linear_model",
    "simple_model",
    "tex",
    "text",
]
