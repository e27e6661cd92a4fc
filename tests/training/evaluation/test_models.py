"""A model's scores are those of its saved output."""

import json

import ccg
from training.amr.corpora.named import SAMPLE, read_pairs
from training.evaluation import report, smatch
from training.syntax.corpora import SAMPLE as TREEBANK
from training.syntax.corpora import read_examples


def scores(gold, **options):
    return json.loads("".join(report(gold, **options)))


def test_an_amr_model(tmp_path):
    gold, saved, parser = tmp_path / "gold.amr", tmp_path / "saved.amr", ccg.load("amr")
    too_long = f"# ::id long\n# ::snt {'far ' * 2000}\n(f / far)"
    gold.write_text("\n\n".join([*SAMPLE.read_text().split("\n\n")[:9], too_long]))
    examples = read_pairs(gold)
    parses = parser.parse([example.text for example in examples])
    saved.write_text(ccg.dumps(parses))
    direct = scores(gold, parser=parser)
    assert direct["failed"] > 0 and direct["smatch"] > 50
    assert direct == scores(gold, predictions=[saved]) == smatch(parses, examples)
    assert scores(gold, parser=parser, predictions=[saved])["gain"]["gain"] == 0
    assert smatch(parses[-1:], parses[-1:])["smatch"] == 0


def test_a_syntax_model(tmp_path):
    gold, saved = tmp_path / "gold.auto", tmp_path / "saved.auto"
    gold.write_text("".join(TREEBANK.read_text().splitlines(keepends=True)[:41]))
    parser = ccg.load("syntax").with_search(decoder="local")
    texts = [" ".join(example.tokens) for example in read_examples(gold)]
    saved.write_text(ccg.dumps(parser.parse(texts, tokenized=True)))
    direct, from_file = scores(gold, parser=parser), scores(gold, predictions=[saved])
    assert direct.keys() == from_file.keys() and direct["labelled_f1"] > 50
    assert all(value in (None, direct[name]) for name, value in from_file.items())
