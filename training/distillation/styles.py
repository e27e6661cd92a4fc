"""Rewrites a lesson as it might be typed on the web, set as a headline, or tokenized by others.

The labels stay those of the plain sentence, so the tagger learns that the style changes nothing.

>>> title_case("the fall of a giant".split())
['The', 'Fall', 'of', 'a', 'Giant']
"""

from collections.abc import Sequence

import numpy as np

from ccg.categories import BACKWARD, Category, Functor, is_modifier
from training.distillation.lessons import HEAD, TAG, Lesson, Words

_ARTICLES = frozenset({"a", "an", "the"})
_MINOR = _ARTICLES | set("and as at but by for from in of on or to with".split())  # noqa: SIM905

# The share of the sentences in each style.
LOWER, TITLE, CAPITALISED, UPPER, HEADLINE = 0.07, 0.03, 0.02, 0.015, 0.02
UNFINISHED = 0.1  # Without the final mark. Most titles and half of the others lack it too.
HYPHENATED = 0.5  # Words that a hyphen joins are one token, as they are in CCGbank.
MAX_TITLE = 20  # Words. A longer sentence keeps its case.


def title_case(words: Words) -> list[str]:
    """The words with a capital each, but for short function words after the first."""
    return [
        word if at and word in _MINOR or word == "n't" else word[0].upper() + word[1:]
        for at, word in enumerate(words)
    ]


def _keep(lesson: Lesson, words: Words, kept: Sequence[int]) -> Lesson:
    """The lesson's labels at the places `kept`, on new words. A head that is gone is not taught."""
    values, weights = lesson.values[kept], lesson.weights[kept]
    places = np.full(len(lesson.words), -1)
    places[kept] = np.arange(len(kept))
    heads = places[(values[:, HEAD] + np.array(kept)[:, None]).clip(0, len(places) - 1)]
    values[:, HEAD] = heads - np.arange(len(kept))[:, None]
    weights[:, HEAD] *= heads >= 0
    return Lesson(words, values, weights)


def _joined_category(first: Category, last: Category) -> tuple[int, Category] | None:
    """Which part of a hyphenated word is its head, 0 or 1, and the category of the whole."""
    if isinstance(first, Functor) and is_modifier(first) and first.slash != BACKWARD:
        return 1, last  # "well - known"
    if isinstance(last, Functor) and last.slash == BACKWARD:
        if is_modifier(last):
            return 0, first  # "IL - 2"
        if first.text == "N" and isinstance(last.result, Functor) and last.argument.text == "NP":
            return 1, last.result  # "dose - dependent"
    return None


def join_hyphens(lesson: Lesson, tags: Sequence[Category]) -> Lesson:
    """Makes "well - known" one token, where one part only modifies or completes the other."""
    words, kept, at = list(lesson.words), list(range(len(lesson.words))), 1
    values, weights = lesson.values.copy(), lesson.weights.copy()
    while at < len(words) - 1:
        parts, joined = words[at - 1 : at + 2], None
        if parts[1] == "-" and parts[0][-1].isalnum() and parts[2].isalnum():
            first, mark, last = (tags[tag] for tag in values[kept[at - 1 : at + 2], TAG, 0])
            joined = _joined_category(first, last) if mark.text == ":" else None
        if joined is None or joined[1] not in tags:
            at += 1
            continue
        head = kept[at - 1 + 2 * joined[0]]
        if tags[values[head, TAG, 0]] is not joined[1]:
            values[head, TAG, 0], weights[head, TAG] = tags.index(joined[1]), 0
            weights[head, TAG, 0] = 1
        words[at - 1 : at + 2], kept[at - 1 : at + 2] = ["".join(parts)], [head]
    return _keep(Lesson(lesson.words, values, weights), words, kept)


def _without_articles(lesson: Lesson, tags: Sequence[Category]) -> Lesson:
    kept = [
        at
        for at, word in enumerate(lesson.words)
        if word.lower() not in _ARTICLES or tags[lesson.values[at, TAG, 0]].text != "NP[nb]/N"
    ]
    return _keep(lesson, [lesson.words[at] for at in kept], kept) if kept else lesson


def restyle(lesson: Lesson, tags: Sequence[Category], rng: np.random.Generator) -> Lesson:
    """The lesson, usually as it was. `tags` are the supertags that its labels number."""
    style, ending, joining = rng.random(3).tolist()
    if joining < HYPHENATED and "-" in lesson.words:
        lesson = join_hyphens(lesson, tags)
    unfinished = UNFINISHED
    if style < LOWER:
        lesson, unfinished = lesson._replace(words=[word.lower() for word in lesson.words]), 0.5
    elif len(lesson.words) <= MAX_TITLE:
        style = (style - LOWER) / 2  # About half of the text is short enough.
        if style < HEADLINE:
            lesson, unfinished = _without_articles(lesson, tags), 0.9
        if HEADLINE / 2 < style < HEADLINE + TITLE:
            lesson, unfinished = lesson._replace(words=title_case(lesson.words)), 0.9
        elif 0 <= style - HEADLINE - TITLE < CAPITALISED + UPPER:
            change = str.upper if style - HEADLINE - TITLE < UPPER else str.capitalize
            lesson, unfinished = lesson._replace(words=[*map(change, lesson.words)]), 0.7
    if ending < unfinished and len(lesson.words) > 1 and lesson.words[-1] in (".", "?", "!"):
        lesson = Lesson(lesson.words[:-1], lesson.values[:-1], lesson.weights[:-1])
    return lesson
