"""perceptron prove"""

import json
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from perceptron_lab.cli.drawing import check_plot, draw
from perceptron_lab.cli.options import Columns, Data, Output, Reading
from perceptron_lab.cli.output import emit, progress_bar
from perceptron_lab.errors import InputError
from perceptron_lab.writing.document import Block, Paragraph, listing
from perceptron_lab.writing.files import check_destinations
from perceptron_lab.writing.formats import write

UNDECIDED = 3  # the exit status


def prove(
    data: Data,
    /,
    *,
    certificate: Annotated[
        Path | None, Parameter(alias="-c", help="Save the evidence here.")
    ] = None,
    pairs: Annotated[
        bool, Parameter(help="Each pair of classes, not each against the rest.")
    ] = False,
    joint: Annotated[
        bool, Parameter(help="All classes at once: can the argmax rule get every row right?")
    ] = False,
    bias: Annotated[
        bool,
        Parameter(negative="--no-bias", help="Allow a bias, or only lines through the origin."),
    ] = True,
    widest: Annotated[
        bool,
        Parameter(help="If separable: the widest margin, and the convergence theorem's bound."),
    ] = False,
    blame: Annotated[
        bool, Parameter(help="If not: the rows whose removal would make it so.")
    ] = False,
    logistic: Annotated[
        bool, Parameter(help="Does a logistic regression have a finite estimate? If not, why not?")
    ] = False,
    time_limit: Annotated[
        float | None,
        Parameter(help="Seconds for each question; by default 60, and 10 for --blame."),
    ] = None,
    plot: Annotated[Path | None, Parameter(help="Draw the proof, as PNG, SVG or PDF.")] = None,
    out: Output = Output(),
    columns: Columns = Columns(),
    reading: Reading = Reading(),
) -> int:
    """Prove whether a line separates the classes."""
    from perceptron_lab.cli import prove_report
    from perceptron_lab.cli.loading import left_out_note, load_exact
    from perceptron_lab.proofs.deadline import TIME_LIMIT
    from perceptron_lab.proofs.proof import (
        JointProof,
        Proofs,
        answer,
        answer_jointly,
        collected,
        jointly,
        questions_about,
    )

    format = out.chosen("csv")
    check_plot(plot)
    check_destinations([(out.output, "text"), (certificate, "certificate"), (plot, "figure")], data)
    limit = TIME_LIMIT if time_limit is None else time_limit
    if logistic:
        from perceptron_lab.cli.prove_logistic import prove_logistic

        if pairs or widest or blame or plot or joint:
            raise InputError(
                "--logistic does not go with --pairs, --joint, --widest, --blame or --plot."
            )
        decided = prove_logistic(data, reading, columns, bias, limit, out, certificate)
        return 0 if decided else UNDECIDED
    if joint and (pairs or widest or blame):
        raise InputError("--joint does not go with --pairs, --widest or --blame.")
    findings = []
    proofs: Proofs | JointProof
    with progress_bar("Reading") as show:
        rows = load_exact(data, reading, columns)
        questions = list(questions_about(rows, pairs, columns.positive, bias))
        if joint:
            show("Deciding")
            proofs = answer_jointly(jointly(questions), limit)
        else:
            for done, question in enumerate(questions):
                total = len(questions) if len(questions) > 1 else None
                show(f"Deciding {question.positive_class}", done, total)
                proof = answer(question, limit)
                findings.append(prove_report.look_further(proof, widest, blame, time_limit))
            proofs = collected(found.proof for found in findings)

    if certificate:
        is_decided = any(proof.evidence for proof in proofs.verdicts())
        # The features' own names would give away every word and category.
        sources = {"columns": list(rows.sources or rows.names)}
        saved = proofs.certificate() | sources if is_decided else None
        prove_report.save_certificate(saved, certificate, reading, columns)
    if format == "json":
        emit([json.dumps(prove_report.summary(proofs, findings, rows))], out.output)
    else:
        blocks: list[Block] = []
        if rows.left_out:
            blocks.append(Paragraph(left_out_note(rows)))
        if rows.unused:
            blocks.append(Paragraph(f"Columns not used: {listing(rows.unused)}."))
        blocks += proofs.document() if joint else prove_report.document(findings)
        emit(write(blocks, format, out.standalone), out.output)
    draw(plot, lambda figures: figures.proof(proofs))
    return UNDECIDED if any(proof.separable is None for proof in proofs.verdicts()) else 0
