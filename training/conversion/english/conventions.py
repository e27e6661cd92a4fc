"""Gives each phrase of an English tree its CCGbank category, and its role."""

import functools

from ccg.categories import BACKWARD, Atom, Category, Functor, map_atoms, parse_category, strip
from ccg.syntax.coindexation import target
from training.conversion.derive import Conventions, join_conjunct
from training.conversion.english import heads, sharing
from training.conversion.english.extraction import ADJECTIVE, NP, PP, extract
from training.conversion.english.heads import ARGUMENTS, SUBJECTS, context, is_verb, kind
from training.conversion.english.versions import harmonise
from training.conversion.tree import LAST, Node, Role, Tree, Unconvertible, Word

c = parse_category
N = c("N")
_CHANGED_INTO = frozenset(
    map(c, (r"NP\NP", r"N\N", "S/S", r"S\S", r"(S\NP)\(S\NP)", r"(S\NP)/(S\NP)"))
) | {Functor(ADJECTIVE, BACKWARD, ADJECTIVE)}
_CHANGED_FREELY = frozenset(
    map(c, (*(rf"S[{form}]\NP" for form in ("ng", "pss", "to", "adj")), "S[dcl]"))
)
_SPELLINGS = {c("NP/N"): c("NP[nb]/N"), c(r"(NP/N)\NP"): c(r"(NP[nb]/N)\NP")}
_COMPLEMENTISERS = {"that": "S[em]", "whether": "S[qem]", "if": "S[qem]"}
_LOOSE = ("parataxis", "list", "appos", "conj", "discourse", "vocative", "dislocated")
_DISPLACED = ("shared", "topic")

# UD does not tell a verb's prepositional arguments from its adjuncts. These prepositions mark an
# argument after any verb, and the others after the verbs listed with them.
_ARGUMENT_PREPOSITIONS = ("to", "of", "from", "into", "onto", "about", "out")
_PREPOSITIONAL_VERBS = {
    "at": "look stare glance aim arrive laugh point shoot sit smile stand throw yell",
    "for": "ask apply call care head hope look pay search thank vote wait",
    "in": "arrive believe engage invest involve lie participate put result sit specialize stand",
    "like": "act feel look seem smell sound taste",
    "on": "base comment concentrate count depend focus insist knock lie put rely sit "
    "spend stand work",
    "with": "agree associate charge compare comply cover deal disagree do fill "
    "flirt impress meet provide replace share speak talk",
}


class English(Conventions):
    """CCGbank's conventions, as far as UD's annotation shows them."""

    def label(self, tree: Tree) -> None:
        harmonise(tree)
        heads.join_names(tree)
        heads.flatten_nouns(tree)
        sharing.mark_clusters(tree)
        shared = sharing.mark_shared(tree)
        heads.raise_auxiliaries(tree)
        extract(tree, shared)
        tree.make_projective(_lifted)
        heads.raise_markers(tree)
        tree.make_projective(_lifted)
        nodes = tree.root.walk()
        for node in nodes:
            if not node.is_gap:
                node.category = _category(node, tree)
        for node in nodes[:-1]:
            _refine_question(node)
        for node in nodes[:-1]:
            _assign_role(node)
        for node in nodes[:-1]:
            if node.role is Role.ADJUNCT:
                _join(tree, node)
            elif kind(node) == "csubj" and node.category is c(r"S[ng]\NP") and node.precedes_head:
                node.wrap().category = NP
            elif node.relation == "cleft":
                (node if node.function == "filler" else node.wrap()).category = c(r"NP\NP")

    def changes(self, source: Category, result: Category) -> bool:
        if result is NP:
            return source in (N, c(r"S[ng]\NP"))
        return result in _CHANGED_INTO and _is_clause(source)

    def modified(self, category: Category) -> Category:
        return _without_attributes(category)

    def lexical(self, category: Category) -> Category:
        return _SPELLINGS.get(category, category)

    def pos(self, word: Word) -> str:
        return word.xpos

    def punctuation(self, word: Word) -> Category:
        named = {"``": "LQU", "''": "RQU", "-LRB-": "LRB", "-RRB-": "RRB"}.get(word.xpos)
        return Atom(named, "") if named else super().punctuation(word)


