"""Stage two's constraints, on graphs that are written by hand, with scores that are random."""

import itertools

import numpy as np
import penman
import pytest

from ccg.amr.graph import from_tree, nodes, to_tree
from ccg.amr.resolution import resolve
from ccg.amr.words.table import WordTable
from ccg.english.tokenizer import tokenize
from ccg.semantics.task import Hypothesis
from models.amr.placeholders import PlaceholderFinder
from models.amr.places import ATOMS, ROLE_COLUMNS
from models.amr.stage_two import AmrStageTwo, Scores
from training.amr.stage_two_loss import LABEL, TargetLoss, TargetWriter
from training.amr.suites.well_formed import faults

FRAMES = {"say-01": 0b111, "read-01": 0b11, "fall-01": 0b10, "love-01": 0b11, "see-01": 0b11}
ROLES = "ARG0 ARG1 ARG2 ARG3 ARG0-of ARG1-of op1 op1-of mod mode polarity polite unit time-of"


class RandomScores(AmrStageTwo):
    def __init__(self, seed, roles=ROLES, types="person protein country hotel"):
        table = WordTable(FRAMES, places={"chile": "country"})
        super().__init__(roles.split(), types.split(), table, joint=True)
        self.normal = np.random.default_rng(seed).normal

    def scores(self, asked, states):
        edges, links, names = (
            sum(len(getattr(own, f"{kind}_rows")) for own in asked)
            for kind in ("edge", "link", "name")
        )
        shapes = (edges, len(self.labels)), links, (names, len(self.types))
        return Scores(*(self.normal(size=shape) for shape in shapes))


def draft(text, graph):
    """A sentence and its underspecified graph, in which the variable `x3` is the word at 3."""
    tree = penman.parse(graph)
    root = from_tree(tree)
    for (variable, _), node in zip(tree.nodes(), nodes(root), strict=True):
        node.start = int(variable[1:])
        node.end = node.start + 1
        for edge in node.edges:
            edge.token = node.start
    return root, tokenize(text), Hypothesis(0.0, [], [])


def resolved(stage_two, text, graph, rank=0):
    root, *_ = found = draft(text, graph)
    ranked = itertools.islice(stage_two.resolutions([found])[0], rank + 1)
    return to_tree(resolve(root, [*ranked][-1]))[0]


def candidates(text, graph, word):
    root, sentence, _ = draft(text, graph)
    links = PlaceholderFinder(FRAMES, joint=True)(root, sentence.tokens).links
    own = [options for query, options in links if sentence.tokens[query.start] == word]
    return [sentence.tokens[node.start] for options in own for node in options]


def name(at, word):
    return f'(x{at} / ENTITY :name (n{at} / name :op1 "{word}"))'


RELATIVE = (
    "The book that Mary said John read",
    f"(x1 / book :SUCH-THAT (x4 / say-01 :SUBJ {name(3, 'Mary')} "
    f":OBJ (x6 / read-01 :SUBJ {name(5, 'John')} :OBJ x1)))",
)


def test_a_bound_reference_needs_a_role_and_no_link_and_its_clause_is_turned():
    root, sentence, _ = draft(*RELATIVE)
    asked = PlaceholderFinder(FRAMES, joint=True)(root, sentence.tokens)
    assert [edge.role for _, edge in asked.edges] == ["SUBJ", "OBJ"] * 2 and not asked.links
    tree = resolved(RandomScores(0, "ARG0 ARG1"), *RELATIVE)
    (role, (_, [(_, concept), *_])) = tree.node[1][1]
    assert role in (":ARG0-of", ":ARG1-of") and concept == "read-01"


def test_a_slot_is_described_alike_however_far_its_filler_is():
    def row(text, graph):
        root, sentence, _ = draft(text, graph)
        found = PlaceholderFinder(FRAMES, joint=True)(root, sentence.tokens).edge_rows[-1]
        return {c: atom for c, atom in zip(ROLE_COLUMNS, found, strict=False) if c != "parent_role"}

    near = f"(x1 / book :SUCH-THAT (x4 / read-01 :SUBJ {name(3, 'John')} :OBJ x1))"
    assert row("The book that John read", near) == row(*RELATIVE)


def test_targets_cover_slots_and_bound_references_and_older_targets_still_fit():
    root, sentence, _ = found = draft(*RELATIVE)
    [resolution] = RandomScores(0, "ARG0 ARG1").resolve([found])
    write = TargetWriter(FRAMES)
    targets = write(root, sentence.tokens, resolution)
    assert write.roles.total() == 4 + 3 and write.roles.keys() == {"ARG0", "ARG1"}
    loss, older = TargetLoss(write.labels()), np.delete(targets, range(19, ATOMS), axis=1)
    arranged = [loss.arrange([(own, 0)], 8)[:, LABEL].tolist() for own in (targets, older)]
    assert arranged[0] == arranged[1]


