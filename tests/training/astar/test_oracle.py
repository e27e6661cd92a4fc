import dataclasses

from ccg.formats.auto import parse_auto
from ccg.search.astar.rule_table import NONE, UNKNOWN_CODE, RuleTable
from ccg.syntax.dependencies import dependencies
from ccg.syntax.grammar import CCGBANK, Grammar
from training.astar.oracle import Oracle, gold_steps
from training.syntax.corpora import load_corpus
from training.syntax.tagger import inventory


def word(category, text):
    return f"(<L {category} X X {text} _>)"


def node(category, *children):
    return f"(<T {category} 0 {len(children)}> {' '.join(children)} )"


def test_oracle_trees_are_derivable_and_have_the_gold_dependencies():
    train = load_corpus("sample").train
    table = RuleTable(
        Grammar.induce((e.derivation for e in train), min_count=1), inventory(train, 1)
    )
    oracle = Oracle(table.grammar)
    for example in train:
        tree = oracle(example.derivation)
        assert dependencies(tree) == example.dependencies
        steps = gold_steps(table, tree)
        assert UNKNOWN_CODE not in steps["code"] and (steps["parent"] == NONE).sum() == 1
        assert table.derivation(steps["code"], example.tokens, example.pos) == tree


def test_the_oracle_is_in_normal_form_and_keeps_a_high_attachment():
    first, second = (node(r"NP\NP", word(r"(NP\NP)/NP", p), word("NP", "x")) for p in ("of", "in"))
    subject = node("NP", node("NP", word("NP", "cups"), first), second)
    raised = node(r"S/(S\NP)", subject)
    gold = parse_auto(node("S[dcl]", raised, word(r"S[dcl]\NP", "fell")))
    tree = Oracle(CCGBANK)(gold)
    assert tree.rule == "ba" and all(len(step.children) != 1 for step in tree.steps())
    assert tree.children[0].children[0].end == 3
    assert Oracle(dataclasses.replace(CCGBANK, roots=()))(gold) is None
