"""Rewrites the conventions of AMR 1 and 2, and annotators' shortcuts, as AMR 3 has them.

>>> import penman
>>> draft = Draft(penman.parse("(t / tall :domain (g / girl) :degree (m / more) "
...                            ":compared-to (b / boy))"))
>>> modernize(draft, "The girl is taller than the boy.")
>>> penman.format(draft.tree(), indent=None)
'(x1 / have-degree-91 :ARG1 (g / girl) :ARG3 (m / more) :ARG4 (b / boy) :ARG2 (t / tall))'
"""

import re

from training.amr.corpora.draft import Draft, Edge

# Each shortcut's frame, with the roles that the shortcut's source and its target have in it.
_SHORTCUTS = {
    "cause": ("cause-01", "ARG1", "ARG0"),
    "compared-to": ("compare-01", "ARG1", "ARG2"),
    "cost": ("cost-01", "ARG1", "ARG2"),
    "employed-by": ("have-org-role-91", "ARG0", "ARG1"),
    "meaning": ("mean-01", "ARG1", "ARG2"),
    "role": ("have-org-role-91", "ARG0", "ARG2"),
    "subset": ("include-91", "ARG2", "ARG1"),
    "superset": ("include-91", "ARG1", "ARG2"),
}
_RENAMED = {"prep-by": "source", "quantity": "quant", "op": "op1", "snt": "snt1"}
_SYMBOLS = frozenset(['"-"', '"+"', '"imperative"', '"expressive"', '"interrogative"'])
# The role in `have-degree-91` of what something is compared to, for each word of degree.
_STANDARDS = dict.fromkeys(("more", "less", "equal", "too", "enough"), "ARG4") | dict.fromkeys(
    ("most", "least"), "ARG5"
)
_OF_THE_CLAUSE = "polarity", "time", "condition", "concession", "location", "mode", "ARG1-of"
_ATTRIBUTIVE = re.compile(r"mod|ARG[01]-of")


def _question(draft: Draft, edge: Edge, text: str) -> None:
    """`:mode interrogative` is `amr-unknown` in a question, and `truth-value` after "whether"."""
    draft.edges.remove(edge)
    node, above = edge.parent, draft.above(edge.parent)
    if "?" not in text and above and not above.is_inverted:
        draft.put_in_place_of(node, value := draft.new("truth-value"))
        draft.attach(value, "polarity-of", node)
    elif "amr-unknown" not in draft.concepts.values():
        draft.attach(node, "polarity", draft.new("amr-unknown"))


def _comparison(draft: Draft, degree: Edge) -> None:
    """Puts `have-degree-91` between a quality, what has it, its degree and its standard."""
    quality, above = degree.parent, draft.above(degree.parent)
    frame = draft.new("have-degree-91")
    standards = draft.under(quality, "compared-to")
    subjects = draft.under(quality, "domain") or draft.under(quality, "ARG1")
    if above and _ATTRIBUTIVE.fullmatch(above.role):  # "a taller girl"
        standards = standards or draft.under(above.parent, "compared-to")
        if above.is_inverted:
            draft.attach(quality, above.relation, above.parent, defines=False)
        above.role, above.child = "ARG1-of", frame
        draft.attach(frame, "ARG2", quality)
    elif subjects and not draft.under(quality, "ARG0"):  # "the girl is taller"
        draft.put_in_place_of(quality, frame)
        for edge in draft.under(quality, *_OF_THE_CLAUSE):
            edge.parent = frame
        if (subject := subjects[0]).role != "domain":
            draft.attach(quality, subject.role, subject.child, defines=False)
        subject.parent, subject.role = frame, "ARG1"
        draft.attach(frame, "ARG2", quality)
    else:  # "she ran faster"
        draft.attach(quality, "ARG2-of", frame)
        if above and above.role == "manner":
            draft.attach(frame, "ARG1", above.parent, defines=False)
    degree.parent, degree.role = frame, "ARG3"
    for edge in standards[:1]:
        edge.parent, edge.role = frame, _STANDARDS[draft.concepts[degree.child]]


def _expand(draft: Draft, edge: Edge) -> None:
    concept, near, far = _SHORTCUTS[edge.relation]
    near, far = (far, near) if edge.is_inverted else (near, far)
    draft.attach(frame := draft.new(concept), far, edge.child, defines=edge.defines)
    edge.role, edge.child, edge.defines = f"{near}-of", frame, True


def modernize(draft: Draft, text: str) -> None:
    """Brings the graph of a sentence to AMR 3. One that is already so stays as it is."""
    for edge in list(draft.edges):
        concept = draft.concepts[edge.parent]
        takes_symbol = edge.role in ("polarity", "polite", "mode") or concept == "have-polarity-91"
        if takes_symbol and edge.child in _SYMBOLS:
            edge.child = edge.child.strip('"')
        if edge.relation in _RENAMED:
            edge.relabel(_RENAMED[edge.relation])
        is_degree = edge.role == "degree" and draft.concepts.get(edge.child) in _STANDARDS
        if is_degree and not concept.endswith("-91"):
            _comparison(draft, edge)
    for edge in list(draft.edges):
        if (edge.role, edge.child) == ("mode", "interrogative"):
            _question(draft, edge, text)
        elif edge.relation in _SHORTCUTS:
            _expand(draft, edge)
