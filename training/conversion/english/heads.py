"""Makes function words the heads that they are in CCGbank, where UD has content words."""

import functools

from training.conversion.tree import FIRST, Node, Tree


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


SUBJECTS = ("nsubj", "csubj", "expl")
_MOVED = ("pied", "piped", "cleft")  # What a relative pronoun carries along; a cleft's clause.
ARGUMENTS = (*SUBJECTS, "obj", "iobj", "ccomp", "xcomp", "complement", "predicate", *_MOVED)
_NOMINAL_TAGS = ("NOUN", "PROPN", "PRON", "NUM", "SYM", "X", "DET", "PUNCT")
_NOMINAL_RELATIONS = ("nsubj", "obj", "iobj", "obl", "nmod", "expl", "appos", "vocative", "piped")
_MONTHS = word_set(
    "january february march april may june july august september october november december"
)
_INSIDE_NOUN = ("amod", "compound", "nummod", "goeswith", "flat")
_ASIDES = ("parataxis", "discourse", "vocative")
_OF_THE_CLAUSE = (*SUBJECTS, "mark", "aux", "cop", *_ASIDES)
_DEGREE = word_set(
    "very so too quite pretty more most less least as how that extremely rather fairly much "
    "highly completely totally super somewhat incredibly absolutely real far slightly well"
)
# The subject of one of these adjectives is the missing object of its infinitive.
TOUGH = word_set(
    "easy hard difficult tough impossible simple tricky fun pleasant unpleasant expensive cheap "
    "dangerous safe awkward interesting enjoyable comfortable convenient painful boring exciting "
    "costly risky nice tedious straightforward challenging"
)
_ADJECTIVE_PREPOSITIONS = ("of", "to", "with", "about", "for", "than", "from", "at", "as")


def kind(node: Node) -> str:
    """The relation without its subtype."""
    return node.relation.partition(":")[0]


def context(node: Node) -> Node:
    """The first conjunct, whose relation the others share."""
    while node.relation == "conj" and node.head.parent is not None:
        node = node.head
    return node


def is_verb(node: Node) -> bool:
    return node.word.upos in ("VERB", "AUX") or node.function == "auxiliary"


def is_month(node: Node) -> bool:
    name = node.word.lemma.rstrip(".")
    named = len(name) > 2 and any(month.startswith(name) for month in _MONTHS)
    return named and node.word.upos == "PROPN"


def verb_form(node: Node) -> str:
    """The attribute of the verb's `S`, in a statement."""
    tag = node.word.xpos
    if tag == "VBN":
        first = context(node)
        perfect = first.relation == "complement" and first.head.word.lemma == "have"
        perfect = perfect or node.word.lemma == "be"
        return "pt" if perfect and node.word.features.get("Voice") != "Pass" else "pss"
    if tag == "VB":
        return "dcl" if node.find(*SUBJECTS) and not _marked_by_to(node) else "b"
    return "ng" if tag == "VBG" else "dcl"


def _marked_by_to(node: Node) -> bool:
    return any(mark.word.xpos == "TO" for mark in node.find("mark"))


def _before_argument(child: Node) -> bool:
    """Whether it lies between its head and an argument on the right, and so cannot rise."""
    later = (other.position for other in child.head.find(*ARGUMENTS) if kind(other) not in SUBJECTS)
    return not child.precedes_head and child.position < max(later, default=-1)


def join_names(tree: Tree) -> None:
    """Makes the last word of a name or a fixed expression its head.

    The words of a fixed preposition, such as "because of", each become a preposition. In "more
    than 80" and "at least 80", the preposition takes the adjective, as it does in CCGbank.
    """
    for node in tree.root.walk():
        if _join_bound(node):
            continue
        parts = [part for part in node.find("flat", "fixed", "goeswith") if not part.precedes_head]
        if not parts:
            continue
        marks = node.relation in ("case", "mark") and node.word.lemma != "such"
        if marks and parts[0].relation == "fixed":
            for part in parts:
                part.attach(node.head, node.relation)
        elif not is_verb(node) or parts[0].relation != "goeswith":
            last = parts[-1]
            node.yield_to(last, "goeswith", lambda _: True)
            if parts[0].relation != "flat":  # The first word carries the tags of the whole.
                last.word = last.word._replace(upos=node.word.upos, xpos=node.word.xpos)


