"""The comparisons of the talk on global neural CCG parsing, on dev, one command for each.

python -m experiments.astar_paper local_global --model=runs/ewt
python -m experiments.astar_paper decoders --model=runs/ewt
python -m experiments.astar_paper garden_path --model=runs/ewt
python -m experiments.astar_paper context --model=runs/ewt --set=train.epochs=2
python -m experiments.astar_paper updates --model=runs/ewt --set=train.epochs=2

The last two train global models under the work directory, and reuse its taggers.
"""

import ast
import copy
import functools
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from absl import app, flags, logging

import ccg
from ccg.cli.process import cache_compilations
from ccg.english.tokenizer import tokenize
from ccg.errors import CcgError
from models.astar.parser import SyntaxParser
from training.core.workdir import Workdir, digest
from training.syntax.corpora import Corpus, load_corpus
from training.syntax.evaluate import decode, measure
from training.syntax.metrics import gain
from training.syntax.train import Stages, fit

GARDEN_PATH = (
    "The favorite U.S. small business is one whose research and development can be milked for "
    "future Japanese use ."
)
GARDEN_SPAN = 2, 7  # "U.S. small business is one", a sentence when it stands alone.
COLUMNS = {
    "labelled_f1": "Labelled F1",
    "unlabelled_f1": "Unlabelled F1",
    "certified_optimal": "Optimal %",
    "mean_explored": "Explored",
    "mean_scored": "Scored",
}

System = tuple[SyntaxParser, int | None]  # A parser and its beam.


class Study:
    """Comparisons around one trained model.

    Args:
      parser: The model.
      folder: Where the variants are trained; its `cache` holds the taggers.
      changes: Config fields, by dotted name, that every trained variant sets.
      only: If given, the names of the rows to run.
    """

    def __init__(
        self,
        parser: SyntaxParser,
        folder: Path,
        changes: Mapping[str, Any],
        only: Sequence[str] = (),
    ):
        if parser.model is None:
            raise CcgError("these comparisons need a model with a global part")
        self.parser, self.folder, self.changes, self.only = parser, folder, changes, only

    @functools.cached_property
    def corpus(self) -> Corpus:
        return load_corpus(self.parser.config.corpus, self.parser.config.path)

    def table(self, systems: Mapping[str, Callable[[], System]]) -> str:
        """A row for each system, with its gain on the local parser. Seconds include compiling."""
        dev, local = self.corpus.dev, self.parser.with_search(decoder="local")
        tagging = local.tag([example.tokens for example in dev])
        _, baseline = measure(dev, *decode(local, dev, tagging))
        rows = [["", *COLUMNS.values(), "Gain (95% interval)", "Search, s"], ["---"] * 8]
        for name, make in systems.items():
            if self.only and name not in self.only:
                continue
            parser, beam = make()
            began = time.perf_counter()
            found = decode(parser, dev, tagging, beam)
            seconds = time.perf_counter() - began
            scores, counts = measure(dev, *found)
            more = "{gain:+.2f} ({low:.2f} to {high:.2f})".format(**gain(baseline, counts))
            rows.append([name, *(f"{scores[key]:.2f}" for key in COLUMNS), more, f"{seconds:.1f}"])
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)

    def searching(self, beam: int | None = None, **options: Any) -> Callable[[], System]:
        return lambda: (self.parser.with_search(**options), beam)

    def training(self, field: str, value: str) -> Callable[[], System]:
        def make() -> System:
            config = copy.deepcopy(self.parser.config)
            config.update_from_flattened_dict({**self.changes, field: value})
            path = self.folder / "variants" / digest(config)
            return fit(Stages(config, self.corpus, Workdir(path, config, self.folder / "cache")))[
                0
            ], None

        return make

    def local_global(self) -> str:
        return self.table(
            {
                "local": self.searching(decoder="local"),
                "global": self.searching(decoder="global", heuristic="outside"),
                "global, the paper's heuristic": self.searching(decoder="global", heuristic="tags"),
            }
        )

    def decoders(self) -> str:
        reranking = {
            f"{n}-best reranking": self.searching(decoder="rerank", rerank_size=n)
            for n in (10, 100)
        }
        beams = {f"beam {size}": self.searching(size, decoder="global") for size in (2, 4, 8)}
        return self.table({"A*": self.searching(decoder="global"), **reranking, **beams})

    def context(self) -> str:
        names = "sentence", "word", "none", "span"
        return self.table({name: self.training("global_model.context", name) for name in names})

    def updates(self) -> str:
        names = "all", "max", "greedy"
        return self.table({name: self.training("train.violations", name) for name in names})

    def garden_path(self, text: str = GARDEN_PATH, span: tuple[int, int] = GARDEN_SPAN) -> str:
        """What a phrase's best parse costs when it stands alone, and inside the sentence."""
        tokens = tokenize(text, tokenized=True).tokens
        start, end = span
        [alone] = self.parser.parse([" ".join(tokens[start:end])], tokenized=True)
        if alone.status != "complete" or alone.derivation is None:
            raise CcgError("the phrase has no parse of its own")
        isolated = self.parser.explain(alone.tokens, alone.derivation)
        embedded = self.parser.explain(tokens, alone.derivation, start)
        lines = [
            "| Subtree | Category | Global penalty alone | In the sentence |",
            "| --- " * 4 + "|",
        ]
        for (step, _, before), (_, _, after) in zip(isolated, embedded, strict=True):
            words = " ".join(alone.tokens[step.start : step.end])
            lines.append(f"| {words} | `{step.category}` | {before:.2f} | {after:.2f} |")
        totals = (sum(score.global_penalty for score in scores) for scores in (isolated, embedded))
        lines.append("| total | | {:.2f} | {:.2f} |".format(*totals))
        return "\n".join([*lines, "", ccg.dumps(self.parser.parse([text], tokenized=True), "auto")])


COMPARISONS = "local_global", "decoders", "context", "updates", "garden_path"


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def main(argv: list[str]) -> None:
    if len(argv) != 2 or argv[1] not in COMPARISONS:
        raise app.UsageError(f"name one comparison: {', '.join(COMPARISONS)}")
    options = flags.FLAGS
    changes = {k: _value(v) for k, _, v in (change.partition("=") for change in options.set)}
    logging.set_verbosity(logging.WARNING)
    cache_compilations()
    study = Study(SyntaxParser.restore(options.model), Path(options.model), changes, options.only)
    print(getattr(study, argv[1])())


if __name__ == "__main__":
    flags.DEFINE_string("model", None, "A syntax model's work directory.", required=True)
    flags.DEFINE_multi_string("set", [], "FIELD=VALUE for the models that a comparison trains.")
    flags.DEFINE_multi_string("only", [], "Run just the row of this name.")
    app.run(main)
