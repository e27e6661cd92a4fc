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
    word_set,
)
from training.conversion.tree import Node, Tree

NP, PP, ADJECTIVE = map(parse_category, ("NP", "PP", r"S[adj]\NP"))
_COMPLEMENTS = ("complement", "predicate", "xcomp", "ccomp")
_FRONTED = word_set("nsubj obj iobj obl nmod advmod predicate xcomp mark")
# A bare relative clause of one of these nouns lacks an adjunct, not an object.
_ADVERBIAL_NOUNS = word_set("time way reason day year moment place minute night week")
# An infinitive after one of these lacks an object: "something to eat".
_OBJECT_NOUNS = word_set("something anything nothing thing lot much work stuff more")


def extract(tree: Tree) -> None:
    """Hangs each fronted wh-phrase on its clause as a `filler`, and marks the clauses with gaps."""
    for node in tree.root.walk()[:-1]:
        if kind(node) in _FRONTED and node.precedes_head and has_wh_word(node):
            _front(node)
    for node in tree.root.walk()[:-1]:
        bare = is_verb(node) and not node.find("filler")
        if kind(node) == "acl" and bare and not node.precedes_head:
            _bare_relative(node)


def _front(phrase: Node) -> None:
    governor, relation = phrase.head, kind(phrase)
    clause = _landing_site(phrase)
    if clause is None or clause.find("filler"):
        return
    stranded = [case for case in phrase.find("case") if case.position > clause.position]
    pied = [case for case in phrase.find("case") if case.precedes_head]
    gap = None
    if stranded:
        stranded[0].attach(governor, "predicate" if relation == "predicate" else "obl")
        gap = _strand(stranded[0])
    elif relation == "nsubj" and governor is not clause:  # "Who do you think left?"
        gap = _add_gap(governor.head, NP)
    elif relation in ("obj", "iobj", "predicate", "xcomp"):
        place = pied or phrase.word.lemma == "where"
        adjective = phrase.word.upos in ("ADJ", "ADV") and relation in ("predicate", "xcomp")
        gap = _add_gap(governor, PP if place else ADJECTIVE if adjective else NP)
    if gap:
        _bind(clause, gap, phrase)
    phrase.attach(clause, "filler")
    if len(pied) == 1 and is_wh_word(phrase) and len(phrase.children) == 1:
        pied[0].relation = "pied"
    _specify(phrase)


def _landing_site(phrase: Node) -> Node | None:
    """The highest verb that the phrase has moved past."""
    chain = [phrase.head]
    if not is_verb(chain[0]) and phrase.relation not in ("obl", "nmod"):
        return None
    while (
        kind(chain[-1]) in (*_COMPLEMENTS, "obj", "obl")
        and phrase.position < chain[-1].head.position < chain[-1].position
    ):
        chain.append(chain[-1].head)
    return next((node for node in reversed(chain) if is_verb(node)), None)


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


def _add_gap(governor: Node, category: Category) -> Node:
    """Gives the governor a gap as its last argument."""
    before = [c for c in governor.find(*ARGUMENTS, "compound:prt") if not c.precedes_head]
    before += [child for child in governor.find("obl") if child.function == "case"]
    end = max([governor.position, *(node.position for part in before for node in part.walk())])
    gap = Node(end + 0.25, category=category)
    gap.attach(governor, "obj")
    return gap


def _strand(preposition: Node) -> Node:
    preposition.function = "case"
    return _add_gap(preposition, NP)


def _spine(verb: Node) -> list[Node]:
    """The verb, its verbal or adjectival complement, that one's, and so on."""
    spine = [verb]
    while below := [c for c in spine[-1].find(*_COMPLEMENTS) if not c.precedes_head]:
        if not (is_verb(below[-1]) or below[-1].word.upos == "ADJ") or below[-1].find("filler"):
            break
        spine.append(below[-1])
    return spine


def _find_gap(clause: Node, moved: Node, object_allowed: bool) -> Node | None:
    """Adds the gap of `moved` where basic UD shows none.

    It follows a stranded preposition, or the verb whose object `moved` is in the enhanced graph,
    or else the last verb if that has no object.
    """
    spine = _spine(clause)
    for verb in reversed(spine):
        for child in verb.find("obl", "predicate", "xcomp"):
            if child.word.upos == "ADP" and not child.children and not child.precedes_head:
                return _strand(child)
    for verb in spine:
        if ("obj", verb.position) in moved.word.enhanced and not verb.find("obj"):
            return _add_gap(verb, NP)
    last = next(verb for verb in reversed(spine) if is_verb(verb))
    passive = verb_form(last) == "pss" and not last.find("xcomp")
    filled = passive or last.find("obj", "predicate")
    return _add_gap(last, NP) if object_allowed and not filled else None


def _bind(clause: Node, gap: Node, moved: Node) -> None:
    """Records the clause's gap, and extracts across the board from conjuncts on the way to it."""
    clause.binds = gap.category
    for verb in gap.ancestors():
        for conjunct in verb.find("conj") if is_verb(verb) else []:
            own = any(has_wh_word(child) for child in conjunct.children if child.precedes_head)
            if conjunct.position > gap.position and is_verb(conjunct) and not own:
                _find_gap(conjunct, moved, object_allowed=gap.category is NP)
        if verb is clause:
            break


def _bare_relative(clause: Node) -> None:
    """Clauses with no relative pronoun, as in "the book I read" and "what I read"."""
    noun, gap = clause.head, None
    if clause.relation == "acl:relcl" and clause.find(*SUBJECTS):
        adverbial = noun.word.lemma in _ADVERBIAL_NOUNS or noun.word.xpos == "WRB"
        gap = _find_gap(clause, noun, object_allowed=not adverbial)
    elif [mark.word.xpos for mark in clause.find("mark")] == ["TO"] and not clause.find(*SUBJECTS):
        gap = _find_gap(clause, noun, object_allowed=noun.word.lemma in _OBJECT_NOUNS)
    if gap:
        _bind(clause, gap, noun)
    if is_wh_word(noun) and clause.relation == "acl:relcl":
        clause.relation = "ccomp"
