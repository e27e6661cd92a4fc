"""Times a syntax model from text to AUTO, warm, with the local and the global decoder.

python -m experiments.astar_speed --model=runs/ewt
"""

import json
import statistics
import time

from absl import app, flags

import ccg
from models.syntax.parser import SyntaxParser
from training.syntax.corpora import load_corpus


def throughput(parser: SyntaxParser, texts: list[str], repeats: int) -> int:
    """Sentences a second: the median of some passes, after one that compiles and fills caches."""
    rates = []
    for _ in range(1 + repeats):
        began = time.perf_counter()
        ccg.dumps(parser.parse(texts), "auto")
        rates.append(len(texts) / (time.perf_counter() - began))
    return round(statistics.median(rates[1:]))


def main(_: list[str]) -> None:
    parser = SyntaxParser.restore(flags.FLAGS.model)
    texts = [" ".join(e.tokens) for e in load_corpus(parser.config.corpus, parser.config.path).dev]
    found = {"sentences": len(texts)}
    for decoder in ("local", "global") if parser.model else ("local",):
        rate = throughput(parser.with_search(decoder=decoder), texts, flags.FLAGS.repeats)
        found[f"{decoder}, sentences/s"] = rate
    print(json.dumps(found, indent=1))


if __name__ == "__main__":
    flags.DEFINE_string("model", None, "A syntax model's work directory.", required=True)
    flags.DEFINE_integer("repeats", 3, "Timed passes over its corpus's dev sentences.", 1)
    app.run(main)
