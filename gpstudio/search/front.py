"""The best model of each size, and the one to recommend."""

import math
import os
from collections.abc import Iterable

from gpstudio.expression.tree import Call, Constant, Node, free_constants, variables, walk
from gpstudio.kernels.evaluation import evaluate
from gpstudio.problem.regression import Problem
from gpstudio.search.results import Model

K = [float(v) for v in os.environ.get("RK", "0.8,1.5,1000").split(",")]
_FEWEST_INDEPENDENT_ROWS = 3.0


def build_front(models: Iterable[Model], problem: Problem) -> tuple[Model, ...]:
    """By rising size, each model fitting better than the one before. Within a size, the best supported wins."""
    rows = min(problem.row_count, K[2])

    def rank(model: Model) -> tuple[int, float]:
        return model.complexity, _misfit(model, problem, rows) + _description_length(model.tree, problem, rows)

    front: list[Model] = []
    for model in sorted((model for model in models if math.isfinite(model.training.rmse)), key=rank):
        if not front or (
            model.complexity > front[-1].complexity and _loss(model, problem) < 0.9999 * _loss(front[-1], problem)
        ):
            front.append(model)
    return tuple(front)


def recommend(front: tuple[Model, ...], problem: Problem) -> tuple[Model | None, str]:
    """The simplest model that the training rows support, and a sentence on why.

    A larger model takes over only if its better fit saves more than it takes to describe (minimum description
    length). Errors that follow one another count as fewer rows.
    """
    sound = [model for model in front if model.flaw is None]
    if not sound:
        return (front[0], "Every model found so far has a flaw. This is the simplest.") if front else (None, "")
    choice = sound[0]
    for challenger in sound[1:]:
        rows = min(_independent_rows(challenger, problem), K[2])
        saved = _misfit(choice, problem, rows) - _misfit(challenger, problem, rows)
        spent = _description_length(challenger.tree, problem, rows) - _description_length(choice.tree, problem, rows)
        if saved > max(spent, 0.0):
            choice = challenger
    return choice, _reason(choice, front, problem)


def _loss(model: Model, problem: Problem) -> float:
    relative_error = model.training.rmse / problem.spread
    return max(relative_error * relative_error, 100 * problem.exact_loss)


def _is_exact(model: Model, problem: Problem) -> bool:
    return _loss(model, problem) <= 100 * problem.exact_loss


def _misfit(model: Model, problem: Problem, rows: float) -> float:
    """The residuals' length in nats, less a constant. A fit with few rows to spare earns little credit."""
    spare_rows = problem.row_count - len(free_constants(model.tree)) - model.complexity / 4
    spare_share = max(spare_rows, 0.0) / problem.row_count
    return rows / 2 * spare_share ** (problem.row_count < 30) * math.log(_loss(model, problem))


def _description_length(tree: Node, problem: Problem, rows: float) -> float:
    """In nats."""
    length = 0.0
    for node in walk(tree):
        if isinstance(node, Constant):
            length += K[0] + (0.0 if node.fixed else math.log(max(rows, 8)) / 2)
        elif isinstance(node, Call):
            length += K[0] + (K[1] if len(node.arguments) == 1 and node.function not in ("neg", "square") else 0.0)
        else:
            length += K[0] + math.log(len(problem.names))
    return length


def _independent_rows(model: Model, problem: Problem) -> float:
    """How many rows with independent errors would say as much as these, judging by the model's residuals."""
    count = min(problem.row_count, 20_000)
    if count < 12 or _is_exact(model, problem):
        return problem.row_count
    residuals = (evaluate(model.tree, problem.columns, count) - problem.target[:count]) / model.training.rmse
    residuals -= residuals.mean()
    correlation = float(residuals[1:] @ residuals[:-1] / max(residuals @ residuals, 1e-300))
    if correlation < 2 / math.sqrt(count):
        return problem.row_count
    # Fitting soaks up slow errors, so the residuals look less correlated than the errors are.
    correlation = min(correlation + (1 + 3 * correlation) * (1 + len(free_constants(model.tree))) / (2 * count), 1.0)
    return max(problem.row_count * (1 - correlation) / (1 + correlation), _FEWEST_INDEPENDENT_ROWS)


def _reason(choice: Model, front: tuple[Model, ...], problem: Problem) -> str:
    if _is_exact(choice, problem):
        return "It is the simplest model found that fits the training rows exactly."
    rows = _independent_rows(choice, problem)
    caveat = ""
    if rows < problem.row_count / 2:
        caveat = f" Errors run on from row to row, so {problem.row_count:,} rows count as about {rows:,.0f}."
    if not variables(choice.tree):
        return "No reliable relation was found: no model beats a constant by more than chance would." + caveat
    larger = front[front.index(choice) + 1 :]
    if not larger:
        return "It fits best, and by enough to be worth its size." + caveat
    if all(model.flaw for model in larger):
        return "It fits best among the models that have no pole or undefined row." + caveat
    return "It is the simplest model that the data supports: larger ones gain too little for their size." + caveat
