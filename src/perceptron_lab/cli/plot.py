"""perceptron plot"""

import os
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from perceptron_lab.cli.drawing import draw
from perceptron_lab.cli.options import Columns, Number, Reading, TraceOptions
from perceptron_lab.cli.output import note
from perceptron_lab.errors import InputError
from perceptron_lab.rules.geometry import Boundary
from perceptron_lab.writing.files import check_destinations

if TYPE_CHECKING:
    from perceptron_lab.data.given import ExactData
    from perceptron_lab.data.matrices import Features
    from perceptron_lab.models.model import Model
    from perceptron_lab.networks.network import Network

Figure = Literal[
    "boundary",
    "history",
    "mistakes",
    "rates",
    "animate",
    "proof",
    "hidden",
    "lift",
    "network",
    "activations",
    "unit",
    "update",
]
_TRACED = ("boundary", "history", "mistakes", "rates", "animate", "update", "unit")


def plot(
    figure: Annotated[Figure, Parameter(help="Which figure to draw.")],
    data: Annotated[
        str | None,
        Parameter(
            allow_leading_hyphen=True,
            help="A file or a built-in name. For network: what --model takes. "
            "For activations: names such as step,sigmoid,tanh,relu.",
        ),
    ] = None,
    /,
    *,
    output: Annotated[
        Path,
        Parameter(
            alias="-o", help="A .png, .svg or .pdf file; for animate, a .gif or a .pdf of pages."
        ),
    ],
    model: Annotated[
        str | None,
        Parameter(
            help="For boundary, hidden and unit: a saved model, xor-thresholds, xor-gates, or an "
            'expression such as "a xor b".'
        ),
    ] = None,
    line: Annotated[
        Number, Parameter(help="For boundary and unit: weights and then the bias, as 1,1,-0.5.")
    ] = None,
    rates: Annotated[str | None, Parameter(help="For rates; 0.01,0.1,1 by default.")] = None,
    by: Annotated[
        Literal["update", "epoch"] | None, Parameter(help="For animate: what a frame shows.")
    ] = None,
    step: Annotated[
        int | None, Parameter(help="For update: the step, as trace numbers it.")
    ] = None,
    title: Annotated[str | None, Parameter(help="A title of your own.")] = None,
    options: TraceOptions = TraceOptions(),
    columns: Columns = Columns(),
    reading: Reading = Reading(),
) -> None:
    """Draw a boundary, a run, a proof or a network.

    history, mistakes, rates, animate, update and unit run the rule on DATA, as trace does.
    boundary draws the model that train fits; or a traced run, given an option of the convention;
    or --model or --line. hidden needs --model, and lift needs --features.
    """
    from perceptron_lab.cli.trace import trace_data, trace_settings
    from perceptron_lab.figures.saving import FRAMES, STILLS, check_ending
    from perceptron_lab.models.model import Model

    traced = figure in _TRACED and bool(data) and not (model or line)
    only_step = figure in ("activations", "unit") and options == TraceOptions(
        convention=options.convention, tie=options.tie
    )
    for option, given, applies in [
        ("--model", model, figure in ("boundary", "hidden", "unit")),
        ("--line", line, figure in ("boundary", "unit") and not model),
        ("DATA", data, figure != "unit" or traced),
        ("--rates", rates, figure == "rates"),
        ("--rate", options.rate, figure != "rates"),
        ("--by", by, figure == "animate"),
        ("--step", step is not None, figure == "update"),
        ("An option of the convention", options != TraceOptions(), traced or only_step),
        ("A choice of columns", columns != Columns(), figure not in ("network", "activations")),
    ]:
        if given and not applies:
            raise InputError(f"{option} does not apply to this {figure} figure.")
    for needed, missing in [
        ("DATA, such as xor", not data and figure not in ("activations", "unit")),
        ("--model", not model and figure == "hidden"),
        ('--features, such as "x1*x2"', not columns.features and figure == "lift"),
    ]:
        if missing:
            raise InputError(f"plot {figure} needs {needed}.")
    check_ending(output, FRAMES if figure == "animate" else STILLS)
    check_destinations([(output, "figure")], data, model)
    source, positive = data or "step,sigmoid", columns.positive

    exact = options.rule != "delta"  # its fractions soon outgrow any limit

    def drawn(plot: ModuleType) -> object:
        if figure == "activations":
            return plot.activations(_listed(source), convention=options.convention, tie=options.tie)
        if figure == "network":
            return plot.network(_model(source))
        if traced and figure == "boundary" and options == TraceOptions():
            return plot.boundary(*_trained(source, reading, columns))
        if traced and figure != "rates":
            stop = "converged" if options.epochs else True  # epochs asked for outlast a cycle
            run = trace_data(source, options, reading, columns, stop=stop, exact=exact)
            if run.outcome != "converged":
                note(run.reason)
            if figure == "animate":
                return plot.animate(run, output, by or "update", title=title)
            return plot.update(run, step) if figure == "update" else getattr(plot, figure)(run)
        chosen = _model(model) if model else _line(line) if line else None
        if figure == "unit":
            return plot.unit(chosen, convention=options.convention, tie=options.tie)
        if isinstance(chosen, Model):
            return getattr(plot, figure)(
                chosen, *_model_rows(chosen, source, reading, columns), positive=positive
            )
        plain = replace(columns, features=[]) if figure == "lift" else columns
        rows = _rows(source, reading, plain, options.bipolar)
        X, y, names = rows.floats, rows.labels, rows.names
        if figure == "rates":
            settings = trace_settings(options, len(y))
            settings.update(names=names, seed=options.seed, positive=positive, exact=exact)
            return plot.rates(X, y, _listed(rates or "0.01,0.1,1"), **settings)
        if figure == "proof":
            from perceptron_lab.proofs.deadline import TIME_LIMIT
            from perceptron_lab.proofs.proof import answer, one_or_many, questions_about

            questions = questions_about(rows, positive=columns.positive)
            return plot.proof(one_or_many(answer(question, TIME_LIMIT) for question in questions))
        if figure == "lift":
            return plot.lift(X, y, columns.features, names=names, positive=positive)
        return getattr(plot, figure)(chosen, X, y, names=names, positive=positive)

    draw(output, drawn, title)