@pytest.mark.parametrize(
    ("text", "graph", "word", "expected"),
    [
        (
            "Tom said she fell",
            f"(x1 / say-01 :SUBJ {name(0, 'Tom')} :OBJ (x3 / fall-01 :SUBJ (x2 / she)))",
            "she",
            [],
        ),
        (
            "He said Tom fell",
            f"(x1 / say-01 :SUBJ (x0 / he) :OBJ (x3 / fall-01 :SUBJ {name(2, 'Tom')}))",
            "He",
            [],
        ),
        (
            "Kings say men love them",
            "(x1 / say-01 :SUBJ (x0 / king) :OBJ (x3 / love-01 :SUBJ (x2 / man) :OBJ (x4 / they)))",
            "them",
            ["Kings", "them"],
        ),
        (
            "Kings say men love themselves",
            "(x1 / say-01 :SUBJ (x0 / king) :OBJ (x3 / love-01 :SUBJ (x2 / man) :OBJ (x4 / they)))",
            "themselves",
            ["men"],
        ),
        (
            "The girl said a girl fell",
            "(x2 / say-01 :SUBJ (x1 / girl) :OBJ (x5 / fall-01 :SUBJ (x4 / girl)))",
            "girl",
            [],
        ),
    ],
)
def test_a_mention_has_only_the_candidates_that_english_allows(text, graph, word, expected):
    assert candidates(text, graph, word) == expected


def test_an_antecedent_many_clauses_up_is_still_a_candidate():
    subjects = ["Ann", *["dog"] * 15]
    graph = f"(x{2 * len(subjects) + 1} / fall-01 :SUBJ (x{2 * len(subjects)} / she))"
    for n in reversed(range(len(subjects))):
        subject = f"(x{2 * n} / dog)" if n else name(0, "Ann")
        graph = f"(x{2 * n + 1} / say-01 :SUBJ {subject} :OBJ {graph})"
    assert "Ann" in candidates(" said ".join(subjects) + " said she fell", graph, "she")


CROWDED = (
    "doctor said he saw her and it fell not red now he said himself fell",
    """(x1 / say-01 :SUBJ (x0 / doctor :ARG0 (x9 / red) :REL-of (x12 / say-01 :SUBJ (x11 / he)))
        :OBJ (x3 / see-01 :SUBJ (x2 / he) :OBJ (x4 / she) :ARG1 (x10 / now) :OBJ2 x0 :REL +)
        :ROLE (x7 / fall-01 :ARG0 (x6 / it) :REL - :REL imperative :REL-of 3
            :REL-of (x14 / fall-01 :SUBJ (x13 / he))))""",
)


@pytest.mark.parametrize("rank", [0, 3])
def test_any_scores_give_a_well_formed_graph_that_keeps_its_edges(rank):
    for seed in range(60):
        graph = penman.interpret(resolved(RandomScores(seed), *CROWDED, rank))
        assert not faults(graph, FRAMES)
        constants = {target: role for _, role, target in graph.attributes()}
        assert constants["+"] == ":polite" and constants["imperative"] == ":mode"
        assert constants["-"] in (":polarity", ":polite") and not constants["3"].endswith("-of")
        assert len(graph.edges()) >= 11  # Of 12; "he ... himself" may state one triple twice.
        concepts = [concept for *_, concept in graph.instances()]
        assert "he" in concepts or "she" in concepts  # The doctor is not both.


def test_a_frame_that_the_table_lacks_is_free_unless_it_is_a_guess():
    def role(concept):
        tree = resolved(RandomScores(0, "ARG4"), "x y", f"(x0 / {concept} :OBJ (x1 / y))")
        return tree.node[1][1][0]

    assert [*map(role, ("reboot-01", "reboot-00", "reboot"))] == [":ARG4", ":mod", ":mod"]


def test_lists_and_the_sentence_decide_a_names_type():
    def types(text, word):
        found = (resolved(RandomScores(seed), text, name(0, word)) for seed in range(20))
        return {tree.node[1][0][1] for tree in found}

    assert types("Chile won", "Chile") == {"country"} and types("Palm hotel", "Palm") == {"hotel"}
    assert "protein" in types("Beta binds DNA", "Beta") - types("Beta won", "Beta")


def test_a_second_negation_is_kept():
    root, _, _ = found = draft("not unsafe", "(x1 / safe :REL - :REL -)")
    root.edges[0].token = 0
    top = resolve(root, RandomScores(0, "polarity").resolve([found])[0])
    assert penman.format(to_tree(top)[0], indent=None) == (
        "(h / have-polarity-91 :ARG1 (s / safe :polarity -) :ARG2 -)"
    )
