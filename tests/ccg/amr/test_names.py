from hypothesis import given, settings
from hypothesis import strategies as st

from ccg.amr.graph import Edge, Node
from ccg.amr.logical_form import predicate
from ccg.amr.names import name_filler


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(["city", "name", "ENTITY"]), st.lists(st.text("aZ+1 '"), max_size=4))
def test_a_name_filler_is_the_predicate_of_its_graph(kind, parts):
    name = Node("name", [Edge(f"op{n}", f'"{part}"') for n, part in enumerate(parts, start=1)])
    assert name_filler(kind, tuple(parts)) == predicate(Node(kind, [Edge("name", name)]))
