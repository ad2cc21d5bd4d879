"""The record of a run that its fitness curves are drawn from."""

import math
from dataclasses import astuple, fields

import numpy as np

from gpstudio.arrays import FloatArray, root_mean_square
from gpstudio.expression.tree import Node, size
from gpstudio.kernels.evaluation import evaluate
from gpstudio.problem.questions import Question
from gpstudio.problem.regression import SAMPLE_ROWS, Problem
from gpstudio.search.method import Report
from gpstudio.search.results import CurvePoint

_MOST_POINTS = 600


class Curves:
    def __init__(self, question: Question, problem: Problem) -> None:
        dataset = question.dataset
        self._spread = problem.spread
        held_out = np.flatnonzero(dataset.held_out)
        held_out = held_out[:: math.ceil(len(held_out) / SAMPLE_ROWS) or 1]
        self._held_out_columns = {name: column[held_out] for name, column in dataset.columns.items()}
        self._held_out_target = self._held_out_columns[dataset.target]
        self._framed = question if problem.framing else None
        self._held_out = held_out
        self._held_out_error: float | None = None
        self._best_size = 1
        self._points: list[CurvePoint] = []

    def set_best(self, tree: Node | None) -> None:
        if tree is None:
            return
        self._best_size = size(tree)
        if count := len(self._held_out_target):
            if self._framed:
                predicted = self._framed.predicted(tree)[self._held_out]
            else:
                predicted = evaluate(tree, self._held_out_columns, count)
            error = root_mean_square(predicted - self._held_out_target)
            self._held_out_error = error if math.isfinite(error) else None

    def record(self, generation: int, elapsed: float, report: Report) -> None:
        if not math.isfinite(report.best_loss):
            return
        best, median = (self._spread * math.sqrt(loss) for loss in (report.best_loss, report.median_loss))
        # The newest point always shows, but it stays only if it is far enough from the one before.
        if len(self._points) > 1:
            gap = self._points[-1].generation - self._points[-2].generation
            if gap * _MOST_POINTS < 2 * generation:
                self._points.pop()
        self._points.append(
            CurvePoint(generation, elapsed, best, median, self._held_out_error, self._best_size, report.hits)
        )
        if len(self._points) > 2 * _MOST_POINTS:
            del self._points[1:-1:2]

    def points(self) -> tuple[CurvePoint, ...]:
        return tuple(self._points)

    def to_array(self) -> FloatArray:
        return np.array([astuple(point) for point in self._points], float).reshape(-1, len(fields(CurvePoint)))

    def restore(self, array: FloatArray) -> None:
        for generation, elapsed, best, median, held_out, best_size, hits in array.tolist():
            hits = None if math.isnan(hits) else int(hits)
            self._held_out_error, self._best_size = None if math.isnan(held_out) else held_out, int(best_size)
            self._points.append(
                CurvePoint(int(generation), elapsed, best, median, self._held_out_error, self._best_size, hits)
            )
