"""The rule in words: the line that states a convention, and one step with its numbers put in."""

from collections.abc import Iterator
from typing import Any

from perceptron_lab.errors import InputError
from perceptron_lab.rules.geometry import Boundary
from perceptron_lab.rules.numbers import bracketed, exact_or_none, spell
from perceptron_lab.tracing.problem import (
    BROKEN_RULES,
    PRESETS,
    RULES,
    Problem,
    State,
    Vector,
    class_cell,
    weight_names,
)
from perceptron_lab.tracing.record import Dual, alpha_after
from perceptron_lab.tracing.steps import Step, Steps
from perceptron_lab.writing.document import MAX_NAME, Block, Lines, Math, Paragraph, math, truncate


def convention_line(problem: Problem, dual: bool = False) -> Paragraph:
    """All that someone needs to work the table again."""
    convention, start = problem.convention, problem.start
    if problem.binary:
        low, high = (_class_name(problem, k) for k in (0, 1))
        pieces = [_opening(problem), *low, " and ", *high, *_band(problem)]
        formula = f"w ← w + rate·{RULES[convention.rule]}"
        if dual:
            formula = f"α ← α + {spell(convention.rate_for(1) / convention.rate)}·rate"
        pieces += [
            "at every step " if convention.rule == "delta" else "on a mistake ",
            Math(formula.replace("+ 1·", "+ ")),
        ]
        if dual:
            pieces.append(" for that row")
    else:
        tie = {"positive": "goes to the later class", "negative": "goes to the earlier class"}.get(
            convention.tie, "is a mistake"
        )
        pieces = [f"The highest score wins and a tie {tie}; on a mistake ", Math("rate·x")]
        pieces += [" is added to the true class and taken from its best rival"]
        if convention.margin:
            pieces += ["; the true class must lead by a margin of ", math(convention.margin)]
    if convention.batch:
        pieces += ["; in batch: an epoch's changes are summed, and applied at its end"]
    pieces += ["; rate ", math(convention.rate), "; "]
    if convention.learn_bias or not problem.has_bias:
        pieces += ["bias learned" if convention.learn_bias else "no bias"]
    else:
        pieces += ["fixed threshold ", math(-start[0][-1])] if problem.binary else ["fixed biases"]
    if not any(map(any, start)):
        pieces += ["; start at zero"]
    else:
        end = None if convention.learn_bias else -1
        units = ", ".join(math(unit[:end]) for unit in start)
        pieces += ["; start ", Math(f"{'w' if end else '(w, b)'} = {units}")]
    if problem.shuffle_seed is not None:
        pieces += [f"; shuffled with seed {problem.shuffle_seed}"]
    if problem.mistake_seed is not None:
        pieces += [
            f"; each step takes a random misclassified row, with seed {problem.mistake_seed}"
        ]
    return Paragraph(*pieces, "." if problem.exact else "; in float64.")


def _band(problem: Problem) -> list[str]:
    """The scores that need a ruling: zero, or all those within the margin."""
    tie, margin = problem.convention.tie, problem.convention.margin
    if not margin:
        return [f"; a score of 0 is {'a mistake' if tie == 'mistake' else tie}; "]
    lower, upper = "<" if tie == "negative" else "≤", "<" if tie == "positive" else "≤"
    band = Math(f"{spell(-margin)} {lower} score {upper} {spell(margin)}")
    return ["; ", band, " is undecided, which is a mistake; "]


def _opening(problem: Problem) -> str:
    convention = problem.convention
    if convention.rule == "delta":
        return "Adaline (the delta rule): labels "
    if convention.rule in BROKEN_RULES:
        return "Broken rule: labels "
    if convention.margin or convention.batch:
        return "Labels "
    for name, choices in PRESETS.items():
        if choices == (convention.rule, convention.tie) and (
            name == "A" or list(convention.codes) == [0, 1]
        ):
            return f"Convention {name}: labels "
    return "Labels "


def _class_name(problem: Problem, place: int) -> list[str]:
    code, label = problem.convention.code(2 * place - 1), problem.classes[place]
    same = exact_or_none(label) == problem.convention.codes[place]
    return [code] if same else [code, f" (class {truncate(str(label), MAX_NAME)})"]