def _join_bound(node: Node) -> bool:
    """Makes the preposition the head of "more than" or "at least", if the node is one of them."""
    parts = sorted([node, *node.find("fixed", "case")], key=lambda part: part.position)
    match [part.word.form.lower() for part in parts]:
        case ["more" | "less" | "fewer", "than"] if kind(node) != "cc":
            adjective, head = parts
        case ["at", "least" | "most"] if not node.find("det", "amod"):
            head, adjective = parts
        case _:
            return False
    if head is not node:
        node.yield_to(head, "complement", lambda _: True)
    adjective.relation, head.relation = "complement", head.relation.replace("case", "advmod")
    adjective.word, head.word = (n.word._replace(upos="ADV") for n in (adjective, head))
    head.relation = "advmod" if kind(head) in ("nmod", "obl") else head.relation
    return True


def flatten_nouns(tree: Tree) -> None:
    """Makes each noun and adjective before a noun modify it, as in CCGbank's flat noun phrases."""
    for node in tree.root.walk():
        if node.relation == "compound" and node.precedes_head and node.word.upos != "NUM":
            for part in node.find("compound", "goeswith", "amod"):
                if part.precedes_head and not node.find("det", "case", "conj"):
                    part.attach(node.head)
        elif node.relation == "appos" and _is_close(node):  # "The poet Burns."
            node.head.yield_to(node, "compound", lambda _: True)


def _is_close(name: Node) -> bool:
    """Whether the phrase is a bare name that directly follows a common noun."""
    return (
        name.word.upos == "PROPN"
        and name.head.word.upos == "NOUN"
        and name.start() == name.head.position + 1
        and not name.find("det", "nmod:poss", "case")
        and not name.head.find("cop")
    )


def raise_auxiliaries(tree: Tree) -> None:
    """Makes each auxiliary and copula a verb whose argument is the phrase that it supports."""
    for node in tree.root.walk():
        for verb in sorted(node.find("aux", "cop"), key=_scope):
            copula = verb.relation == "cop"
            verb.function = "auxiliary"
            if not copula and node.find("expl"):  # "There will be tea": "be" keeps "tea".
                for late in node.find("nsubj", "csubj"):
                    if not late.precedes_head:
                        late.relation = "obj" if kind(late) == "nsubj" else "ccomp"
            rises = _of_copula if copula else _of_auxiliary
            rising = [child for child in node.children if child is not verb and rises(child, verb)]
            node = node.yield_to(verb, "predicate" if copula else "complement", rising.__contains__)


def _scope(verb: Node) -> tuple[bool, float]:
    """Innermost first: the copula, then the auxiliaries from right to left."""
    return verb.relation != "cop", -verb.position


def _beyond(child: Node, word: Node) -> bool:
    """Whether `word` lies between the child and their head."""
    low, high = sorted((child.position, child.head.position))
    return low < word.position < high


def _follows(child: Node, verb: Node) -> bool:
    """Whether the child is an adverb that comes straight after the verb, or after another such."""
    between = [c for c in child.head.children if verb.position < c.position <= child.position]
    return (
        verb.position < child.position < child.head.position
        and kind(child) == "advmod"
        and all(kind(c) in ("advmod", "nsubj", "expl") for c in between)
    )


def _of_auxiliary(child: Node, verb: Node) -> bool:
    """Whether a dependent of the main verb moves up to the auxiliary."""
    host = child.head
    if kind(child) in _OF_THE_CLAUSE:
        inside = verb.position < child.position and kind(child) in _ASIDES
        return not (inside and (child.precedes_head or _before_argument(child)))
    if child.relation == "conj":
        apart = is_verb(child) and not _same_form(host, child)
        return (apart or bool(child.find(*SUBJECTS, "mark"))) and not _before_argument(child)
    if child.precedes_head and (kind(child) in ARGUMENTS or has_wh_word(child)):
        return child.relation == "ccomp"  # Anything else was extracted.
    return _beyond(child, verb) or _follows(child, verb)


