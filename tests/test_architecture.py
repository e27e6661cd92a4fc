"""The rules of docs/architecture.md, checked on the source's imports."""

import ast
import collections
import graphlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FLOORS = "configs", "ccg", "models", "training", "experiments"
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for floor in FLOORS
    for path in (ROOT / floor).rglob("*.py")
}
CORE = (
    *("ccg.semantics", "ccg.search.shift_reduce", "ccg.search.cky", "ccg.search.tables"),
    *("models.layers", "models.stage_one", "models.shift_reduce", "models.cky"),
    *("training.core", "training.shift_reduce", "training.cky"),
)
TASKS = {"amr", "english", "syntax", "logic", "astar", "conversion"}


def imports(module, lazy):
    """The project's modules that one imports; with `lazy`, also inside its functions."""
    tree, found = ast.parse(FILES[module].read_text(encoding="utf-8")), set()
    for node in ast.walk(tree) if lazy else tree.body:
        if isinstance(node, ast.ImportFrom):
            names = {f"{node.module}.{alias.name}" for alias in node.names}
            found |= {name if name in FILES else node.module for name in names}
        elif isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
    return found & FILES.keys()


def test_imports_have_no_cycle():
    graph = {module: imports(module, lazy=False) for module in FILES}
    assert len([*graphlib.TopologicalSorter(graph).static_order()]) == len(FILES)


def test_imports_run_down_the_floors_except_from_the_two_entry_points():
    def floor(module):
        return FLOORS.index(module.split(".")[0])

    upward = {m for m in FILES if any(floor(other) > floor(m) for other in imports(m, lazy=True))}
    assert all(module == "ccg" or module.startswith("ccg.cli") for module in upward), upward


@pytest.mark.parametrize("part", CORE)
def test_the_core_imports_no_task_and_no_english(part):
    reached = [module for module in FILES if module.startswith(part)]
    assert reached
    for module in reached:
        found = imports(module, lazy=module.startswith(CORE)) - {*reached}
        assert not [other for other in found if TASKS & {*other.split(".")}], module
        reached += found


def test_no_source_folder_has_more_than_15_files():
    counts = collections.Counter(path.parent for path in FILES.values())
    assert max(counts.values()) <= 15, counts.most_common(1)
