"""Writes derivations in the C&C parser's XML, which ccg2lambda reads."""

from collections.abc import Mapping
from xml.sax.saxutils import quoteattr

from ccg import rules
from ccg.categories import Conjunct, Functor
from ccg.derivation import Derivation
from ccg.formats.auto import NO_POS
from ccg.formats.proof import printable

HEADER = '<?xml version="1.0" encoding="UTF-8"?>\n<candc>\n'
FOOTER = "</candc>\n"

# C&C calls type changing `lex`, and treats `X[conj]` as `X\X`, which backward application closes.
_RULES = {rules.UNARY: "lex", rules.CLOSE_COORDINATION: "ba", rules.EXTEND_COORDINATION: "conj"}
_WORD_CLASSES = {"NN": "NOUN", "VB": "VERB", "JJ": "ADJ", "RB": "ADV"}


def _lemma(word: str, pos: str) -> str:
    if pos.startswith("NNP") or pos[:2] not in _WORD_CLASSES:
        return word.lower()
    import lemminflect  # Slow to import.

    return next(iter(lemminflect.getLemma(word.lower(), _WORD_CLASSES[pos[:2]])), "") or word


def _tag(name: str, attributes: Mapping[str, object], end: str = ">") -> str:
    written = (f" {key}={quoteattr(printable(str(value)))}" for key, value in attributes.items())
    return f"<{name}{''.join(written)}{end}"


def format_xml(derivation: Derivation, **attributes: object) -> str:
    """One `<ccg>` element with these attributes. Leaves are numbered as ccg2lambda counts them."""
    lines, position = [_tag("ccg", attributes)], 0
    pending: list[Derivation | None] = [derivation]  # None closes a step.
    while pending:
        if (step := pending.pop()) is None:
            lines.append("</rule>")
            continue
        category = step.category
        if isinstance(category, Conjunct):
            category = Functor(category.category, "\\", category.category)
        if step.children:
            lines.append(_tag("rule", {"type": _RULES.get(step.rule, step.rule), "cat": category}))
            pending += [None, *step.children[::-1]]
        else:
            word = {"start": position, "span": 1, "word": step.word}
            word |= {"lemma": _lemma(step.word, step.pos), "pos": step.pos or NO_POS}
            lines.append(_tag("lf", word | {"chunk": NO_POS, "entity": "O", "cat": category}, "/>"))
            position += 1
    return "\n".join([*lines, "</ccg>"])