def _same_form(host: Node, conjunct: Node) -> bool:
    """Whether the conjunct can share the host's auxiliary."""
    return host.word.xpos == conjunct.word.xpos and host.word.xpos in ("VB", "VBG", "VBN")


def _of_copula(child: Node, verb: Node) -> bool:
    """Whether a dependent of the predicate belongs to the clause, and so moves up to the copula."""
    host, relation = child.head, kind(child)
    if relation in _OF_THE_CLAUSE:
        return True
    stranded = any(case.position > host.position for case in child.find("case"))
    if relation == "case" or relation == "nmod" and child.precedes_head and stranded:
        return False
    if _beyond(child, verb):
        return True
    if child.precedes_head and not verb.precedes_head:  # "So what is it?"
        return relation in ("cc", "advcl", "obl", "advmod") and not is_wh_word(child)
    if relation == "conj":
        return is_verb(child) and child.word.xpos != "VBN" or bool(child.find(*SUBJECTS, "mark"))
    adjective = host.word.upos in ("ADJ", "ADV") and not host.find("det", "case")
    if child.precedes_head:
        graded = child.word.lemma in _DEGREE and (adjective or host.find("amod"))
        return _follows(child, verb) and not graded
    if adjective and (_before_argument(child) or takes_preposition(host, child)):
        return False
    marks = {mark.word.lemma for mark in child.find("mark")}
    tough = host.word.lemma in TOUGH and "to" in marks and not host.find("expl")
    if adjective and (tough or marks & {"than", "as"}):
        return False
    return relation in ("obl", "advcl", "advmod") and child.word.lemma not in ("enough", "else")


def preposition(node: Node) -> str:
    """The first preposition of a phrase, before or after it has become the head."""
    marks = [node] if node.function in ("case", "mark") else node.find("case", "mark")
    clause = node.find("complement")[0] if node.function == "mark" else node
    if marks and kind(node) == "advcl" and (clause.word.xpos != "VBG" or clause.find(*SUBJECTS)):
        return ""
    return marks[0].word.lemma if marks else ""


def takes_preposition(adjective: Node, phrase: Node) -> bool:
    """Whether the phrase is the adjective's `PP` argument."""
    right = [
        c for c in adjective.find("obl", "nmod", "advcl") if not c.precedes_head and preposition(c)
    ]
    return right[:1] == [phrase] and preposition(phrase) in _ADJECTIVE_PREPOSITIONS


def is_wh_word(node: Node) -> bool:
    refers = any(relation == "ref" for relation, _ in node.word.enhanced)
    return refers or node.word.xpos in ("WDT", "WP", "WP$", "WRB")


def has_wh_word(phrase: Node) -> bool:
    """Whether a wh-word is the phrase's head, or specifies it: "how many books", "some of whom"."""
    if phrase.find("acl:relcl"):  # "What I read" is a noun phrase.
        return False
    inner = phrase.find("det", "nmod", "amod", "advmod", "nummod")
    return is_wh_word(phrase) or not is_verb(phrase) and any(map(has_wh_word, inner))


def _is_nominal(node: Node) -> bool:
    if node.function or node.relation in ("det", "det:predet", "case", "mark", "cc"):
        return False
    if node.is_gap or node.word.xpos in ("PRP$", "WP$") and node.relation == "nmod:poss":
        return False
    if node.find("det", "nmod:poss"):
        return True
    first = context(node)
    if is_verb(node):
        return kind(first) in ("nsubj", "obj") and not node.find(*ARGUMENTS, "mark")
    if node.word.xpos == "WRB" or node.word.upos == "ADP":
        return False
    nominal_place = kind(first) in _NOMINAL_RELATIONS and node.word.upos != "ADV"
    return node.word.upos in _NOMINAL_TAGS or nominal_place or bool(node.find("case"))


def raise_markers(tree: Tree) -> None:
    """Makes determiners, prepositions, complementisers and fronted wh-phrases heads."""
    for node in tree.root.walk():
        if _is_nominal(node):
            node = _raise_determiner(node)
        markers = node.find("case", "mark", "filler")
        for marker in markers:
            if marker.word.xpos == "POS" and not marker.precedes_head:
                marker.function = "possessive"
                node.yield_to(marker, "complement", functools.partial(_beyond, word=marker))
                node.rank, node = FIRST, marker
        for marker in reversed(markers):
            if marker.parent is node and marker.precedes_head:
                node = _raise_marker(node, marker)


