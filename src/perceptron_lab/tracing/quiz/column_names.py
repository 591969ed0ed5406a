"""The names that students and textbooks give to the columns of a worked table."""

import re
import unicodedata
from functools import lru_cache

# A name with several meanings has the likeliest first.
_NAMES = {
    "step": ["step"],
    "iteration|iter": ["step", "epoch"],
    "t": ["step", "label"],
    "epoch|pass": ["epoch"],
    "row|example|sample|point|instance|pattern|i": ["row"],
    "label|target|desired|(desired|target)output|ytrue|(true|actual)(label|class|y)": ["label"],
    "y": ["label", "prediction"],
    "output|out|o": ["prediction", "label"],
    "prediction|pred|yhat|ypred|yout|guess|predicted(output|label|class|y)?": ["prediction"],
    "score|net|netinput|yin|ynet|z|s|wt?xb": ["score"],
    "activation|a": ["score", "prediction"],
    "wt?x|xw|sum|weightedsum": ["score", "w·x"],
}
NEW, OLD = "new|after|updated|next", "old|before|previous|prev|current"
_WEIGHT = re.compile(
    r"(?P<change>delta|changein|change|d)?"
    r"(?:(?P<bias>b|bias|biasweight|wbias)|(?P<theta>theta|threshold)|(?P<both>wb)"
    r"|(?:w|weights?|theta)(?P<number>\d{0,4})|(?P<listed>(?:w\d{1,4}|b){2,}))"
)


@lru_cache(4096)
def roles_of(key: str) -> list[str]:
    return next((roles for names, roles in _NAMES.items() if re.fullmatch(names, key)), [])


@lru_cache(4096)
def weight_match(key: str) -> re.Match[str] | None:
    return _WEIGHT.fullmatch(re.sub(f"{NEW}|{OLD}|vector|the(?!ta)|update|step", "", key))


def is_weight(key: str) -> bool:
    """Whether a name is that of a weight, and not of its change."""
    match = weight_match(key)
    return match is not None and not match["change"]


@lru_cache(4096)
def name_key(name: str) -> str:
    key = unicodedata.normalize("NFKC", re.sub(r" \(\d+\)$", "", name)).casefold()
    for pattern, word in [
        (r"ŷ|y\s*[\^']|\^y", "yhat"),
        (r"[δ∆]|^\?(?=\s*[wb])", "d"),  # a Western code page saves Δ as ?
        ("θ", "theta"),
        (r"\([tkn]\s*\+\s*1\)|['′]$", "new"),
        (r"\([tkn]\)|value|[^a-z0-9]", ""),
    ]:
        key = re.sub(pattern, word, key)
    return key
