"""A verdict on separation in words: the cause, the coefficients, and what to do next."""

from collections.abc import Iterator
from fractions import Fraction

from perceptron_lab.proofs.logistic.causes import Causes, Threshold
from perceptron_lab.proofs.logistic.design import Design, Vector
from perceptron_lab.proofs.logistic.overlap import Basis
from perceptron_lab.proofs.points import Indices
from perceptron_lab.proofs.report import chance_separable, numbered
from perceptron_lab.rules.geometry import Boundary
from perceptron_lab.rules.numbers import spell, spell_sum
from perceptron_lab.writing.document import Block, Paragraph, TableBlock, count, listing, short

_MOST_SHOWN, _MOST_RELATIONS, _SHORT_SUM, _SMALL_WEIGHT = 20, 6, 6, 10**6
_WORDS = {
    "+inf": "goes to +∞",
    "-inf": "goes to −∞",
    "either sign": "not finite; either sign fits",
    "not finite": "not finite; no time to find its sign",
}


def document(
    design: Design, perfect: Indices, found: Causes, estimates: list[str], relations: Basis
) -> Iterator[Block]:
    question, n = design.question, len(design.rows)
    scope = "" if question.fit_intercept else " with no intercept"
    scope += f" ({question.scope})" if question.scope else ""
    if not len(perfect):
        yield Paragraph(
            f"No separation{scope}: the classes overlap, so the maximum-likelihood estimate "
            f"exists. That is checked exactly on all {count(n, 'row')}."
        )
    else:
        kind = "Complete" if len(perfect) == n else "Quasi-complete"
        share = (
            "every row is"
            if len(perfect) == n
            else f"{len(perfect):,} of {n:,} rows {'is' if len(perfect) == 1 else 'are'}"
        )
        yield Paragraph(
            f"{kind} separation{scope}: {share} predicted perfectly, so the maximum-likelihood "
            "estimate does not exist."
        )
        sentences = list(causes(design, found))
        yield from map(Paragraph, sentences[:_MOST_SHOWN])
        if len(sentences) > _MOST_SHOWN:
            yield Paragraph(f"There are {len(sentences) - _MOST_SHOWN:,} more such causes.")
        if len(perfect) < n:
            places = listing(numbered(question, perfect.tolist()), _MOST_SHOWN)
            yield Paragraph(
                f"Predicted perfectly: {question.line_word}{'s' * (len(perfect) > 1)} {places}."
            )
        yield from _coefficients(design, estimates)
    yield from _dependent(design, estimates, relations)
    if design.unused:
        yield Paragraph(f"Columns not used: {listing(design.unused)}.")
    yield Paragraph(_advice(design, perfect, found, estimates))


def causes(design: Design, found: Causes) -> Iterator[str]:
    question = design.question
    for each in found.thresholds:
        opening = "Of the other rows, every one" if each.round else "Every row"
        outcome, size = _outcome(design, each.positive), count(len(each.rows), "row")
        yield f"{opening} with {_condition(design, each)} has {outcome} ({size})."
    if not len(found.rows):
        return
    terms = sorted(found.direction.keys() - {design.intercept})
    if question.trivial or not terms:
        opening = "Every other row" if found.thresholds else "Every row"
        yield f"{opening} has {_outcome(design, bool(question.positive[found.rows[0]]))}."
        return
    opening = "Of the other rows, every one" if found.thresholds else "Every row"
    w, b = [found.direction[j] for j in terms], found.direction.get(design.intercept, 0)
    if len(terms) > _SHORT_SUM or max(map(abs, [*w, b])) > _SMALL_WEIGHT:
        columns = listing(list(dict.fromkeys(design.sources[j] for j in terms)), _MOST_SHOWN)
        rows = f"{'the other ' * bool(found.thresholds)}{count(len(found.rows), 'row')}"
        yield f"A weighted sum of {columns} predicts {rows} perfectly."
        return
    names = [_in_sum(design, j) for j in terms]
    for positive, line in [(True, Boundary(w, b)), (False, Boundary(w, b) * -1)]:
        if covered := int((question.positive[found.rows] == positive).sum()):
            outcome, size = _outcome(design, positive), count(covered, "row")
            yield f"{opening} with {line.inequality(names)} has {outcome} ({size})."


def _outcome(design: Design, positive: bool) -> str:
    question = design.question
    if positive or question.negative_class is not None:
        return (
            f"{design.label} = {question.positive_class if positive else question.negative_class}"
        )
    return f"{design.label} ≠ {question.positive_class}"


