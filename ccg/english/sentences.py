"""Splits running text into sentences, at the full stops that the tokenizer sees.

>>> list(split_sentences(['Dr. Lee said "Go." We', "went to St. Louis. Why?", "", "The End"]))
['Dr. Lee said "Go."', 'We went to St. Louis.', 'Why?', 'The End']
"""

from collections.abc import Iterable, Iterator

from ccg.english.tokenizer import MAX_TOKENS, tokenize

_STOPS = frozenset(".!?…。！？")
_CLOSERS = frozenset("\"')]»")
_NEXT = " It"  # Stands for the next line, so that a line's last word is judged as any other.


def _starts(text: str) -> tuple[list[int], int]:
    """Where each sentence starts, and how many tokens the last one has."""
    _, tokens, offsets = tokenize(text)
    starts, stopped, count = [0], False, 0
    for token, (start, _) in zip(tokens, offsets, strict=True):
        spaced = text[start - 1 : start].isspace()
        if stopped and spaced and not token[0].islower() and token[0] not in {*_STOPS, ","}:
            starts.append(start)
            count = 0
        stopped = token[0] in _STOPS or (stopped and not spaced and token in _CLOSERS)
        count += 1
    return starts, count


def split_sentences(lines: Iterable[str]) -> Iterator[str]:
    """Each sentence, as soon as its last line has been read.

    A sentence may run over several lines, but not over a blank one. Text with no full stop is cut
    at the first line end past `MAX_TOKENS`.
    """
    pending = ""
    for line in lines:
        text = f"{pending} {line.strip()}".strip()
        starts, count = _starts(text + _NEXT)
        if not line.strip() or count > MAX_TOKENS:
            starts.append(len(text))
        pieces = (text[start:end].strip() for start, end in zip(starts, starts[1:], strict=False))
        yield from filter(None, pieces)
        pending = text[starts[-1] :]
    if pending:
        yield pending