@functools.cache
def _without_attributes(category: Category) -> Category:
    return map_atoms(category, lambda atom: atom if atom.attribute == "adj" else strip(atom))


def _is_clause(category: Category) -> bool:
    return strip(target(category)).text == "S"


def _lifted(node: Node) -> None:
    """An argument that leaves its head becomes an adjunct of the next."""
    if node.is_gap or node.relation in ("complement", "inner", "filler", *_DISPLACED):
        raise Unconvertible("crossing dependencies")
    if kind(node) in (*ARGUMENTS, "det", "case", "mark") or node.relation == "nmod:poss":
        node.relation = "dep"


def _clause(form: str, node: Node) -> Category:
    clause = Atom("S", form)
    return clause if node.find(*SUBJECTS) else Functor(clause, BACKWARD, NP)


def _category(node: Node, tree: Tree) -> Category:
    """The phrase's category, given its children's."""
    inner = [child.category for child in node.find("complement")]
    match node.function:
        case "noun":
            amount = node.relation == "nummod" and not node.precedes_head
            return c("N[num]") if amount and _takes_number(node.head) else N
        case "determiner" | "pronoun" | "possessive":
            if node.relation != "expl" or not node.precedes_head:
                return NP
            return c("NP[thr]" if node.word.lemma == "there" else "NP[expl]")
        case "case":
            return PP
        case "to":
            return _clause("to", node)
        case "mark":
            if node.word.lemma == "for" and node.find(*SUBJECTS):
                return c("S[for]")
            tensed = inner[-1:] == [c("S[dcl]")] or node.word.lemma != "if"
            return c(_COMPLEMENTISERS.get(node.word.lemma, "PP")) if tensed else PP
        case "filler":
            direct = c("S[q]") in inner or kind(context(node)) in ("root", "parataxis")
            return c("S[wq]" if direct else "S[qem]")
    if node.relation == "pied":
        return c(r"(NP\NP)/NP")
    if is_verb(node):
        return _clause("q" if _is_question(node, tree) else heads.verb_form(node), node)
    if node.word.upos == "INTJ":
        return c("S[intj]")
    return _clause("adj", node)


def _takes_number(noun: Node) -> bool:
    """Whether the noun is a currency sign or a month, whose number is its argument."""
    return noun.word.xpos == "$" or heads.is_month(noun)


def _is_question(verb: Node, tree: Tree) -> bool:
    subjects = verb.find(*SUBJECTS)
    inverts = (
        verb.function == "auxiliary"
        or verb.word.lemma in ("be", "do", "have")
        or verb.word.upos == "AUX"
    )
    if not subjects or not inverts or any(child.precedes_head for child in verb.find(*ARGUMENTS)):
        return False
    asks = any("?" in word.form for word in tree.words[int(verb.position) :])
    return (
        asks
        or verb.head.function == "filler"
        or not any(c.precedes_head for c in verb.find("advmod", "obl"))
    )


def _refine_question(node: Node) -> None:
    """Gives "how many" and "in which" the categories that they have in CCGbank's questions."""
    head = node.head
    if node.word.lemma in ("many", "much") and not node.children:
        how = head if node.relation == "complement" else head.parent
        adjacent = how is not None and how.position == node.position - 1
        if how and adjacent and how.word.lemma == "how" and how.function == "filler":
            node.attach(how, "complement")
            node.category, node.respelled = c("NP/N"), False
    elif head.function == "filler" and head.word.upos == "ADP" and head.category is c("S[wq]"):
        inverted = any(target(child.category) is c("S[q]") for child in head.children)
        if inverted and node.category is NP and node.relation == "complement":
            node.category = c("S[wq]/(S[q]/NP)")


