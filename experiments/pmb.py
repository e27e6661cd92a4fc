"""Checks the grammar and a tagger against the Parallel Meaning Bank.

    python -m experiments.pmb grammar pmb5-gold.parse.tags
    python -m experiments.pmb tags runs/ud_english

`grammar` gives the share of the PMB's derivations that CCGbank's rules reproduce. `tags` gives a
model's supertag accuracy on PMB dev, under `training.conversion.pmb`, and its commonest errors.
"""

import collections
import json
import sys
from typing import Any

import ccg
from ccg.formats.pmb import read_prolog
from ccg.syntax.grammar import CCGBANK
from ccg.syntax.treebank import mark_coordination
from training.astar.oracle import Oracle
from training.conversion.corpus import load_pmb

SHOWN = 15


def _percent(part: int, whole: int) -> float:
    return round(100 * part / max(whole, 1), 2)


def check_grammar(path: str) -> dict[str, Any]:
    """The derivations whose every step a rule makes, and those with a normal-form equivalent."""
    trees = [mark_coordination(tree) for _, tree in read_prolog(path)]
    missing = [[step for step in tree.steps() if not CCGBANK.licenses(step)] for tree in trees]
    steps = collections.Counter(
        f"{' '.join(child.category.text for child in step.children)} => {step.category}"
        for found in missing
        for step in found
    )
    oracle = Oracle(CCGBANK)
    return {
        "derivations": len(trees),
        "every_step_percent": _percent(missing.count([]), len(trees)),
        "normal_form_percent": _percent(sum(oracle(t) is not None for t in trees), len(trees)),
        "missing_steps": dict(steps.most_common(SHOWN)),
    }


def check_tags(model: str) -> dict[str, Any]:
    """How often the tagger's best supertag, and the parser's, is the PMB's."""
    parser: Any = ccg.load(model)
    sentences = load_pmb("dev")
    gold = [tag for sentence in sentences for tag in sentence.supertags]
    best = parser.tag([sentence.tokens for sentence in sentences]).supertags.ids[:, 0]
    parses = parser.parse([" ".join(sentence.tokens) for sentence in sentences], tokenized=True)
    found = {
        "tagger": [parser.tagger.tags[at] for at in best],
        "parser": [step.category for parse in parses for step in parse.derivation.leaves()],
    }
    pairs = {
        name: [(wanted, tag) for wanted, tag in zip(gold, tags, strict=True) if wanted]
        for name, tags in found.items()
    }
    errors = collections.Counter(f"{a} as {b}" for a, b in pairs["parser"] if a is not b)
    return {
        "tokens": len(pairs["parser"]),
        **{f"{n}_accuracy": _percent(sum(a is b for a, b in p), len(p)) for n, p in pairs.items()},
        "errors": dict(errors.most_common(SHOWN)),
    }


if __name__ == "__main__":
    checks = {"grammar": check_grammar, "tags": check_tags}
    if len(sys.argv) != 3 or sys.argv[1] not in checks:
        sys.exit(__doc__)
    print(json.dumps(checks[sys.argv[1]](sys.argv[2]), indent=1))
