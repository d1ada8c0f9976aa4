"""The parts of an expression that `sympy.sympify` reads."""

from collections.abc import Iterable


def symbol(name: str) -> str:
    """Return the symbol with exactly this name, even if it is E, beta or not an identifier."""
    return f"Symbol({name!a})"


def number(value: float) -> str:
    """Return a constant that can stand anywhere in an expression."""
    return f"({float(value)!r})" if value < 0 else repr(abs(float(value)))


def total(terms: Iterable[str]) -> str:
    """Return a sum. A long chain of + would pass the depth that Python can parse."""
    terms = list(terms)
    return f"Add({', '.join(terms)})" if len(terms) > 1 else next(iter(terms), "0")


def mean(link: str, predictor: str) -> str:
    """Return the expression whose value under the link is `predictor`."""
    means = {"identity": "{}", "log": "exp({})", "logit": "1/(1 + exp(-{}))"}
    return means[link].format(predictor)