def explain(steps: Steps, number: int, dual: Dual | None = None) -> list[Block]:
    if not steps:
        raise InputError("This run has no steps: the starting weights get every row right.")
    if not 1 <= number <= len(steps):
        raise InputError(f"There is no step {number}: this run has steps 1 to {len(steps):,}.")
    problem, step = steps.problem, steps[number - 1]
    title = Paragraph(
        f"Step {step.number} (epoch {step.epoch}, row {step.row + 1}): ",
        Math(f"x = {math(step.x)}"),
        ", label ",
        class_cell(problem, step.label),
        ".",
    )
    if dual:
        lines = _dual(problem, step, dual, alpha_after(steps, number - 1))
    elif problem.convention.batch or problem.convention.rule == "delta":
        lines = _by_changes(steps, step)
    else:
        lines = _binary(problem, step) if problem.binary else _argmax(steps, step)
    return [title, Lines(list(lines))]


def _binary(problem: Problem, step: Step) -> Iterator[Paragraph]:
    formula = "score = w·x + b" if problem.has_bias else "score = w·x"
    yield _line(formula, _products(problem, step), step.score)
    yield _verdict(problem, step)
    if step.mistake:
        convention = problem.convention
        formula, numbers = f"rate·{RULES[convention.rule]}", _step_size(problem, step)
        x = math((1,) * len(step.x) if convention.rule == "no-input" else step.x)
        yield _line(f"w ← w + {formula}", f"{math(step.w_before)} + {numbers}·{x}", step.w)
        yield from _bias_update(problem, step)
        yield _movement(problem, step)


def _by_changes(steps: Steps, step: Step) -> Iterator[Paragraph]:
    """The row's change, and then its addition: at once or, in a batch, with the epoch's others."""
    problem, convention, show = (
        steps.problem,
        steps.problem.convention,
        steps.problem.convention.spell,
    )
    state, size = _state(problem, step.w_before, step.b_before), len(weight_names(problem))
    weights = "(w, b)" if convention.learn_bias else "w"
    whose = [""] if problem.binary else [f"Class {label}: " for label in problem.classes]

    def vector(values: Vector) -> str:
        return f"({', '.join(map(show, values[:size]))})"

    response = steps.response(state, step.row)
    for name, unit, score in zip(whose, state, response.scores, strict=True):
        products = _products(problem, step._replace(w_before=unit[:-1], b_before=unit[-1]))
        yield Paragraph(name, Math(f"score = {products} = {show(score)}"))
    yield _verdict(problem, step)
    if convention.rule == "delta":
        error = problem.sign(step.row) - step.score
        numbers = f"{problem.sign(step.row)} − {bracketed(show(step.score))}"
        yield Paragraph(Math(f"y − score = {numbers} = {show(error)}"))
        yield Paragraph("The squared error is ", Math(show(error * error)), ".")
        factor = f"{_factor(convention.rate)}·{bracketed(show(error))}"
    else:
        factor = _step_size(problem, step) if problem.binary else ""
    x = (1,) * len(step.x) if convention.rule == "no-input" else step.x
    for name, change in zip(whose, response.change, strict=True):
        if any(change):
            working = f"{factor}·{math((*x, 1)[:size])} = " if factor else ""
            yield Paragraph(name, Math(f"Δ{weights} = {working}{vector(change)}"))
    if convention.batch and step.number % len(problem.order):
        yield Paragraph("The weights stay as they are until the epoch's end.")
        return
    total = f"Σ Δ{weights}" if convention.batch else f"Δ{weights}"
    for name, old, new in zip(whose, state, _state(problem, step.w, step.b), strict=True):
        change = tuple(after - before for before, after in zip(old, new, strict=True))
        numbers = f"{vector(old)} + {vector(change)} = {vector(new)}"
        yield Paragraph(name, Math(f"{weights} ← {weights} + {total} = {numbers}"))


def _state(problem: Problem, w: Any, b: Any) -> State:
    if problem.binary:
        return ((*w, b),)
    return tuple((*weights, bias) for weights, bias in zip(w, b, strict=True))


def _dual(problem: Problem, step: Step, dual: Dual, alpha: Any) -> Iterator[Paragraph]:
    terms = [
        f"{_factor(size)}·({problem.sign(j):+})·{_factor(dual.gram[j][step.row])}"
        for j, size in enumerate(alpha)
        if size
    ]
    formula = "score = Σ α·(±1)·G"
    if problem.has_bias:
        formula += " + b"
        terms.append(_factor(step.b_before))
    yield _line(formula, " + ".join(terms) or "0", step.score)
    yield _verdict(problem, step)
    if step.mistake:
        size, before = problem.convention.rate_for(1), alpha[step.row]
        yield Paragraph(
            Math(f"α{step.row + 1} ← {spell(before)} + {spell(size)} = {spell(before + size)}")
        )
        yield from _bias_update(problem, step)


