"""Times the local decoder beside depccg 3.0's, on the same scores and rules, trees included.

pip install --no-deps depccg==3.0.0
taskset -c 0 python -m experiments.astar_depccg --model=runs/ewt

Both start from one dense matrix of the tagger's log probabilities, in which pruned tags are masked.
depccg has no normal form, so it gets one atomic category for each of our categories and forms. It
has no attachment tie-break, no unary rule over a whole sentence and no rule that holds only at the
first word, so neither side uses those.
"""

import contextlib
import functools
import gc
import io
import json
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from absl import app, flags

from ccg.search.astar.agenda import prune, starts
from ccg.search.astar.local import local_search
from ccg.search.astar.rule_table import ANYWHERE, LEAF_FORM, NEVER, UNARY_KINDS, Rules
from ccg.search.tables import ALONE, steps_of
from ccg.syntax.grammar import RULE_CLASSES
from models.astar.parser import SyntaxParser
from training.syntax.corpora import load_corpus

MASKED = -1e6
TOLERANCE = 1e-3  # depccg sums in float32.

Decoder = Callable[[], list[float | None]]  # Each sentence's best score, or None for no parse.


def ours(
    parser: SyntaxParser, rules: Rules, words: Sequence[Sequence[str]], scores: np.ndarray
) -> Decoder:
    options, lengths = parser.config.search, np.array([len(sentence) for sentence in words])

    def decode() -> list[float | None]:
        tags = prune(scores, lengths, beta=options.beta, limit=options.max_tags)
        found = local_search(rules, tags, unary_penalty=options.unary_penalty, attachment_penalty=0)
        trees = [parser.table.derivation(r.trees[0], s) for r, s in zip(found, words, strict=True)]
        assert len(trees) == len(words)
        return [tags.score(at, r.costs[0]) if r.complete else None for at, r in enumerate(found)]

    return decode


def theirs(
    parser: SyntaxParser, rules: Rules, words: Sequence[Sequence[str]], scores: np.ndarray
) -> Decoder:
    from depccg import parsing
    from depccg.cat import Atom
    from depccg.types import CombinatorResult, ScoringResult, Token

    def atom(category: int, form: int) -> Any:
        return Atom(f"{category}_{form}")

    @functools.cache  # Their own cache lasts for one call, where our tables are made once.
    def apply(*children: Any) -> list:
        (left, left_form), (right, right_form) = (
            map(int, c.base.split("_")) for c in (children[0], children[-1])
        )
        steps = steps_of(rules.tables, left, right if children[1:] else ALONE)
        return [
            CombinatorResult(atom(made, rules.forms[code]), "rule", "rule", not head)
            for made, code, head in steps
            if rules.allowed[rules.kinds[code], left_form, right_form] != NEVER
        ]

    tags = [atom(tag, LEAF_FORM) for tag in range(scores.shape[1])]
    roots = [atom(*pair) for pair in np.argwhere(rules.roots)]
    document = [[Token.of_word(word) for word in sentence] for sentence in words]
    matrices = np.split(scores, starts(np.array([len(sentence) for sentence in words]))[1:-1])
    inputs = [ScoringResult(m, np.zeros((len(m), len(m) + 1), np.float32)) for m in matrices]
    options = {
        "unary_penalty": parser.config.search.unary_penalty,
        "pruning_size": parser.config.search.max_tags,
        "use_beta": False,
        "max_chunk_size": len(words),
    }

    def decode() -> list[float | None]:
        with contextlib.redirect_stderr(io.StringIO()):  # Its progress bar.
            found = parsing.run(document, inputs, tags, roots, apply, apply, **options)
        return [best.score if best.score > MASKED / 2 else None for best, *_ in found]

    return decode


def compare(parser: SyntaxParser, words: Sequence[Sequence[str]], repeats: int) -> dict[str, Any]:
    """Each decoder's best rate by CPU time in `repeats` passes, and how many best scores agree."""
    batches = list(parser.tagger.scores(words))
    words = [words[at] for batch, *_ in batches for at in batch]
    scores = np.concatenate([matrix for _, matrix, *_ in batches])
    scores[scores < scores.max(1, keepdims=True) + np.log(parser.config.search.beta) + 1e-4] = (
        MASKED
    )
    roots = parser.rules.roots.copy()
    roots[:, [parser.table.forms[RULE_CLASSES.index(kind)] for kind in UNARY_KINDS]] = False
    anywhere = np.where(parser.rules.allowed == NEVER, NEVER, ANYWHERE).astype(np.int8)
    rules, rates, best = parser.rules._replace(roots=roots, allowed=anywhere), {}, []
    for name, make in ("ours", ours), ("depccg", theirs):
        decode, seconds = make(parser, rules, words, scores), []
        best.append(decode())
        gc.collect()
        gc.freeze()  # Or either side may pay for a sweep of all that JAX has loaded.
        for _ in range(repeats):
            began = time.process_time()
            decode()
            seconds.append(time.process_time() - began)
        gc.unfreeze()
        rates[name] = len(words) / min(seconds)
    same = sum(
        a is b if None in (a, b) else abs(a - b) < TOLERANCE for a, b in zip(*best, strict=True)
    )
    return {f"{name}, sentences/s": round(rate) for name, rate in rates.items()} | {
        "speed-up": round(rates["ours"] / rates["depccg"], 1),
        "sentences": len(words),
        "same best score": same,
    }


def main(_: list[str]) -> None:
    parser = SyntaxParser.restore(flags.FLAGS.model)
    words = [e.tokens for e in load_corpus(parser.config.corpus, parser.config.path).dev]
    print(json.dumps(compare(parser, words, flags.FLAGS.repeats), indent=1))


if __name__ == "__main__":
    flags.DEFINE_string("model", None, "A syntax model's work directory.", required=True)
    flags.DEFINE_integer("repeats", 3, "Timed passes over its corpus's dev sentences.", 1)
    app.run(main)
