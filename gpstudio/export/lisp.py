"""Portable Common Lisp, in doubles."""

import math

from gpstudio.export.bundle import ExportBundle
from gpstudio.export.gaps import GAP_FUNCTIONS
from gpstudio.export.group_table import GroupTable
from gpstudio.export.guards import strict
from gpstudio.export.program import Routine, commented, heading, needed_helpers, routines
from gpstudio.export.sexpr import LISP_NAMING, OPERATORS, Form, double, layout
from gpstudio.expression.printer import prefixed
from gpstudio.expression.tree import Call, Constant, Node, Variable, functions_used

# Any other function keeps its name.
_SPELLINGS = (
    OPERATORS
    | prefixed("real-", "sqrt", "cbrt", "log", "asin", "acos", "erf", "gamma")
    | {"pow": "real-expt", "raised": "real-expt"}
)

_BASICS = """\
(defun no-value () (error 'arithmetic-error))

;; Not every Lisp signals an overflow.
(defun finite (a) (if (<= (abs a) most-positive-double-float) a (no-value)))

(defmacro nil-if-undefined (form)
  `(handler-case (#+clisp ext:without-floating-point-underflow #-clisp progn ,form)
     (arithmetic-error () nil)))"""

_POWER = """
(defun real-expt (base power)
  (cond ((zerop power) 1d0)
        ((plusp base) (expt base power))
        ((zerop base) (if (plusp power) 0d0 (no-value)))
        ((integerp (rational power)) (* (if (oddp (rational power)) -1 1) (expt (- base) power)))
        (t (no-value))))
"""
_ERF = """
;; By a series whose terms all have one sign. From 6 on, it is 1 to the last digit.
(defun real-erf (a)
  (if (> (abs a) 6)
      (signum a)
      (loop for odd from 1 to 299 by 2
            for term = a then (/ (* term 2 a a) odd)
            sum term into total
            finally (return (* total (exp (- (* a a))) (/ 2 (sqrt (float pi 1d0))))))))
"""
_GAMMA = """
;; By Stirling's series, which needs an argument of 30 or more.
(defun real-gamma (a)
  (cond ((or (> a 172) (and (<= a 0) (integerp (rational a)))) (no-value))
        ((< a -200) 0d0)
        ((and (< a 30) (integerp (rational a))) (if (= a 1) 1d0 (* (- a 1) (real-gamma (- a 1)))))
        ((< a 30) (/ (real-gamma (+ a 1)) a))
        (t (let* ((half (expt a (/ (- a 0.5d0) 2)))
                  (b (/ (* a a)))
                  (series (/ (+ 1/12 (* b (+ -1/360 (* b (+ 1/1260 (* b -1/1680)))))) a)))
             (* (sqrt (* 2 (float pi 1d0))) (exp series) (exp (- a)) half half)))))
"""
# Outside their real domains, the standard functions would turn complex.
_HELPERS = {
    "filled": "(defun filled (a usual) (or a usual))",
    "missing": "(defun missing (a) (if a 0d0 1d0))",
    "square": "(defun square (a) (* a a))",
    "sqrt": "(defun real-sqrt (a) (if (>= a 0) (sqrt (abs a)) (no-value)))",
    "cbrt": "(defun real-cbrt (a) (if (zerop a) a (* (signum a) (expt (abs a) (/ 1d0 3)))))",
    "log": "(defun real-log (a) (if (> a 0) (log a) (no-value)))",
    "asin": "(defun real-asin (a) (if (<= -1 a 1) (asin a) (no-value)))",
    "acos": "(defun real-acos (a) (if (<= -1 a 1) (acos a) (no-value)))",
    "logistic": "(defun logistic (a) (if (< a -709.782712893384d0) 0d0 (/ (+ 1 (exp (- a))))))",
    "greater": "(defun greater (a b) (if (> a b) 1d0 0d0))",
    "hinge": "(defun hinge (a) (max a 0d0))",
    "erf": _ERF,
    "gamma": _GAMMA,
    "pdiv": "(defun % (a b) (if (zerop b) 0d0 (/ a b)))",
    "rlog": "(defun rlog (a) (if (zerop a) 0d0 (log (abs a))))",
    "raised": _POWER,
    "pow": _POWER,
}


def render(bundle: ExportBundle) -> str:
    models = routines(bundle, LISP_NAMING)
    trees = [strict(routine.tree) for routine in models]
    blocks = [commented(";;;", heading("NIL")), _BASICS, *needed_helpers(_HELPERS, trees), *map(_defun, models, trees)]
    return "\n\n".join(blocks) + "\n"


def _defun(routine: Routine, tree: Node) -> str:
    lines = [commented(";;", routine.notes), f"(defun {routine.name} ({' '.join(routine.arguments)})"]
    form = _with_look_up(_form(tree), routine.groups)
    if not routine.parameters:
        return "\n".join([*lines, "  (nil-if-undefined", f"    {layout(form, 4)}))"])
    may_be_nil = not functions_used(tree).isdisjoint(GAP_FUNCTIONS)
    binding = "({0} (and {0} (float {0} 1d0)))" if may_be_nil else "({0} (float {0} 1d0))"
    doubles = "\n        ".join(map(binding.format, routine.parameters))
    return "\n".join([*lines, f"  (let ({doubles})", "    (nil-if-undefined", f"      {layout(form, 6)})))"])


def _with_look_up(body: Form, groups: GroupTable | None) -> Form:
    if groups is None:
        return body
    *rows, typical = groups.written_rows(" ", double)
    labels = (label.replace("\\", "\\\\").replace('"', '\\"') for label in groups.labels)
    table: Form = ["list", *(f'\'("{label}" {row})' for label, row in zip(labels, rows, strict=True))]
    found: Form = ["cdr", ["assoc", ["princ-to-string", groups.parameter], table, ":test", "#'string="]]
    return ["destructuring-bind", f"({' '.join(groups.names)})", ["or", found, f"'({typical})"], body]


def _form(node: Node) -> Form:
    match node:
        case Variable(name):
            return name
        case Constant(value):
            # The standard's pi is a long float, which some Lisps hold to more digits than a double.
            return "(float pi 1d0)" if value == math.pi else double(value)
        case Call("if", (condition, then, otherwise)):
            return ["if", ["plusp", _form(condition)], _form(then), _form(otherwise)]
        case Call("add" | "mul", (Call() as left, right)) if left.function == node.function:
            return [*_form(left), _form(right)]
    return [_SPELLINGS.get(node.function, node.function), *map(_form, node.arguments)]
