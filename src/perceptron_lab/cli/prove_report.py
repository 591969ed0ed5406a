"""What `prove` found beyond the verdicts: as plain values, in words, and in a certificate."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from perceptron_lab.cli.options import Columns, Reading
from perceptron_lab.cli.output import note
from perceptron_lab.data.given import ExactData
from perceptron_lab.errors import InputError
from perceptron_lab.proofs import certificates, report
from perceptron_lab.proofs.blame import Blame
from perceptron_lab.proofs.certificates import spelled
from perceptron_lab.proofs.deadline import TIME_LIMIT, Deadline, OutOfReach
from perceptron_lab.proofs.exact_margin import root
from perceptron_lab.proofs.proof import JointProof, Proof, Proofs
from perceptron_lab.proofs.widest import MistakeBound, Widest
from perceptron_lab.rules.numbers import spell
from perceptron_lab.writing.document import Block, Heading, Paragraph, count

_RUN_SECONDS, _RUN_EPOCHS = 10, 10_000_000


class RealRun(NamedTuple):
    updates: int
    epochs: int


class Findings(NamedTuple):
    proof: Proof
    margin_asked: bool = False
    widest: Widest | None = None
    bound: MistakeBound | None = None
    run: RealRun | None = None
    blame: Blame | None = None
    time_limit: float = TIME_LIMIT  # for the exact fractions, which only JSON asks for


def look_further(proof: Proof, widest: bool, blame: bool, time_limit: float | None) -> Findings:
    limit = {} if time_limit is None else {"time_limit": time_limit}
    if blame and proof.separable is False:
        return Findings(proof, blame=proof.blame(**limit))
    if widest and any(proof.w or ()):
        run = _real_run(proof, min(time_limit or TIME_LIMIT, _RUN_SECONDS))
        margins = proof.widest(**limit), proof.mistake_bound(**limit)
        return Findings(proof, True, *margins, run, time_limit=time_limit or TIME_LIMIT)
    return Findings(proof)


def document(findings: list[Findings]) -> Iterator[Block]:
    proofs = [found.proof for found in findings]
    yield from report.overview(proofs) if len(proofs) > 1 else report.document(*proofs)
    for found in findings:
        question = found.proof.question
        if len(proofs) > 1 and (found.margin_asked or found.blame):
            yield Heading(
                f"{question.positive_class} against {question.negative_class or 'the rest'}"
            )
        if found.blame:
            yield report.blame(question, found.blame)
        if found.margin_asked:
            yield from report.widest(question, found.widest)
            took = "did not finish in the time allowed"
            if run := found.run:
                took = f"took {count(run.updates, 'update')} in {count(run.epochs, 'epoch')}"
            yield Paragraph(
                *report.bound(question, found.bound), f" A real run, in file order, {took}."
            )


def summary(
    proofs: Proofs | JointProof, findings: list[Findings], rows: ExactData
) -> dict[str, Any]:
    about = {
        "separable": proofs.separable,
        "columns": rows.names,
        "left_out_lines": rows.left_out,
        "unused_columns": rows.unused,
        "fit_intercept": proofs.verdicts()[0].question.fit_intercept,
    }
    if isinstance(proofs, JointProof):
        about |= {"classes": proofs.classes, "rows": len(rows.labels)} | _evidence(proofs)
        return about | ({"rivals": proofs.rivals} if proofs.rivals else {})
    each = list(map(_summary, findings))
    return about | each[0] if len(each) == 1 else about | {"rows": len(rows.labels), "proofs": each}


def _summary(found: Findings) -> dict[str, Any]:
    proof, question = found.proof, found.proof.question
    values: dict[str, Any] = {
        "positive": question.positive_class,
        "negative": question.negative_class,
        "rows": len(question.points),
        "separable": proof.separable,
    }
    values |= _evidence(proof)
    if found.widest:
        values["margin_bounds"] = [str(end) for end in found.widest.margin_bounds]
    if found.bound:
        values["updates_bounds"] = list(map(spell, found.bound.updates_bounds))
    if found.widest and (widest := found.widest.exact(found.time_limit)):
        support = report.numbered(question, widest.support)
        margin = str(root(widest.margin_squared))
        values["widest"] = _line(widest.w, widest.b) | {"margin": margin, "support_lines": support}
    if found.bound and (bound := found.bound.exact(found.time_limit)):
        values["bound"] = {
            "R": str(root(bound.radius_squared)),
            "gamma": str(root(bound.margin_squared)),
            "updates": spell(bound.updates),
            "real_run": found.run and found.run._asdict(),
        }
    if blame := found.blame:
        lines = report.numbered(question, blame.rows)
        values["blame"] = {"lines": lines, "at_least": blame.at_least, "fewest": blame.fewest}
    return values


def _evidence(proof: Proof | JointProof) -> dict[str, Any]:
    if proof.separable:
        return _line(proof.w, proof.b) | {"chance_separable": report.chance(proof)}
    if proof.rows:
        lines = report.numbered(proof.question, proof.rows)
        return {"conflict_lines": lines, "multipliers": spelled(proof.multipliers)}
    return {"obstacle": proof.obstacle}


def _line(w: Any, b: Any) -> dict[str, Any]:
    return {"w": spelled(w), "b": spelled(b)}


def _real_run(proof: Proof, seconds: float) -> RealRun | None:
    """The textbook algorithm that the theorem is about, in float64."""
    from perceptron_lab.learners.dataset import MemoryDataset
    from perceptron_lab.learners.settings import Settings
    from perceptron_lab.training.driver import fit

    points, positive = proof.question.points, proof.question.positive
    settings = Settings(_RUN_EPOCHS, scale=False, shuffle=False, keep="last", stop="converged")
    settings = settings._replace(fit_intercept=proof.question.fit_intercept)
    deadline = Deadline(seconds)
    with suppress(OutOfReach, InputError):  # numbers may be beyond the range of a float
        codes = positive.astype(np.int32)
        result = fit(
            MemoryDataset(points.floats, codes, 2), settings, progress=lambda *_: deadline.check()
        )
        if result.converged:
            return RealRun(sum(result.mistakes), len(result.mistakes))
    return None


def save_certificate(
    certificate: dict[str, Any] | None, path: Path, reading: Reading, columns: Columns
) -> None:
    """With the options that `verify` needs to read the same rows."""
    if certificate is None:
        note("Nothing was decided, so no certificate was saved.")
        return
    how_read = {"reading": vars(reading), "columns": vars(columns)}
    certificates.save(certificate | {"options": how_read}, path)
    note(f"Saved the certificate to {path}.")
