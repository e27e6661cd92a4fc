"""Finds what has moved, and puts a gap where it came from.

Relative clauses, questions, clefts, topics and *tough* adjectives all leave gaps. A gap lies where
the phrase would in a plain statement, so a verb keeps its usual category and its slots' numbers.
"""

import itertools

from ccg.categories import Category, parse_category
from training.conversion.english.heads import (
    ARGUMENTS,
    SUBJECTS,
    TOUGH,
    context,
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
_SUBJECT_CONTROL = word_set(
    "want try need like have go plan hope decide begin start continue seem claim choose manage get"
)


def extract(tree: Tree, shared: list[tuple[Node, list[Node]]]) -> None:
    """Hangs each fronted wh-phrase on its clause as a `filler`, and marks the clauses with gaps.

    `shared` has the objects that conjuncts share, each with its verbs.
    """
    for phrase, verbs in shared:
        _share(phrase, verbs)
    for node in tree.root.walk()[:-1]:
        if kind(node) in _FRONTED and node.precedes_head and has_wh_word(node):
            _front(node)
        elif node.relation == "obj" and node.precedes_head:
            _topicalise(node)
    for node in tree.root.walk()[:-1]:
        bare = is_verb(node) and not node.find("filler")
        if kind(node) == "acl" and bare and not node.precedes_head:
            _bare_relative(node)
        elif bare and node.head.word.upos == "ADJ" and node.head.word.lemma in TOUGH:
            _tough(node)
        elif bare and node.head.word.lemma in ("more", "fewer", "less") and kind(node) == "advcl":
            _compare(node)
    for node in tree.root.walk()[:-1]:
        if node.relation == "predicate":
            _cleave(node)


def _share(phrase: Node, verbs: list[Node]) -> None:
    """Gives each verb a gap, and hangs the object where the conjuncts meet."""
    for verb in verbs:
        _find_gap(verb, phrase, object_allowed=True)
    tops = [next(n for n in (v, *v.ancestors()) if n.relation == "conj") for v in verbs[1:]]
    phrase.attach(min((top.head for top in tops), key=lambda node: len([*node.ancestors()])))


def _topicalise(phrase: Node) -> None:
    """An object that comes before the subject, as in "Beans, I like"."""
    clause = _landing_site(phrase)
    subjects = clause.find(*SUBJECTS) if clause else []
    if clause and subjects and phrase.position < subjects[0].position < clause.position:
        _bind(clause, _add_gap(phrase.head, NP), phrase)
        clause.binds = None
        phrase.attach(clause, "topic")


def _tough(clause: Node) -> None:
    """The infinitive in "John is easy to please", but not in "It is easy to please John"."""
    adjective = clause.head
    above = itertools.takewhile(is_verb, adjective.ancestors())
    marks = [mark.word.form.lower() for mark in clause.find("mark")]
    infinitive = marks == (["for", "to"] if clause.find(*SUBJECTS) else ["to"])
    if not infinitive or kind(clause) not in ("ccomp", "xcomp", "advcl") or clause.precedes_head:
        return
    if kind(adjective) in ("predicate", "xcomp") and not any(v.find("expl") for v in above):
        gap = _find_gap(clause, adjective, object_allowed=clause.word.lemma not in ("be", "go"))
        if gap:
            clause.relation = "ccomp"
            _bind(clause, gap, adjective)


def _compare(clause: Node) -> None:
    """In "more books than she read", the books fill the gap of a verb that has no object."""
    amount, verb = clause.head, _spine(clause)[-1]
    than = [mark.word.lemma for mark in clause.find("mark")] == ["than"]
    elliptical = verb.word.upos != "VERB" or verb.word.lemma in ("do", "be", "think", "expect")
    if than and amount.relation == "amod" and clause.find(*SUBJECTS) and not elliptical:
        clause.attach(amount.head)
        if gap := _find_gap(clause, amount.head, object_allowed=True):
            _bind(clause, gap, amount.head)


def _cleave(focus: Node) -> None:
    """In "It was John who left", makes the relative clause an argument of the copula."""
    verbs = itertools.takewhile(lambda node: node.function == "auxiliary", focus.ancestors())
    clauses = focus.find("acl:relcl")
    if clauses and any(it.word.lemma == "it" for verb in verbs for it in verb.find("expl")):
        clauses[-1].attach(focus.head, "cleft")


def _front(phrase: Node) -> None:
    governor, relation = phrase.head, kind(phrase)
    clause = _landing_site(phrase)
    if clause is None or clause.find("filler"):
        return
    stranded = [case for case in phrase.find("case") if case.position > clause.position]
    pied = [case for case in phrase.find("case") if case.precedes_head]
    gap = None
    asks = any(subject.position > clause.position for subject in clause.find(*SUBJECTS))
    if stranded:
        stranded[0].attach(governor, relation if relation in ("predicate", "nmod") else "obl")
        gap = _strand(stranded[0])
    elif relation == "nsubj" and governor is not clause:  # "Who do you think left?"
        gap = _add_gap(governor.head, NP, last=True)
    elif relation in ("obj", "iobj", "predicate", "xcomp"):
        place = pied or phrase.word.lemma == "where"
        adjective = phrase.word.upos in ("ADJ", "ADV") and relation in ("predicate", "xcomp")
        gap = _add_gap(governor, PP if place else ADJECTIVE if adjective else NP)
    elif relation == "obl" and pied and asks and is_verb(governor):  # "To whom did you write?"
        gap = _add_gap(governor, PP)
    if gap:
        _bind(clause, gap, phrase)
    phrase.attach(clause, "filler")
    if len(pied) == 1 and is_wh_word(phrase) and len(phrase.children) == 1 and not asks:
        pied[0].relation = "pied"
    elif kind(context(clause)) == "acl" and not pied:
        _pipe_noun(phrase)
    _specify(phrase)


def _pipe_noun(phrase: Node) -> None:
    """In "some of whom", makes the pronoun the head, and "some of" its argument with a gap."""
    pronoun = phrase.children[-1] if phrase.children else phrase
    cases = pronoun.find("case")
    if pronoun.relation == "nmod" and is_wh_word(pronoun) and pronoun.children == cases[:1] != []:
        cases[0].attach(phrase, "nmod")
        _strand(cases[0])
        phrase.yield_to(pronoun, "piped")
        phrase.binds = NP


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


def _add_gap(governor: Node, category: Category, last: bool = False) -> Node:
    """Gives the governor a gap: in an object's usual place if that can be derived, else last."""
    before = [c for c in governor.find(*ARGUMENTS, "compound:prt") if not c.precedes_head]
    before += [child for child in governor.find("obl") if child.function == "case"]
    others = [child for child in before if child.relation != "compound:prt"]
    if category is NP and not last and len(others) == 1 and _is_raised(others[0]):
        before.remove(others[0])
    end = max([governor.position, *(node.position for part in before for node in part.walk())])
    gap = Node(end + 0.25, category=category)
    gap.attach(governor, "obj")
    return gap


def _is_raised(argument: Node) -> bool:
    """Whether the argument is of a kind that follows an object, and that type raising lets pass."""
    infinitive = any(mark.word.xpos == "TO" for mark in argument.find("mark"))
    return argument.relation == "xcomp" and (infinitive or argument.word.upos == "ADJ")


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

    It follows a stranded preposition, or is the missing subject of a finite complement, or follows
    the verb whose object `moved` is in the enhanced graph, or else the last verb if that has none.
    """
    spine = _spine(clause)
    for verb in reversed(spine):
        for child in verb.find("obl", "predicate", "xcomp"):
            if child.word.upos == "ADP" and not child.children and not child.precedes_head:
                return _strand(child)
    for verb in spine[1:]:  # "The man I think left."
        finite = verb.word.xpos in ("VBD", "VBZ", "VBP", "MD") and verb.relation == "ccomp"
        if finite and object_allowed and not verb.find(*SUBJECTS, "mark"):
            return _add_gap(verb.head, NP, last=True)
    for verb in spine:
        # The enhanced graph wrongly makes "what" the object of "try" in "what we try to do".
        controls = verb.word.lemma in _SUBJECT_CONTROL and verb is not spine[-1]
        if ("obj", verb.position) in moved.word.enhanced and not verb.find("obj") and not controls:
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
