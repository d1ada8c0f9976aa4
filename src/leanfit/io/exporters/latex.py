"""The parts of a LaTeX formula. It goes in math mode, and needs amsmath."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

# pdfLaTeX has no text for these, though the names of units and quantities often hold them.
_SIGNS = {
    **{
        letter: "\\" + (word.title() if letter.isupper() else word)
        for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
        for word in [unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")]
    },
    **{digit: f"_{value}" for value, digit in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{sign: f"^{value}" for value, sign in zip("0456789-", "⁰⁴⁵⁶⁷⁸⁹⁻", strict=True)},
    "≤": r"\le",
    "≥": r"\ge",
    "∆": r"\Delta",
}
_ESCAPES = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο−", "ABEZHIKMNOPTXo-", strict=True)),  # noqa: RUF001
    **{sign: rf"\ensuremath{{{command}}}" for sign, command in _SIGNS.items()},
}
_LINE = 64  # characters that show, which about fill the width of a page


def text(words: str) -> str:
    """Return a user's words as upright text."""
    escaped = (_ESCAPES.get(c, c) if c.isprintable() else " " for c in words[:80])
    return rf"\text{{{''.join(escaped)}}}"


def name(words: str) -> str:
    """Return a variable: a letter with any digits as its subscript, or else text."""
    if words.isascii() and words[:1].isalpha() and (len(words) == 1 or words[1:].isdigit()):
        return f"{words[0]}_{{{words[1:]}}}" if words[1:] else words
    return text(words)


def number(value: float, digits: int = 10) -> str:
    """Return a constant, with a power of ten where it is very large or small."""
    mantissa, _, exponent = f"{value + 0.0:.{digits}g}".partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa


def signed(value: float, digits: int = 10) -> str:
    """Return a constant as a further term of a sum."""
    return f"{'-' if value < 0 else '+'} {number(abs(value), digits)}"


def wrapped(parts: Iterable[str]) -> list[str]:
    """Join parts into as few lines as fit a page."""
    lines: list[str] = []
    for part in parts:
        if lines and _width(lines[-1] + part) <= _LINE:
            lines[-1] += f" {part}"
        else:
            lines.append(part)
    return lines


def _width(formula: str) -> int:
    """Count the characters that show, but not those of denominators."""
    return len(re.sub(r"\}\{[\d.]+|\\[a-z]+|[\\{}^_ ]", "", formula))


def aligned(equations: Iterable[tuple[str, Sequence[str]]]) -> str:
    """Return equations, each given as its left side and the lines of its right side."""
    lines = [
        line
        for left, (first, *rest) in equations
        for line in (f"{left} &= {first}", *(rf"&\quad {{}} {more}" for more in rest))
    ]
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}\n"
