"""The one line that states a table's convention."""

from perceptron_lab.rules.numbers import exact_or_none, spell
from perceptron_lab.tracing.convention import BROKEN_RULES, PRESETS, RULES
from perceptron_lab.tracing.problem import Problem
from perceptron_lab.writing.document import Math, Paragraph, math


def convention_line(problem: Problem, dual: bool = False) -> Paragraph:
    """All that someone needs to work the table again."""
    convention, start = problem.convention, problem.start
    tie = "a mistake" if convention.tie == "mistake" else convention.tie
    if problem.binary:
        low, high = (_class_name(problem, k) for k in (0, 1))
        pieces = [_opening(problem), *low, " and ", *high, f"; a score of 0 is {tie}; "]
        formula = f"w ← w + rate·{RULES[convention.rule]}"
        if dual:
            formula = f"α ← α + {spell(convention.rate_for(1) / convention.rate)}·rate"
        pieces += ["on a mistake ", Math(formula.replace("+ 1·", "+ ")), " for that row" * dual]
    else:
        tie = {"positive": "goes to the later class", "negative": "goes to the earlier class"}.get(
            convention.tie, "is a mistake"
        )
        pieces = [f"The highest score wins and a tie {tie}; on a mistake ", Math("rate·x")]
        pieces += [" is added to the true class and taken from its best rival"]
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
    return Paragraph(*pieces, "." if problem.exact else "; in float64.")


def _opening(problem: Problem) -> str:
    convention = problem.convention
    for name, choices in PRESETS.items():
        if choices == (convention.rule, convention.tie) and (
            name == "A" or list(convention.codes) == [0, 1]
        ):
            return f"Convention {name}: labels "
    return "Broken rule: labels " if convention.rule in BROKEN_RULES else "Labels "


def _class_name(problem: Problem, place: int) -> list[str]:
    code, label = problem.convention.code(2 * place - 1), problem.classes[place]
    same = exact_or_none(label) == problem.convention.codes[place]
    return [code] if same else [code, f" (class {label})"]
