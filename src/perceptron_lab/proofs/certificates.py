"""Write proofs as JSON. `checker.py` reads them, and shares no code with this."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from perceptron_lab.errors import InputError
from perceptron_lab.proofs.evidence import Conflict, Line
from perceptron_lab.rules.numbers import spell
from perceptron_lab.writing.files import replacing

if TYPE_CHECKING:
    from perceptron_lab.proofs.proof import Proof

FORMAT, VERSION = "perceptron-lab certificate", 1


def certificate(proofs: Sequence["Proof"]) -> dict[str, Any]:
    """The decided proofs about one data set. Numbers go as text, which no reader will round."""
    claims = [_claim(proof) for proof in proofs if proof.evidence is not None]
    if not claims:
        raise InputError(f"There is no certificate, because {proofs[0].obstacle}.")
    question = proofs[0].question
    return {
        "format": FORMAT,
        "version": VERSION,
        "rows": len(question.labels),
        "columns": list(question.names),
        "claims": claims,
    }


def save(certificate: dict[str, Any], path: str | Path) -> None:
    with replacing(path, "certificate") as file:
        file.write(json.dumps(certificate, indent=1).encode())


def _claim(proof: "Proof") -> dict[str, Any]:
    question, evidence = proof.question, proof.evidence
    claim: dict[str, Any] = {
        "positive": None if question.positive_class is None else str(question.positive_class),
        "negative": None if question.negative_class is None else str(question.negative_class),
        "separable": proof.separable,
    }
    if isinstance(evidence, Line):
        claim |= {"w": list(map(spell, evidence.w)), "b": spell(evidence.b)}
    elif isinstance(evidence, Conflict):
        claim |= {
            "rows": list(proof.rows or ()),
            "multipliers": list(map(spell, evidence.multipliers)),
        }
    return claim
