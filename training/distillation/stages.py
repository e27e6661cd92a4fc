"""The training stages of the bundled parser, whose tagger continues from a distilled one.

1. The starting tagger labels a text, which keeps what it knows in the taggers that follow.
2. The generator writes sentences with rare constructions, from the treebank's and the text's words.
3. The tagger learns those, the treebank and the text together, in several styles. A short
   last round has more of the constructions that look like ordinary sentences.
4. A second tagger learns all but the treebank. The global model trains on that one's scores.
"""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from ml_collections import ConfigDict

from ccg.derivation import Derivation
from ccg.search.astar.rule_table import RuleTable
from models.astar.parser import SyntaxParser
from models.astar.tagger import Tagger, Tagging
from models.astar.words import fit_featurizer
from models.runtime.storage import ModelFolder, save_model
from training.constructions.bank import Bank
from training.constructions.generate import AMBIGUOUS, KINDS, Kinds, generate
from training.conversion.english.heads import TOUGH
from training.core.workdir import Workdir
from training.distillation.lessons import TAG, Lesson, Treebank, beliefs, label
from training.distillation.styles import restyle
from training.distillation.text import LabelledText, portion, spelling
from training.distillation.tuning import grow, learn
from training.syntax.corpora import Corpus, Example
from training.syntax.tagger import Labelled
from training.syntax.train import Stages, make_grammar

# The starting tagger is unreliable near these words and supertags, or follows other conventions.
_DOUBTFUL_WORDS = TOUGH | set("how whose whom than least such".split())  # noqa: SIM905
_DOUBTFUL_TAGS = (r"N\N", r"(N\N)/NP", r"(NP\NP)/(S[dcl]/NP)", r"(N/N)\(N/N)", r"S[wq]/(S[dcl]\NP)")
_SHORT = range(3, 13)  # The lengths of the text's sentences that lend the generator phrases.
_CONFIDENT = -0.5  # And the least log probability of their supertags.


def _restore(folder: Path) -> Tagger:
    return Tagger.restore(ModelFolder(folder))


def _is_scarce(lesson: Lesson) -> bool:
    """Whether it is a wh-question, or has hyphens and names such as "p53", as science does."""
    if lesson.words[-1] == "?":
        return lesson.words[0].startswith("Wh")
    coded = (word[0].isalpha() and word.isalnum() and not word.isalpha() for word in lesson.words)
    return len(lesson.words) > 12 and "-" in lesson.words and any(coded)


def _parse_short(config: ConfigDict, text: LabelledText, corpus: Corpus) -> list[Derivation]:
    """The starting tagger's confident parses of some short sentences of the text."""
    table = RuleTable(make_grammar(config.grammar, corpus.train), text.tagger.tags)
    short = [lesson for lesson in text.lessons(table.tags) if len(lesson.words) in _SHORT]
    chosen = portion(short, min(config.constructions.parsed, len(short)), 0, config.seed)
    lines = [" ".join(lesson.words) for lesson in chosen]
    parses = SyntaxParser(config, text.tagger, table).parse(lines, tokenized=True)
    sure = (p for p in parses if p.status == "complete" and (p.score or 0.0) > _CONFIDENT)
    return [parse.derivation for parse in sure if parse.derivation]


