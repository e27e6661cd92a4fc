"""Times an AMR model from text to PENMAN, warm, on sentences that it has not parsed yet.

python -m experiments.amr_speed --model=runs/lp
"""

import json
import time

from absl import app, flags, logging

import ccg
from ccg.amr import english
from training.amr.corpora import CORPORA

_MODEL = flags.DEFINE_string("model", None, "A work directory or a bundled name.", required=True)
_CORPUS = flags.DEFINE_enum("corpus", "little_prince", list(CORPORA), "Whose sentences to parse.")
_BEAMS = flags.DEFINE_list("beams", ["1", "default"], "The beam sizes to time.")
_REPEATS = flags.DEFINE_integer("repeats", 3, "Timings of each beam; the median is reported.")


def throughput(model: str, sentences: list[str], beam: int | None) -> float:
    """Sentences a second, on three quarters of them, after the other quarter has warmed the parser.

    The model is loaded afresh, so that the words of the timed sentences are new to it.
    """
    warm_up, timed = sentences[::4], [s for n, s in enumerate(sentences) if n % 4]
    ccg.load(model).parse(timed, beam=beam)  # Compiles every shape.
    english.analyze.cache_clear()
    parser = ccg.load(model)
    parser.parse(warm_up, beam=beam)
    start = time.perf_counter()
    ccg.dumps(parser.parse(timed, beam=beam), "penman")
    return len(timed) / (time.perf_counter() - start)


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    train, dev, test = CORPORA[_CORPUS.value]()
    sentences = list(dict.fromkeys(e.text for part in (train, *dev.values(), test) for e in part))
    found = {"sentences": len(sentences) - len(sentences[::4])}
    for name in _BEAMS.value:
        beam = None if name == "default" else int(name)
        rates = sorted(throughput(_MODEL.value, sentences, beam) for _ in range(_REPEATS.value))
        found[f"beam {name}, sentences/s"] = round(rates[len(rates) // 2])
    print(json.dumps(found, indent=1))


if __name__ == "__main__":
    app.run(main)
