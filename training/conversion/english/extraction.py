"""Finds what relative clauses and questions have moved, and puts a gap where it came from."""

from ccg.categories import Category, parse_category
from training.conversion.english.heads import (
    ARGUMENTS,
    SUBJECTS,
    has_wh_word,
    is_verb,
    is_wh_word,
    kind,
    verb_form,
)
from training.conversion.tree import Node, Tree

NP, PP, ADJECTIVE = map(parse_category, ("NP", "PP", r"S[adj]\NP"))
_COMPLEMENTS = ("complement", "predicate", "xcomp", "ccomp")
# A bare relative clause of one of these nouns lacks an adjunct, not an object.
_ADVERBIAL_NOUNS = "time way reason day year moment place minute night week place".split()
_OBJECT_NOUNS = "something anything nothing thing lot much work stuff more".split()


def extract(tree: Tree) -> None:
    """Hangs each fronted wh-phrase on its clause as a `filler`, and marks the clauses with gaps."""
    for node in tree.root.walk():
        if node.parent is not tree.top and node.relation != "filler" and has_wh_word(node):
            _front(tree, node)
    for node in tree.root.walk():
        if kind(node) == "acl" and is_verb(node) and not node.find("filler"):
            _bare_relative(tree, node)


def _front(tree: Tree, phrase: Node) -> None:
    governor = phrase.head
    if not phrase.precedes_head or not is_verb(governor) and phrase.relation not in ("obl", "nmod"):
        return
    if kind(phrase) not in (
        "nsubj",
        "obj",
        "iobj",
        "obl",
        "nmod",
        "advmod",
        "predicate",
        "xcomp",
        "mark",
    ):
        return
    clauses = [a for a in phrase.ancestors() if _spans(a, phrase) and a is not tree.top]
    clause = next((a for a in reversed(_chain(governor, clauses)) if is_verb(a)), None)
    if clause is None or clause.find("filler"):
        return
    stranded = [case for case in phrase.find("case") if case.position > clause.position]
    pied = [case for case in phrase.find("case") if case.precedes_head]
    relation = kind(phrase)
    if stranded:
        stranded[0].attach(governor, "predicate" if relation == "predicate" else "obl")
        gap: Category | None = _strand(stranded[0])
    elif relation == "nsubj":  # "Who do you think left?"
        gap = None if governor is clause else _add_gap(governor.head, NP)
    elif relation in ("obj", "iobj", "predicate", "xcomp"):
        place = pied or phrase.word.lemma == "where"
        adjective = phrase.word.upos in ("ADJ", "ADV") and relation in ("predicate", "xcomp")
        gap = _add_gap(governor, PP if place else ADJECTIVE if adjective else NP)
    else:
        gap = None
    if gap:
        clause.binds = gap
        _gap_conjuncts(tree, clause, phrase)
    phrase.attach(clause, "filler")
    if len(pied) == 1 and is_wh_word(phrase) and len(phrase.children) == 1:
        pied[0].relation = "pied"
    _specify(phrase)


def _spans(ancestor: Node, phrase: Node) -> bool:
    return ancestor.position > phrase.position


def _chain(governor: Node, clauses: list[Node]) -> list[Node]:
    """The governor, and the heads above it that the phrase has moved past."""
    chain = [governor]
    while chain[-1].parent in clauses and kind(chain[-1]) in (*_COMPLEMENTS, "obj", "obl"):
        if chain[-1].precedes_head:
            break
        chain.append(chain[-1].head)
    return chain


def _specify(phrase: Node) -> None:
    """Makes "how" the head of "how old" and the determiner of "how many books"."""
    for child in phrase.find("advmod", "amod", "nummod"):
        if is_wh_word(child) and child.precedes_head:
            if phrase.word.lemma in ("many", "much"):
                child.relation = "det"
            else:
                phrase.yield_to(child, "complement")
            return
        for how in child.find("advmod"):
            if is_wh_word(how) and not phrase.find("det"):
                how.attach(phrase, "det")
                return


def _add_gap(governor: Node, category: Category) -> Category:
    """Gives the governor a gap as its last argument."""
    before = [c for c in governor.find(*ARGUMENTS, "compound:prt") if not c.precedes_head]
    before += [c for c in governor.find("obl") if c.function == "case"]
    end = max(n.position for part in (*before, Node(governor.position)) for n in part.walk())
    Node(end + 0.25, category=category).attach(governor, "obj")
    return category


def _strand(preposition: Node) -> Category:
    preposition.function = "case"
    return _add_gap(preposition, NP)


def _spine(verb: Node) -> list[Node]:
    """The verb, its verbal complement, that one's, and so on."""
    spine = [verb]
    while below := [c for c in spine[-1].find(*_COMPLEMENTS) if not c.precedes_head]:
        if not (is_verb(below[-1]) or below[-1].word.upos == "ADJ") or below[-1].find("filler"):
            break
        spine.append(below[-1])
    return spine


def _find_gap(clause: Node, object_allowed: bool) -> Category | None:
    """Puts a gap after a stranded preposition, or after the last verb if it has no object."""
    spine = _spine(clause)
    for verb in reversed(spine):
        for child in verb.find("obl", "predicate", "xcomp"):
            if child.word.upos == "ADP" and not child.children and not child.precedes_head:
                return _strand(child)
    last = next(verb for verb in reversed(spine) if is_verb(verb))
    filled = last.find("obj", "predicate") or verb_form(last) == "pss" and not last.find("xcomp")
    return _add_gap(last, NP) if object_allowed and not filled else None


def _gap_conjuncts(tree: Tree, clause: Node, filler: Node | None) -> None:
    """Extracts across the board, from the conjuncts on the way to the gap."""
    gap = next(node for node in clause.walk() if node.is_gap)
    for verb in gap.ancestors():
        for conjunct in verb.find("conj") if is_verb(verb) else []:
            own = any(map(has_wh_word, (c for c in conjunct.children if c.precedes_head)))
            if conjunct.position > gap.position and is_verb(conjunct) and not own:
                _find_gap(conjunct, object_allowed=gap.category is NP)
        if verb is clause:
            break


def _bare_relative(tree: Tree, clause: Node) -> None:
    """ "The book I read", "something to eat" and "what I read"."""
    noun = clause.head
    if clause.precedes_head:
        return
    free = is_wh_word(noun) and clause.relation == "acl:relcl"
    if clause.relation == "acl:relcl" and clause.find(*SUBJECTS):
        allowed = noun.word.lemma not in _ADVERBIAL_NOUNS and noun.word.xpos != "WRB"
    elif [mark.word.xpos for mark in clause.find("mark")] == ["TO"] and not clause.find(*SUBJECTS):
        allowed = noun.word.lemma in _OBJECT_NOUNS
    else:
        allowed = None
    if allowed is not None and (gap := _find_gap(clause, allowed)):
        clause.binds = gap
        _gap_conjuncts(tree, clause, None)
    if free:
        clause.relation = "ccomp"