def _assign_role(node: Node) -> None:
    if node.role is Role.INNER:
        return
    head, relation = node.head, kind(node)
    if relation in _DISPLACED:
        node.role, node.rank = Role.DISPLACED, LAST
    elif relation == "remnant":
        node.role = Role.REMNANT
        for mark in node.find("cc"):
            mark.role = Role.COORDINATOR
    elif relation in ARGUMENTS or node.category is c("N[num]") or _is_oblique_argument(node):
        node.role = Role.ARGUMENT
    elif relation in _LOOSE and not node.precedes_head:
        shares_subject = relation == "conj" and isinstance(node.category, Functor)
        shares_subject = shares_subject and any(s.precedes_head for s in head.find(*SUBJECTS))
        node.rank = None if shares_subject else LAST


def _is_oblique_argument(node: Node) -> bool:
    head = node.head
    if node.function == "case" and any(child.is_gap for child in node.children):
        return head.category is not NP
    if head.word.upos in ("ADJ", "ADV") and not head.function:
        if node.relation == "obl:unmarked" and node.precedes_head:  # "Two years ago."
            return node.category is NP
        return node.category is PP and heads.takes_preposition(head, node)
    if not is_verb(head) or head.function or not _is_selected(node):
        return False
    later = [child for child in head.children if not child.precedes_head]
    before = later[: later.index(node)] if node in later else None
    if before is None or any(kind(child) in _LOOSE for child in before):
        return False
    if any(child.is_gap for child in before) and not _follows_gap(node, before):
        return False
    return not any(_is_selected(child) for child in before)


def _follows_gap(phrase: Node, before: list[Node]) -> bool:
    """Whether the phrase can be raised past a gap: that is the verb's only other complement."""
    later = [child for child in phrase.head.find(*ARGUMENTS) if not child.precedes_head]
    return len(later) == 1 and later[0] in before and later[0].category is NP


def _is_selected(phrase: Node) -> bool:
    """Whether the verb above selects this prepositional phrase."""
    if phrase.category is not PP or phrase.relation not in ("obl", "advcl"):
        return False
    preposition, verb = heads.preposition(phrase), phrase.head.word.lemma
    return (
        preposition in _ARGUMENT_PREPOSITIONS
        or (verb == "be" and phrase.relation == "obl" and not phrase.head.find("expl", "xcomp"))
        or verb in _PREPOSITIONAL_VERBS.get(preposition, "").split()
    )


def _join(tree: Tree, node: Node) -> None:
    """Joins a phrase that is no argument by coordination, a unary rule or a linking mark.

    If none applies, the phrase's own head word gets the modifier's category.
    """
    relation, head = kind(node), node.head
    if relation == "conj" and join_conjunct(tree, node, _alike(head, node)):
        return
    marks = [] if node.precedes_head else tree.marks_before(node)
    listed = relation in ("appos", "list", "parataxis") and head.category is node.category
    listed = listed and bool(marks) and marks[-1].word.form in (",", ";")
    if listed and join_conjunct(tree, node, alike=True):
        return
    postposed = relation == "amod" and not node.precedes_head
    if relation not in (*_LOOSE, "acl", "advcl", "dep") and not postposed:
        return
    if node.function in ("mark", "filler", "case") and relation not in ("parataxis", "conj"):
        return
    changes = _is_clause(node.category) and node.category is not c("S[intj]")
    changes = changes and (is_verb(node) or node.function != "" or node.word.upos == "ADJ")
    links = [mark for mark in marks if mark.word.xpos not in ("``", "''", "-RRB-", ".")]
    if changes and (node.category in _CHANGED_FREELY or node.binds or not links):
        if node.word.lemma != "else":
            node.wrap()
    elif links and relation in _LOOSE and (changes or node.category in (NP, N)):
        node.yield_to(links[-1], "complement").rank = node.rank
        node.role, node.rank = Role.ARGUMENT, None


def _alike(first: Node, second: Node) -> bool:
    """Whether the conjunct has the category that the first has where they meet."""
    if kind(context(first)) in ("amod", "compound", "nummod", "advmod", "case", "det", "cc"):
        return True
    if second.rank is None and isinstance(second.category, Functor):
        return first.category is second.category.result
    return first.category is second.category
