"""Writes a stub for each module of the built package that has a command.

A command's keywords come from its table in src/jobs, which a type checker cannot read. The stub is
the module's source, with each command's whole signature and help in place of its `**options`.
"""

import ast
import importlib
import inspect
import sys
from pathlib import Path

# What the annotations of covey/_options.py name.
IMPORTS = """
from collections.abc import Mapping, Sequence
from typing import Literal
from ._arrays import Path
"""


def is_command(node: ast.AST) -> bool:
    return isinstance(node, ast.FunctionDef) and "command" in map(ast.unparse, node.decorator_list)


def spell_out(body: list[ast.stmt], owner: object) -> None:
    for k, node in enumerate(body):
        if isinstance(node, ast.ClassDef):
            spell_out(node.body, getattr(owner, node.name))
        if isinstance(node, ast.FunctionDef) and is_command(node):
            function = getattr(owner, node.name)
            text = f"def {node.name}{inspect.signature(function)}: {function.__doc__!r}"
            body[k] = ast.parse(text).body[0]


def write_stub(source: Path) -> None:
    tree = ast.parse(source.read_text(encoding="utf-8"))
    stub = source.with_suffix(".pyi")
    if not any(map(is_command, ast.walk(tree))):
        stub.unlink(missing_ok=True)
        return
    spell_out(tree.body, importlib.import_module(f"covey.{source.stem}"))
    stub.write_text(ast.unparse(tree) + IMPORTS, encoding="utf-8")


if __name__ == "__main__":
    package = Path(sys.argv[1])
    sys.path.insert(0, str(package.parent))
    for file in package.glob("*.py"):
        if file.exists():  # A link outlives a source that was renamed.
            write_stub(file)
