import ast
from graphlib import TopologicalSorter

from tests.support import ROOT

# A room may import from those before it. The report's model and the helpers at the top serve all.
ROOMS = ["gtfs", "feed", "language", "report", "engine", "consistency", "pipeline", "cli"]


def test_imports_run_one_way_with_no_cycle():
    modules = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): path
        for path in (ROOT / "gtfsrules").glob("*/*.py")
    }
    graph = {}
    for name, path in modules.items():
        imports = [
            node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.ImportFrom)
        ]
        named = {
            module
            for node in imports
            for module in (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
        }
        graph[name] = named & modules.keys()
        for other in graph[name]:
            assert ROOMS.index(other.split(".")[1]) <= ROOMS.index(name.split(".")[1]), (
                f"{name} imports {other}"
            )
    assert len(list(TopologicalSorter(graph).static_order())) == len(modules)