class TunedStages(Stages):
    """`Stages` under a config that also has `constructions`, `tuning` and like sections.

    Args:
      config: The run's config.
      corpus: The treebank, and in `tagged` the sentences that have only supertags.
      workdir: The run's folder.
      text: The starting tagger, and the text that it has labelled.
      dev: Sets to report accuracy on.
      banned: Sentences that the generator must not write.
    """

    def __init__(
        self,
        config: ConfigDict,
        corpus: Corpus,
        workdir: Workdir,
        text: LabelledText,
        dev: Mapping[str, Sequence[Labelled]],
        banned: Sequence[Sequence[str]] = (),
    ):
        self.treebank, self.text, self.dev = corpus.train, text, dev
        trees = [example.derivation for example in corpus.train]
        self._bank = Bank([*trees, *_parse_short(config, text, corpus)])
        self._banned = set(map(spelling, banned))
        self._generated = self._generate(config.seed, KINDS)
        # These decide the grammar and train the global model. No tagger sees them.
        first = itertools.islice(self._generated, config.constructions.for_global)
        super().__init__(config, corpus._replace(train=[*corpus.train, *first]), workdir)

    def _generate(self, seed: int, kinds: Kinds) -> Iterator[Example]:
        drawn = generate(self._bank, seed, kinds)
        return (example for example in drawn if spelling(example.tokens) not in self._banned)

    @functools.cached_property
    def _constructed(self) -> list[Example]:
        return list(itertools.islice(self._generated, self.config.constructions.for_tagger))

    def _reliable_text(self) -> list[Lesson]:
        doubtful = np.array([tag.text in _DOUBTFUL_TAGS for tag in self.tags])
        return [
            lesson
            for lesson in self.text.lessons(self.tags)
            if _DOUBTFUL_WORDS.isdisjoint(map(str.lower, lesson.words))
            and not doubtful[lesson.values[:, TAG, 0]].any()
        ]

    def _tune(
        self,
        name: str,
        start_fn: Callable[[], Tagger],
        treebank: Sequence[Example],
        text_fn: Callable[[], list[Lesson]],
        *key: object,
        constructed: Iterable[Example] | None = None,
    ) -> Path:
        """The folder of a tagger that has learned `treebank`, the other sentences and a text."""
        config, options = self.config, self.config[name]

        def make(folder: Path) -> None:
            text, rng = text_fn(), np.random.default_rng(config.seed)
            scarce = [*filter(_is_scarce, text)] or text
            styled = (restyle(lesson, self.tags, rng).words for lesson in text)
            more = fit_featurizer(config.tagger.words, styled)
            tagger = grow(start_fn(), config.tagger, self.tags, more)
            real = Treebank(tagger, [*treebank, *self.corpus.tagged])
            made = Treebank(tagger, constructed or self._constructed)

            def draw(epoch: int, rng: np.random.Generator) -> list[Lesson]:
                sources = (
                    (made.draw(options.substitution / 2, rng), options.constructed),
                    (text, options.text),
                    (scarce, options.scarce),
                )
                lessons = real.draw(options.substitution, rng)
                for source, size in sources:
                    lessons += portion(source, size, epoch, config.seed)
                return [restyle(lesson, self.tags, rng) for lesson in lessons]

            places = {"seed": config.seed, "workdir": self.workdir, "folder": folder}
            trained = learn(tagger, options, draw, self.dev, name=name, **places)
            save_model(folder, "tagger", config, trained.files())

        sections = config.tagger, config.constructions, options
        settings = [self.data, self.text.folder.name, len(self.tags), config.seed, *sections, *key]
        return self.workdir.stage(name, settings, make)

    @functools.cached_property
    def _tuned(self) -> Path:
        return self._tune("tuning", lambda: self.text.tagger, self.treebank, self._reliable_text)

    def tagger(self) -> Tagger:
        options, before = self.config.last_round, self._tuned
        drawn = self._generate(self.config.seed + 1, AMBIGUOUS)
        constructed = itertools.islice(drawn, options.epochs * options.constructed)
        sources = functools.partial(_restore, before), self.treebank, self._reliable_text
        return _restore(self._tune("last_round", *sources, before.name, constructed=constructed))

    def held_out(self) -> Tagging:
        config, options = self.config, self.config.outsider_tuning

        def relabelled() -> list[Lesson]:
            text = self.text.lessons(self.tags)
            size = min(options.epochs * options.text, len(text))
            sentences = [lesson.words for lesson in portion(text, size, 0, config.seed + 1)]
            return label(sentences, beliefs(_restore(self._tuned), sentences))

        start_fn = functools.partial(self.text.outsider, config, self.corpus.dev)
        key = self._tuned.name, config.outsider
        folder = self._tune("outsider_tuning", start_fn, (), relabelled, *key)
        sentences = [example.tokens for example in self.corpus.train]
        outsider, search = _restore(folder), config.search
        return outsider(sentences, beta=search.beta, limit=search.max_tags)
