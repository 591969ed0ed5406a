"""`lab.solve`: find out whether data needs a line, new features, a hidden layer or a kernel."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data import given
from perceptron_lab.data.columns.encoder import Chunk
from perceptron_lab.data.columns.exact import exact_data
from perceptron_lab.data.columns.kinds import SPARSE_INPUT, Input, Kind
from perceptron_lab.data.columns.schema import Schema
from perceptron_lab.data.columns.values import read_values
from perceptron_lab.data.matrices import Features, check_finite
from perceptron_lab.data.table import Table
from perceptron_lab.errors import InputError
from perceptron_lab.models.model import Model, TrainingColumns
from perceptron_lab.proofs import report
from perceptron_lab.proofs.evidence import Question
from perceptron_lab.proofs.points import as_points
from perceptron_lab.proofs.proof import JointProof, Proof, pose, questions_about
from perceptron_lab.rules.geometry import default_names
from perceptron_lab.training.model_search import LabelledRows, ModelSearch
from perceptron_lab.training.trials import Trial, choose, mcnemar_z, most_accurate
from perceptron_lab.writing.document import Block, Paragraph, TableBlock, percent
from perceptron_lab.writing.formats import render

TIME_LIMIT = 30.0


@dataclass(frozen=True, repr=False)
class Solution:
    """Every model tried, and the one chosen. Printing it gives the table."""

    trials: list[Trial]
    chosen: Trial  # one of the next two
    simplest: Trial  # that no other clearly beats
    most_accurate: Trial
    solved: bool  # False if the choice does no better than guessing the commonest class
    guessing: float  # that guess's accuracy
    out_of_time: bool
    classes: NDArray[Any]

    @property
    def kind(self) -> str:
        """One of "line", "features", "hidden" and "kernel"."""
        return self.chosen.kind

    @property
    def features(self) -> tuple[str, ...]:
        return self.chosen.features

    @property
    def proof(self) -> Proof | JointProof | None:
        """Whether a line separates the classes in the original columns, judged exactly.

        For three or more classes it is about the argmax rule, which the models use.
        None for a file with no row that can be, as when each has a gap.
        """
        return self.trials[0].proof

    @property
    def model(self) -> Model:
        return self.chosen.model

    def predict(self, X: Any) -> NDArray[Any]:
        return self.classes[self.model.predictor.predict(self._features_of(X))]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Rows × `classes`, calibrated on the cross-validated scores."""
        predictor, calibration = self.model.predictor, self.model.calibration
        assert calibration
        scores = predictor.scores(self._features_of(X))
        return calibration.probabilities(predictor, scores, predictor.choose(scores))

    def _features_of(self, X: Any) -> Features:
        model, encoder = self.model, self.model.encoder
        expected, names = (
            model.columns and model.columns.has_header and model.columns.names,
            given.column_names(X),
        )
        if expected and names and names != expected:
            raise InputError(f"The columns must be {expected}, not {names}.")
        X = as_points(X).floats
        width = len(encoder.features) if model.columns else encoder.width
        if X.shape[1] != width:
            raise InputError(f"X must have {width} columns, not {X.shape[1]}.")
        if model.columns:
            X = X if isinstance(X, np.ndarray) else X.toarray()
            X = encoder.transform(Chunk(np.asarray(X, np.float64), None))
        return X

    def score(self, X: Any, y: Any) -> float:
        return float(np.mean(self.predict(X) == np.ravel(y)))

    def document(self) -> Iterator[Block]:
        tested = self.chosen.right is not None
        yield Paragraph(_line_verdict(self.proof, tested))
        header = ["", "model", "training errors"]
        rows = [["→" if t is self.chosen else "", t.name, f"{t.errors:,}"] for t in self.trials]
        if tested:
            header.append("cross-validated")
            for row, trial in zip(rows, self.trials, strict=True):
                row.append(percent(trial.accuracy or 0))
            header.append("")
            marks = {"simplest good": self.simplest, "most accurate": self.most_accurate}
            for row, trial in zip(rows, self.trials, strict=True):
                row.append(", ".join(mark for mark, marked in marks.items() if marked is trial))
        yield TableBlock(header, lambda: rows, "llrrl")
        why = (
            "the simplest that no other clearly beats"
            if tested
            else "the simplest with the fewest errors on this whole truth table"
        )
        if self.chosen is not self.simplest:
            why = "the most accurate in cross-validation"
        choice = f"Chosen: {self.chosen.name}, {why}."
        if self.solved and self.chosen is not self.most_accurate:
            choice += " --best takes the most accurate."
        if self.kind == "kernel":
            choice += " A kernel model holds training rows, and is saved with them."
        if self.out_of_time:
            choice += " Time ran out before all were tried."
        yield Paragraph(choice)
        if not self.solved and tested:
            yield Paragraph(
                "This is no solution: always guessing the commonest class gets "
                f"{percent(self.guessing)}, and on these rows no model clearly does better. "
                "A model without training errors has only memorised them."
            )
        elif region := self.model.region():
            yield Paragraph(region)

    def __repr__(self) -> str:
        return str(render(self.document(), "text"))

    def _repr_html_(self) -> str:
        return render(self.document(), "html")


