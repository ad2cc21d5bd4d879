"""Trees as plain JSON values, for saving. What is read back is checked, since the kernels check nothing."""

import math
from typing import Any

from pydantic import TypeAdapter

from gpstudio.data.columns.names import is_identifier
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.group_constant import GroupConstant
from gpstudio.expression.tree import Call, Constant, Node, Variable, walk

MAX_TREE_DEPTH = 200

_CONSTANT, _GROUP_CONSTANT = TypeAdapter(Constant), TypeAdapter(GroupConstant)


def flattened(tree: Node) -> list[dict[str, Any]]:
    """The nodes in prefix order. Unlike formula text, this keeps which constants are fixed, snapped or named."""

    def entry(node: Node) -> dict[str, Any]:
        if isinstance(node, GroupConstant):
            return _GROUP_CONSTANT.dump_python(node, mode="json", exclude_defaults=True)
        if isinstance(node, Constant):
            return _CONSTANT.dump_python(node, exclude_defaults=True)
        return {"function": node.function} if isinstance(node, Call) else {"variable": node.name}

    return [entry(node) for node in walk(tree)]


def unflattened(entries: Any) -> Node:
    if isinstance(entries, Node):
        return entries
    built: list[tuple[Node, int]] = []  # each with its depth
    listed: list[Any] = entries if isinstance(entries, list) else []
    for entry in reversed(listed):
        match entry:
            case {"function": str(name)} if name in FUNCTIONS and len(built) >= FUNCTIONS[name].arity:
                arguments, depths = zip(*(built.pop() for _ in range(FUNCTIONS[name].arity)), strict=True)
                if max(depths) >= MAX_TREE_DEPTH:
                    raise ValueError(f"a formula is nested deeper than the limit of {MAX_TREE_DEPTH}")
                built.append((Call(name, arguments), max(depths) + 1))
            case {"variable": str(name)} if is_identifier(name):
                built.append((Variable(name), 1))
            case {"labels": _}:
                built.append((_group_constant(entry), 1))
            case {"value": int() | float()} if math.isfinite((constant := _CONSTANT.validate_python(entry)).value):
                built.append((constant, 1))
            case _:
                raise ValueError("a formula holds an unknown or incomplete part")
    if len(built) != 1:
        raise ValueError("a formula is not one tree")
    return built[0][0]


def _group_constant(entry: dict[str, Any]) -> GroupConstant:
    one = _GROUP_CONSTANT.validate_python(entry)
    stem, _, column = str(one.name).removesuffix("]").partition("[")
    is_named = (is_identifier(stem) or stem == "lambda") and is_identifier(column)
    are_numbers = all(math.isfinite(value or 0.0) for value in (one.value, one.spread, *one.values))
    if not (one.fixed and is_named and are_numbers and len(one.values) == len(one.labels)):
        raise ValueError("a constant by group is incomplete")
    return one
