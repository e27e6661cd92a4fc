import penman
import pytest

import ccg
from models.runtime.loading import BUNDLED
from training.amr.corpora.named import SAMPLE, read_pairs
from training.amr.metrics import smatch


def test_the_bundled_model_opens_and_parses():
    (parse,) = ccg.load("amr").parse(["Mary did not give John a book."])
    gold = penman.decode(
        """(g / give-01 :polarity - :ARG1 (b / book)
              :ARG0 (p / person :name (n / name :op1 "Mary"))
              :ARG2 (q / person :name (m / name :op1 "John")))"""
    )
    assert parse.status == "complete" and smatch.match(parse.amr, gold).f1 > 80
    assert sum(path.stat().st_size for path in (BUNDLED / "amr").iterdir()) < 12 << 20


def test_a_sentence_has_the_same_graph_and_score_alone_as_in_a_batch():
    parser, texts = ccg.load("amr"), [example.text for example in read_pairs(SAMPLE)][:30]
    texts += [" ".join(texts[:size]) for size in (6, 14)]
    together, alone = parser.parse(texts), [parser.parse([text])[0] for text in texts]
    assert [p.amr for p in together] == [p.amr for p in alone]
    assert [p.score for p in together] == pytest.approx([p.score for p in alone], abs=1e-3)


def test_only_a_sentence_that_the_first_beam_cannot_complete_gets_the_full_one():
    parser, texts = ccg.load("amr"), [example.text for example in read_pairs(SAMPLE)][:45]
    texts += [" ".join(reversed(text.split())) for text in texts]  # These are hard to complete.
    (stage,) = parser.with_search(first_beam=1, beam=4).first_stages
    sentences = [ccg.Input(text).tokenize(False) for text in texts]
    narrow, wide, both = (stage.search(sentences, beam, 1, 3.0) for beam in (1, 4, None))
    root = stage.inventory.grammar.root
    done = [bool(trees) and trees[0].signs[-1].category is root for trees in narrow]
    wanted = [a if is_done else b for a, b, is_done in zip(narrow, wide, done, strict=True)]
    assert any(done) and not all(done)
    assert [trees[0].actions for trees in both] == [trees[0].actions for trees in wanted]
