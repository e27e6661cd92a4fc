"""Finds the prediction for each gold entry, or says where the two files first differ."""

import re
import unicodedata
from collections.abc import Sequence

from ccg.errors import CcgError
from training.amr.corpora.named import plain
from training.evaluation.kind import Entry, Kind

_MARKUP = re.compile(r"</?[a-z][^<>]*>|-[LR][RCS]B-", re.IGNORECASE)


def same_text(a: str, b: str) -> bool:
    """Whether two texts differ only as tokenizers and editors make them differ."""
    if a == b or not a or not b:
        return True
    texts = [unicodedata.normalize("NFKD", text) for text in (a, b)]
    bare = [_MARKUP.sub("", text) for text in texts]
    return plain(texts[0]) == plain(texts[1]) or plain(bare[0]) == plain(bare[1])


def _describe(entry: Entry) -> str:
    """The entry's place, with its id and the start of its sentence if it has them."""
    text = entry.text if len(entry.text) <= 80 else entry.text[:77] + "..."
    notes = [f"id {entry.id}"] * bool(entry.id) + [repr(text)] * bool(text)
    return f"{entry.place} ({', '.join(notes)})" if notes else entry.place


def _pairs_by_id(predicted: Sequence[Entry], gold: Sequence[Entry]) -> bool:
    """Whether both files have ids that name the sentences.

    Parsers of plain text just number their output, and those numbers are not the corpus's ids.
    """
    ours, theirs = [entry.id for entry in predicted], [entry.id for entry in gold]
    if not all(ours) or not all(theirs) or ours == theirs:
        return False
    if set(ours) == set(theirs):
        return True
    if set(ours).isdisjoint(theirs):
        return not all(map(str.isdigit, ours)) and not all(map(str.isdigit, theirs))
    numberings = ([str(first + at) for at in range(len(gold))] for first in (0, 1))
    return ours not in numberings


def _by_id(entries: Sequence[Entry]) -> dict[str, Entry]:
    found: dict[str, Entry] = {}
    for entry in entries:
        if (first := found.setdefault(entry.id, entry)) is not entry:
            raise CcgError(
                f"{entry.place}: the id {entry.id} is used twice, first at {first.place}"
            )
    return found


def pair(kind: Kind, predicted: Sequence[Entry], gold: Sequence[Entry], name: str) -> list[Entry]:
    """The predictions in the order of the gold entries: by id if both have ids, or as they come.

    Args:
      kind: Their kind.
      predicted: The predictions.
      gold: The gold entries.
      name: What to call the predictions in a message.

    Raises:
      CcgError: An entry has no partner, or its partner is of another sentence.
    """
    sizes = f"{name} has {len(predicted)} and the gold has {len(gold)}"
    if _pairs_by_id(predicted, gold):
        ours, theirs = _by_id(predicted), _by_id(gold)
        if missing := next((entry for entry in gold if entry.id not in ours), None):
            raise CcgError(f"{_describe(missing)} has no prediction with that id; {sizes}")
        predicted = [ours[e.id] for e in gold] + [e for e in predicted if e.id not in theirs]
    for found, wanted in zip(predicted, gold, strict=False):
        same = same_text(found.text, wanted.text)
        if reason := kind.mismatch(found, wanted) if same else "the sentences differ":
            more = f"; {sizes}" if len(predicted) != len(gold) else ""
            raise CcgError(f"{_describe(found)} does not match {_describe(wanted)}: {reason}{more}")
    if len(predicted) < len(gold):
        raise CcgError(f"{_describe(gold[len(predicted)])} has no prediction; {sizes}")
    if len(predicted) > len(gold):
        raise CcgError(f"{_describe(predicted[len(gold)])} has no gold entry; {sizes}")
    return list(predicted)