def _argmax(steps: Steps, step: Step) -> Iterator[Paragraph]:
    problem = steps.problem
    for k, label in enumerate(problem.classes):
        unit = step._replace(w_before=step.w_before[k], b_before=step.b_before[k])
        yield Paragraph(
            f"Class {label}: ", *_line("score", _products(problem, unit), step.score[k])
        )
    yield _verdict(problem, step)
    if step.updated:
        rate = _factor(problem.convention.rate)
        for sign, k in [("+", problem.targets[step.row]), ("−", steps.rival(step.number - 1))]:
            label = problem.classes[k]
            numbers = f"{math(step.w_before[k])} {sign} {rate}·{math(step.x)}"
            yield Paragraph(f"Class {label}: ", *_line(f"w ← w {sign} rate·x", numbers, step.w[k]))
            if problem.convention.learn_bias:
                numbers = f"{spell(step.b_before[k])} {sign} {rate}"
                yield Paragraph(
                    f"Class {label}: ", *_line(f"b ← b {sign} rate", numbers, step.b[k])
                )


def _verdict(problem: Problem, step: Step) -> Paragraph:
    delta, margin = problem.convention.rule == "delta", problem.convention.margin
    if step.predicted is None and margin:
        what = "The score" if problem.binary else "The highest score's lead"
        return Paragraph(
            f"{what} is within the margin of ", math(margin), ": undecided, so a mistake."
        )
    if step.predicted is None:
        return Paragraph("That is a tie, which counts as a mistake.")
    if not problem.binary:
        why = "The highest score wins"
    elif step.score == 0:
        why = f"A score of 0 counts as {problem.convention.tie}"
    else:
        why = f"The score is {'above' if step.score > 0 else 'below'} 0"
    outcome = "a mistake" if step.mistake else "right, and nothing changes"
    if not step.mistake and (delta or problem.convention.batch):
        outcome = "right"
    return Paragraph(
        f"{why}, so the prediction is ", class_cell(problem, step.predicted), f": {outcome}."
    )


def _step_size(problem: Problem, step: Step) -> str:
    """rate·y or rate·(y − ŷ), in numbers."""
    convention, sign = problem.convention, problem.sign(step.row)
    y, wrong = convention.code(sign), bracketed(convention.code(-sign))
    signed = RULES[convention.rule].startswith("y")
    return f"{_factor(convention.rate)}·{bracketed(y) if signed else f'({y} − {wrong})'}"


def _bias_update(problem: Problem, step: Step) -> Iterator[Paragraph]:
    if problem.convention.learn_bias:
        formula = RULES[problem.convention.rule].removesuffix("·x")
        numbers = f"{spell(step.b_before)} + {_step_size(problem, step)}"
        yield _line(f"b ← b + rate·{formula}", numbers, step.b)


def _movement(problem: Problem, step: Step) -> Paragraph:
    if not step.updated:
        return Paragraph("The change is zero, so this mistake is not corrected.")
    before, after = Boundary(step.w_before, step.b_before), Boundary(step.w, step.b)
    angle = before.angle_to(after)
    moved = ""
    if angle:
        moved = f"The boundary turns by {angle:.3g}°. "
    elif angle == 0 and before != after:
        moved = "The boundary shifts without turning. "
    return Paragraph(moved, "Now the class is positive ", positive_side(problem, after), ".")


def positive_side(problem: Problem, boundary: Boundary) -> str:
    region = boundary.inequality(problem.names, problem.convention.tie)
    return f"where {region}" if boundary.exists else region


def _products(problem: Problem, step: Step) -> str:
    show = problem.convention.spell
    terms = [
        f"{bracketed(show(w))}·{_factor(x)}" for w, x in zip(step.w_before, step.x, strict=True)
    ]
    if problem.has_bias:
        terms.append(bracketed(show(step.b_before)))
    return " + ".join(terms)


def _line(formula: str, numbers: str, result: Any) -> Paragraph:
    return Paragraph(Math(f"{formula} = {numbers} = {math(result)}"))


def _factor(number: Any) -> str:
    return bracketed(spell(number))
