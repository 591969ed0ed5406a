"""Write proofs as JSON, and hand them to `checker.py`, which shares no code with the solver."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from perceptron_lab.data import given
from perceptron_lab.errors import InputError
from perceptron_lab.proofs import checker
from perceptron_lab.proofs.evidence import Conflict, Question
from perceptron_lab.proofs.joint import JointConflict, JointVerdict
from perceptron_lab.proofs.logistic.design import needs_reading, read_data
from perceptron_lab.proofs.points import as_points
from perceptron_lab.proofs.report import AnyQuestion, AnyVerdict
from perceptron_lab.rules.numbers import spell
from perceptron_lab.writing.files import replacing

_VERSION_1_KEYS = {"positive", "negative", "separable", "w", "b", "rows", "multipliers"}


def certificate(proofs: Sequence[AnyVerdict]) -> dict[str, Any]:
    """The decided proofs about one data set. Numbers go as text, which no reader will round."""
    claims = [_claim(proof) for proof in proofs if proof.evidence is not None]
    if not claims:
        raise InputError(f"There is no certificate, because {proofs[0].obstacle}.")
    return of_claims(proofs[0].question, claims)


def of_claims(question: AnyQuestion, claims: list[dict[str, Any]]) -> dict[str, Any]:
    """A claim is about the question's classes unless it names its own."""
    no_bias = {} if question.fit_intercept else {"fit_intercept": False}
    claims = [_classes(question) | claim | no_bias for claim in claims]
    # Version 1 serves where it can, so that copies of the older checker still do.
    plain = all(claim.keys() <= _VERSION_1_KEYS for claim in claims)
    return {
        "format": checker.FORMAT,
        "version": 1 if plain else checker.VERSION,
        "rows": len(question.labels),
        "columns": list(question.names),
        "claims": claims,
    }


def save(certificate: dict[str, Any], path: str | Path) -> None:
    with replacing(path, "certificate") as file:
        file.write(json.dumps(certificate, indent=1).encode())


def _classes(question: AnyQuestion) -> dict[str, Any]:
    if not isinstance(question, Question):
        return {"classes": list(map(str, question.classes))}
    return {
        "positive": None if question.positive_class is None else str(question.positive_class),
        "negative": None if question.negative_class is None else str(question.negative_class),
    }


def _claim(proof: AnyVerdict) -> dict[str, Any]:
    claim = _classes(proof.question) | {"separable": proof.separable}
    if isinstance(proof.evidence, Conflict | JointConflict):
        multipliers = spelled(proof.evidence.multipliers)
        claim |= {"rows": list(proof.rows or ()), "multipliers": multipliers}
    else:
        claim |= {"w": spelled(proof.w), "b": spelled(proof.b)}
    if isinstance(proof, JointVerdict) and proof.rivals:
        claim["rivals"] = list(map(str, proof.rivals))
    if not proof.question.fit_intercept:
        claim.pop("b", None)
    return claim


def spelled(numbers: Any) -> Any:
    """A number, or nested lists of them, as text."""
    return list(map(spelled, numbers)) if isinstance(numbers, list | tuple) else spell(numbers)


def verify(X: Any, y: Any, certificate: dict[str, Any] | str | Path) -> bool:
    """Whether a certificate, or the file that holds one, proves its claims about X and y."""
    if isinstance(certificate, str | Path):
        certificate = read_certificate(certificate)
    if is_logistic(certificate) and needs_reading(X, y):
        data = read_data(X, y)
        written, labels, width = data.written, data.labels, len(data.names)
    else:
        points = as_points(X)
        written, labels, width = points.written, given.label_list(y, len(points)), points.width
    try:
        checker.check(certificate, written, labels, width)
    except checker.Rejected:
        return False
    return True


def is_logistic(certificate: Any) -> bool:
    match certificate:
        case {"claims": [{"separation": _}]}:
            return True
    return False


def read_certificate(path: str | Path) -> dict[str, Any]:
    try:
        certificate = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read the certificate {path}: {error.strerror}.") from None
    except (ValueError, RecursionError):
        certificate = None
    if not (isinstance(certificate, dict) and certificate.get("format") == checker.FORMAT):
        raise InputError(f"{path} is not a certificate, or is truncated.")
    if certificate.get("version") not in range(1, checker.VERSION + 1):
        raise InputError(f"{path} was saved by a newer Perceptron Lab. Upgrade to check it.")
    return certificate
