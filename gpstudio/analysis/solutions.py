"""The number that a root's formula stands for."""

from gpstudio.expression.tree import Node
from gpstudio.kernels.evaluation import evaluate


def root_value(tree: Node) -> float:
    return float(evaluate(tree, {}, 1)[0])
