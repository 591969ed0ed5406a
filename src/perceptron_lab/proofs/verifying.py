"""`lab.verify`: hand a certificate and its data to the independent checker."""

import json
from pathlib import Path
from typing import Any

from perceptron_lab.data import given
from perceptron_lab.errors import InputError
from perceptron_lab.proofs import checker
from perceptron_lab.proofs.points import as_points


def verify(X: Any, y: Any, certificate: dict[str, Any] | str | Path) -> bool:
    """Whether a certificate, or the file that holds one, proves its claims about X and y."""
    if isinstance(certificate, str | Path):
        certificate = read_certificate(certificate)
    points = as_points(X)
    try:
        checker.check(certificate, points.written, given.label_list(y, len(points)), points.width)
    except checker.Rejected:
        return False
    return True


def read_certificate(path: str | Path) -> dict[str, Any]:
    try:
        certificate = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read the certificate {path}: {error.strerror}.") from None
    except (ValueError, RecursionError):
        certificate = None
    if not (isinstance(certificate, dict) and certificate.get("format") == checker.FORMAT):
        raise InputError(f"{path} is not a certificate, or is truncated.")
    if certificate.get("version") != checker.VERSION:
        raise InputError(f"{path} was saved by a newer Perceptron Lab. Upgrade to check it.")
    return certificate