def _condition(design: Design, threshold: Threshold) -> str:
    name, question = design.name(threshold.term), design.question
    if design.is_category(threshold.term):
        return name
    if threshold.term in design.dates and question.fit_intercept:
        [line] = numbered(question, [threshold.limit_row])
        when = "later" if threshold.above else "earlier"
        return f"{name} {when} than in {question.line_word} {line}"
    values = design.part([threshold.term], threshold.rows)
    if values.whole and (values.floats == values.floats[0]).all():
        return f"{name} = {int(values.floats[0, 0])}"
    return f"{name} {'>' if threshold.above else '<'} {spell(threshold.limit)}"


def _in_sum(design: Design, term: int) -> str:
    return f"[{design.name(term)}]" if design.is_category(term) else design.name(term)


def _coefficients(design: Design, estimates: list[str]) -> Iterator[Block]:
    def named(*kinds: str) -> list[int]:
        return [j for j in design.order if estimates[j] in kinds]

    terms = [*named("+inf", "-inf"), *named("either sign", "not finite")]
    table = [[short(design.name(j), 60), _WORDS[estimates[j]]] for j in terms[:_MOST_SHOWN]]
    yield TableBlock(["coefficient", "estimate"], lambda: table, "ll")
    notes = []
    if len(terms) > _MOST_SHOWN:
        notes.append(f"Another {len(terms) - _MOST_SHOWN:,} are not finite either.")
    if finite := list(map(design.name, named("finite"))):
        notes.append(f"Finite, and estimated from the other rows: {listing(finite)}.")
    if baselines := list(map(design.name, named("baseline"))):
        notes.append(f"Categories are set against {listing(baselines)}.")
    if notes:
        yield Paragraph(" ".join(notes))


def _dependent(design: Design, estimates: list[str], relations: Basis) -> Iterator[Paragraph]:
    terms = [j for j in design.order if estimates[j] == "dependent"]
    if (ones := design.ones(relations)) is not None:
        terms.remove(ones)
        yield Paragraph(f"The column {design.name(ones)} is all ones, so it is the intercept.")
    if terms:
        described = [_relation(design, j, relations[j]) for j in terms[:_MOST_RELATIONS]]
        more = f"; and {len(terms) - _MOST_RELATIONS:,} more" * (len(terms) > _MOST_RELATIONS)
        yield Paragraph(
            "These follow from other columns, so they can have no coefficient of their own. That "
            f"is collinearity, not separation: {'; '.join(described)}{more}."
        )


def _relation(design: Design, term: int, relation: Vector) -> str:
    name, others = _in_sum(design, term), sorted(relation.keys() - {term})
    if not relation:
        return name
    if set(others) <= {design.intercept}:
        return f"{name} is constant"
    if len(others) > _SHORT_SUM or max(map(abs, relation.values())) > _SMALL_WEIGHT:
        columns = dict.fromkeys(design.sources[j] for j in others if j != design.intercept)
        return f"{name} follows from {listing(list(columns))}"
    names = ["" if j == design.intercept else _in_sum(design, j) for j in others]
    shares = [Fraction(-relation[j], relation[term]) for j in others]
    return f"{name} = {spell_sum(zip(shares, names, strict=True))}"


def _advice(design: Design, perfect: Indices, found: Causes, estimates: list[str]) -> str:
    n, positive = len(design.rows), design.question.positive
    if not len(perfect):
        return (
            "If a fit still does not converge, standardise the columns, look for columns that "
            "nearly follow from others, and allow more iterations."
        )
    if positive.all() or not positive.any():
        return "A logistic regression needs rows of both classes."
    steps = []
    if len(perfect) == n:
        size = sum(estimate in _WORDS for estimate in estimates)
        steps.append(
            f"With {count(size, 'coefficient')} for {count(n, 'row')}, even random labels would "
            "usually be separated: use fewer columns, or more rows."
            if chance_separable(n, size - 1) >= 0.5
            else "Check that no column was recorded after the outcome, or computed from it."
        )
    elif any(design.is_category(each.term) for each in found.thresholds):
        steps.append("A rare category can be merged with a similar one.")
    steps.append(
        "For finite estimates, use Firth's penalised likelihood, a ridge penalty or a weak prior. "
        "Test such a coefficient by likelihood ratio, as its standard error and Wald p-value mean "
        "nothing. Dropping the column would leave out a strong predictor, and bias the rest."
    )
    return f"What people do next: {steps[0][0].lower()}{' '.join(steps)[1:]}"