def _raise_determiner(noun: Node) -> Node:
    """Puts the determiner, or a unary rule, over the noun, and returns the head of the `NP`."""
    noun.function = "noun"
    determiners = [
        child
        for child in noun.find("det", "nmod:poss")
        if child.precedes_head and child.relation != "det:predet"
    ]
    if not determiners:
        if kind(context(noun)) in _INSIDE_NOUN and not noun.find("case"):
            return noun
        modified = any(child.precedes_head for child in noun.find(*_INSIDE_NOUN))
        if noun.word.upos in ("PRON", "DET") and not modified:
            noun.function = "pronoun"
            return noun
    determiner = determiners[-1] if determiners else None
    fronted = noun.relation == "filler" and determiner is not None
    inner = min((c.position for c in noun.find(*_INSIDE_NOUN)), default=noun.position)

    def rises(child: Node) -> bool:
        if child.precedes_head:
            if determiner:
                return child.position < determiner.position or kind(child) in ("case", "mark")
            counts = child.relation == "advmod" and noun.word.upos == "NUM"
            return child.position < inner and not counts or kind(child) in ("case", "mark")
        if fronted or _before_argument(child):
            return child.relation == "case"
        if child.relation == "conj":
            alike = (child.find("inner") or [child])[0].word.upos == "PROPN"
            return not (
                _is_bare(child)
                and not child.find("nmod", "acl", "appos")  # What follows a noun modifies an NP.
                and (determiner or inner < noun.position)
                and alike == (noun.word.upos == "PROPN")
            )
        return kind(child) not in (*_INSIDE_NOUN, *ARGUMENTS) or child.relation == "amod"

    for clause in noun.find("acl"):  # "The fact that it works."
        if clause.relation == "acl" and clause.function == "mark" and clause.word.lemma == "that":
            nearest = next(child for child in noun.children if not child.precedes_head)
            clause.relation = "ccomp" if clause is nearest else "acl"
    rising = [child for child in noun.children if child is not determiner and rises(child)]
    first_right = min((c.position for c in rising if not c.precedes_head), default=float("inf"))
    rising += [c for c in noun.children if c.position > first_right and c not in rising]
    if determiner:
        top = noun.yield_to(determiner, "complement", rising.__contains__)
    else:
        top = noun.wrap(rising.__contains__)
    top.binds, noun.binds = noun.binds, None
    top.function = "determiner"
    for conjunct in noun.find("conj"):
        if _is_bare(conjunct):
            _unwrap(conjunct)
    return top


def _is_bare(phrase: Node) -> bool:
    return phrase.is_empty and phrase.function == "determiner"


def _unwrap(phrase: Node) -> None:
    """Turns a bare noun phrase back into a noun."""
    (noun,) = phrase.find("inner")
    noun.attach(phrase.head, phrase.relation)
    noun.role = phrase.role
    for child in list(phrase.children):
        child.attach(noun)
    phrase.head.children.remove(phrase)


def _raise_marker(node: Node, marker: Node) -> Node:
    infinitive = marker.word.xpos == "TO" and marker.relation == "mark"
    function = "to" if infinitive else marker.relation

    def rises(child: Node) -> bool:
        if child.precedes_head:  # "For" takes the subject of an infinitive.
            takes_subject = node.function == "to" and marker.word.lemma == "for"
            return child.position < marker.position or takes_subject and kind(child) in SUBJECTS
        if _before_argument(child):
            return False
        if child.relation != "conj":
            return child.relation == "parataxis" and function != "case"
        if infinitive:
            return child.function in ("to", "mark") or is_verb(child) and verb_form(child) != "b"
        if function == "case":
            return child.function in ("case", "mark")
        return child.function == function

    if function == "filler":
        for child in marker.children:
            child.rank = FIRST if child.precedes_head else child.rank
    if infinitive or marker.word.lemma == "for" and node.function == "to":
        marker.binds, node.binds = node.binds, None
    marker.function = function
    return node.yield_to(marker, "complement", rises)