def _trained(data: str, reading: Reading, columns: Columns) -> "tuple[Model, Features, list[str]]":
    from perceptron_lab.figures.points import check_classes
    from perceptron_lab.training.options import TrainOptions
    from perceptron_lab.training.report import notes
    from perceptron_lab.training.train import fit_model, load

    options = TrainOptions.of(holdout=0, **vars(columns), **vars(reading))
    with load(data, options) as loaded:
        check_classes(len(loaded.store.stats.classes.names))
        model = fit_model(loaded, options)
        assert model.report
        note(*notes(model.report, loaded.store.stats, loaded.notes))
        note("This is the model that train fits. For the textbook rule's, add --convention A.")
        return model, *loaded.labelled_sample()


def _listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def _line(text: str) -> Boundary:
    *w, b = _listed(text)
    if not w:
        raise InputError("--line takes the weights and then the bias, as 1,1,-0.5.")
    return Boundary(w, b)


def _model(text: str) -> "Model | Network":
    from perceptron_lab.data import builtin
    from perceptron_lab.networks.network import LESSONS
    from perceptron_lab.networks.synthesis import synthesize

    if text in LESSONS:
        return LESSONS[text]()
    if text.isidentifier() and builtin.is_meant(text):
        table = builtin.load(text)
        if table.complete:
            return synthesize(table.y.tolist(), names=table.columns)
        return _trained(text, Reading(), Columns())[0]
    # No expression holds a dot or a slash, and a lone word is more likely a mistyped file.
    if os.path.exists(text) or text.isidentifier() or {".", "/"} & set(text):
        from perceptron_lab.models.file import read_model

        return read_model(text)[0]
    return synthesize(text)


def _rows(data: str, reading: Reading, columns: Columns, bipolar: bool) -> "ExactData":
    from perceptron_lab.cli.loading import left_out_note, load_exact

    rows = load_exact(data, reading, columns, bipolar)
    if rows.left_out:
        note(left_out_note(rows))
    return rows


def _model_rows(
    model: "Model", data: str, reading: Reading, columns: Columns
) -> "tuple[Features, list[str]]":
    """The labelled rows of DATA, read as the model's own were, before any new features."""
    from perceptron_lab.data.columns.categories import ABSENT

    if replace(columns, label=None, positive=None, day_first=None) != Columns():
        raise InputError("A saved model brings its own columns; only --label and --positive apply.")
    scorer = model.scorer(
        data, label=columns.label, day_first=columns.day_first, stream=False, **vars(reading)
    )
    table = scorer.head
    labels = scorer.labels(table)
    if labels is None or not labels[0]:
        raise InputError(f"{table.source} has no labels to draw. Name their column with --label.")
    X, rows, counts = scorer.encode(table, with_formulas=False)
    note(*scorer.notes_on(counts))
    names, codes = labels[0], labels[1][rows]
    return X[codes != ABSENT], [names[code] for code in codes[codes != ABSENT]]