def solve(
    X: Any,
    y: Any,
    *,
    best: bool = False,
    time_limit: float | None = TIME_LIMIT,
    seed: int = 0,
    positive: object = None,
) -> Solution:
    """Try a line, then the fewest new features, a growing hidden layer and a kernel.

    The choice is the simplest model whose cross-validated accuracy no other clearly beats; on a
    whole truth table, the simplest with no error. With `best` it is the most accurate. The line is
    tried whatever the `time_limit`. `positive` may name the positive class of two.

    >>> solution = solve([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    >>> solution.kind, solution.features, solution.proof.separable
    ('features', ('x1*x2',), False)
    """
    points, named = as_points(X), given.column_names(X)
    floats, names = points.floats, named or default_names(points.width)
    check_finite(floats)
    labels = given.label_list(y, floats.shape[0])
    classes = given.sorted_classes(labels, positive)
    place = {label: code for code, label in enumerate(classes)}
    codes = np.array([place[label] for label in labels], np.int32)
    spelled = list(map(str, classes))
    if isinstance(floats, np.ndarray):
        inputs = [Input(name, Kind.NUMERIC) for name in names]
        chunk = Chunk(np.array(floats, np.float64, order="C"), None)
        columns = TrainingColumns(names, bool(named), None)
    else:
        inputs, columns = [SPARSE_INPUT], None
        chunk = Chunk(np.empty((len(codes), 0)), floats, [np.arange(len(names), dtype=np.int32)])
    data = LabelledRows(inputs, chunk, codes, spelled, columns, as_given=columns is None)
    questions = list(pose(points, labels, names, pairs=False, positive=positive))
    return replace(_solve(data, questions, time_limit, seed, best), classes=np.array(classes))


def labelled_rows(table: Table, schema: Schema) -> LabelledRows:
    chunk = Chunk.of([read_values(table, column) for column in schema.inputs], len(table))
    rows = schema.labelled_rows
    return LabelledRows(
        inputs=schema.inputs,
        chunk=chunk.take(rows) if len(rows) < len(table) else chunk,
        codes=schema.classes.codes[rows],
        classes=schema.classes.names,
        columns=TrainingColumns.of(table, schema.label),
    )


def solve_table(
    table: Table,
    schema: Schema,
    data: LabelledRows,
    seconds: float | None,
    seed: int,
    best: bool,
    show: Callable[[str], None],
) -> Solution:
    questions = []
    with suppress(InputError):  # as when every row has a gap: a model can still be chosen
        rows, classes = exact_data(table, schema), schema.classes.names
        if len(set(rows.labels)) > 1:
            questions = list(
                questions_about(rows, positive=classes[1] if len(classes) == 2 else None)
            )
    return _solve(data, questions, seconds, seed, best, show)


def _solve(
    data: LabelledRows,
    questions: list[Question],
    seconds: float | None,
    seed: int,
    best: bool,
    show: Callable[[str], None] = lambda _: None,
) -> Solution:
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"The seed must be a whole number from 0, not {seed!r}.")
    if len(data.classes) < 2:
        raise InputError(f"There is only one class, {data.classes[0]!r}; training needs two.")
    search = ModelSearch(data, questions, seconds, seed, show)
    trials = search.run()
    guess = data.codes == np.bincount(data.codes).argmax()

    def solves(trial: Trial) -> bool:
        if trial.right is None:
            return not trial.errors
        return trial.convincing or mcnemar_z(trial.right, guess[search.tested]) > 2

    simplest, accurate = choose(trials), most_accurate(trials)
    if not solves(simplest) and simplest.right is not None:
        simplest = trials[0]
    chosen = accurate if best else simplest
    return Solution(
        trials=trials,
        chosen=chosen,
        simplest=simplest,
        most_accurate=accurate,
        solved=solves(chosen),
        guessing=float(guess.mean()),
        out_of_time=search.out_of_time,
        classes=np.array(data.classes),
    )


def _line_verdict(proof: Proof | JointProof | None, sampled: bool) -> str:
    if proof is None:
        return "Nothing is proved, as `perceptron prove` cannot judge these rows exactly."
    if proof.separable:
        caution = report.caution(proof) if sampled else ()
        return " ".join([f"Proved: {report.claim([proof])}.", *map("".join, caution)])
    if proof.rows:
        return f"Proved: {report.claim([proof])}; {len(set(proof.rows)):,} rows already conflict."
    return "Whether a line separates the classes was not decided in the time allowed."
