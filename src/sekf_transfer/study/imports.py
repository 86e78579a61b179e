"""Which source files a step runs, so that Snakemake repeats it when one of them changes."""

import ast
import importlib.util
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path


def source_files(module: str, *, without: Collection[str] = ()) -> list[str]:
    """The file of a module, and of all that it imports from its own top-level package.

    Nothing is executed. Imports inside functions count, and so do those for type checkers, which
    is how a package shows its lazy exports.

    Args:
        without: modules or packages that the step imports but does not run.
    """
    found: dict[str, Path] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        unwanted = any(f"{name}.".startswith(f"{prefix}.") for prefix in without)
        if name in found or unwanted or (path := _locate(name)) is None:
            continue
        found[name] = path
        top = name.partition(".")[0]
        waiting += [
            other
            for other in _imports(name, path)
            # Our own top level exports the whole package, and steps take only its version.
            if other.partition(".")[0] == top and other != "sekf_transfer"
        ]
    return sorted(map(str, found.values()))


@cache
def _locate(module: str) -> Path | None:
    top, *inner = module.split(".")
    spec = importlib.util.find_spec(top)
    if spec is None:
        return None
    if not inner:
        return Path(spec.origin) if spec.origin and spec.has_location else None
    for folder in spec.submodule_search_locations or ():
        stem = Path(folder, *inner)
        for path in (stem / "__init__.py", stem.with_suffix(".py")):
            if path.is_file():
                return path
    return None


@cache
def _imports(module: str, path: Path) -> tuple[str, ...]:
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    return tuple(_imported_names(ast.parse(path.read_bytes(), path), package))


def _imported_names(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
        yield base
        yield from (f"{base}.{alias.name}" for alias in node.names)
    else:
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from _imported_names(child, package)
