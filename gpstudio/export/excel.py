"""An Excel workbook whose predictions are live formulas over the data and a sheet of constants."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name
from xlsxwriter.worksheet import Worksheet

from gpstudio.analysis.model import Model
from gpstudio.export.bundle import EquationResult, ExportBundle
from gpstudio.export.guards import with_plain_powers
from gpstudio.export.program import describe, heading
from gpstudio.expression.group_constant import GROUP, GroupConstant
from gpstudio.expression.groups import group_constants
from gpstudio.expression.printer import ARITHMETIC, Dialect, power_like
from gpstudio.expression.tree import Call, Constant, Node, Variable, size
from gpstudio.kernels.evaluation import evaluate
from gpstudio.task.dataset import Groups
from gpstudio.task.gaps import GapFill

MOST_ROWS = 10_000

# A spreadsheet's errors are as strict as the engine: overflow is one, and only a branch not taken hides one.
_DIALECT = Dialect(
    ARITHMETIC
    | {
        "square": power_like("{0}^2"),
        "raised": power_like("{0}^{1}"),
        # POWER alone takes odd roots of negative numbers, and fails on 0^0 and, in LibreOffice, on underflow.
        "pow": "IF(AND({0}<0,{1}<>INT({1})),NA(),IF({1}=0,1,IF({1}*LN(ABS({0})+({0}=0))<-708,0,POWER({0},{1}))))",
        "cbrt": "(SIGN({0})*ABS({0})^(1/3))",
        "log": "LN({0})",
        "logistic": "IF({0}<-709.782712893384,0,1/(1+EXP(-{0})))",
        "min": "MIN({0},{1})",
        "max": "MAX({0},{1})",
        "hinge": "MAX({0},0)",
        "gamma": "_xlfn.GAMMA({0})",  # as the file spells a function that came with Excel 2013
        "greater": "IF({0}>{1},1,0)",
        "if": "IF({0}>0,{1},{2})",
        "pdiv": "IF({1}=0,0*{0},{0}/{1})",
        "rlog": "IF({0}=0,0,LN(ABS({0})))",
    },
    builtin=str.upper,
    pi="PI()",
)
_REPEATS_ARGUMENTS = {"pow", "cbrt", "logistic", "pdiv", "rlog"}
_MOST_NODES_IN_A_CELL = 20  # keeps each formula readable, and far inside Excel's limits on nesting and length
_UNDEFINED = "#NUM!"
_ROW = "{row}"  # stands in a formula for the number of its own row


class _Exact(float):
    """XlsxWriter formats numbers to 16 digits, and a double may need 17."""

    def __format__(self, specification: str) -> str:
        return repr(float(self)).upper()


class _PlainSheet(Worksheet):
    """XlsxWriter looks through every cell's formula for newer functions to rename. Ours need no renaming."""

    def _prepare_formula(self, formula: str, expand_future_functions: bool = False) -> str:
        return formula


@dataclass(frozen=True)
class _FormulaColumn:
    title: str
    formula: str
    tree: Node  # from which the values come that show until the workbook is recalculated


@dataclass
class _Layout:
    """Gives each constant a cell on the Model sheet, and each intermediate step a column after the predictions."""

    notes: Worksheet
    input_columns: dict[str, int]
    first_step_column: int
    next_note_row: int = 0
    steps: list[_FormulaColumn] = field(default_factory=list)
    by_group: dict[Node, str] = field(default_factory=dict)  # the formula that looks each such constant up
    by_gap: dict[str, str] = field(default_factory=dict)  # the formula for each input that is filled, and each flag

    def note(self, text: str, number: float | None = None) -> None:
        self.notes.write_string(self.next_note_row, 0, text)
        if number is not None:
            self.notes.write_number(self.next_note_row, 1, _Exact(number))
        self.next_note_row += 1

    def column(self, title: str, tree: Node) -> _FormulaColumn:
        return _FormulaColumn(title, _formula(self._over_cells(tree)), tree)

    def add_fill(self, fill: GapFill) -> None:
        self.note(f"a gap in {fill.column}", fill.value)
        cell, usual = self._cell(fill.column), f"{self.notes.name}!$B${self.next_note_row}"
        self.by_gap[fill.column] = f"IF(ISNUMBER({cell}),{cell},{usual})"
        if fill.flag:
            self.by_gap[fill.flag] = f"IF(ISNUMBER({cell}),0,1)"

    def _cell(self, name: str) -> str:
        return f"${xl_col_to_name(self.input_columns[name])}{_ROW}"

    def _over_cells(self, node: Node) -> Node:
        if isinstance(node, Variable):
            return Variable(self.by_gap.get(node.name) or self._cell(node.name))
        if node in self.by_group:
            return Variable(self.by_group[node])
        if isinstance(node, Constant):
            if node.name == "pi" or (node.fixed and node.value.is_integer() and abs(node.value) < 1e6):
                return node
            self.note(node.name or "constant", node.value)
            return Variable(f"{self.notes.name}!$B${self.next_note_row}")
        arguments = [self._over_cells(argument) for argument in node.arguments]
        spelled = with_plain_powers(Call(node.function, tuple(arguments)))
        assert isinstance(spelled, Call)
        for place, (argument, original) in enumerate(zip(arguments, node.arguments, strict=True)):
            if size(argument) > (1 if spelled.function in _REPEATS_ARGUMENTS else _MOST_NODES_IN_A_CELL):
                arguments[place] = Variable(f"${xl_col_to_name(self.first_step_column + len(self.steps))}{_ROW}")
                self.steps.append(_FormulaColumn(f"step {len(self.steps) + 1}", _formula(argument), original))
        return Call(node.function, tuple(arguments))


def _formula(tree: Node) -> str:
    return _DIALECT.write(with_plain_powers(tree))


def render(bundle: ExportBundle) -> bytes:
    """Each further equation of a system has its own pair of sheets."""
    content = io.BytesIO()
    with Workbook(content, {"constant_memory": True}) as workbook:  # so each sheet is written row by row
        for number, equation in enumerate(bundle.equations, 1):
            _add_sheets(workbook, equation, f"_{number}" if number > 1 else "")
    return content.getvalue()


def _add_sheets(workbook: Workbook, result: EquationResult, suffix: str) -> None:
    dataset, models = result.dataset, result.exported
    rows = min(dataset.row_count, MOST_ROWS)
    # With a goal, the target's column is not what the formulas give.
    names = [*dataset.inputs] if not dataset.task.fits_target else [*dataset.inputs, dataset.target]
    flags = [fill.flag for fill in dataset.fills if fill.flag]
    names = [name for name in names if name not in flags]
    data, notes = workbook.add_worksheet(f"Data{suffix}", _PlainSheet), workbook.add_worksheet(f"Model{suffix}")
    groups = dataset.groups
    first_prediction = len(names) + bool(groups)
    layout = _Layout(notes, {name: column for column, name in enumerate(names)}, first_prediction + len(models))
    if groups and (constants := [one for model in models for one in group_constants(model.tree)]):
        _add_groups(workbook.add_worksheet(f"Groups{suffix}"), groups, constants, layout)
    for line in heading("an error value"):
        layout.note(line)
    layout.note(f"The {data.name} sheet holds {rows:,} of {dataset.row_count:,} rows. Fill its formulas down for more.")
    for fill in dataset.fills:
        layout.add_fill(fill)
    predictions = [_describe_and_place(model, result, layout) for model in models]
    notes.set_column(0, 1, 24)

    titles = (
        [dataset.labels[name] for name in names]
        + ([groups.column] if groups else [])
        + [column.title for column in predictions + layout.steps]
    )
    bold = workbook.add_format({"bold": True})
    for column, title in enumerate(titles):
        data.write_string(0, column, title, bold)
        data.set_column(column, column, min(max(len(title) + 2, 13), 40))
    data.freeze_panes(1, 0)
    inputs = {name: dataset.columns[name][:rows] for name in names}
    # Python's own floats are several times quicker to take out, one at a time, than NumPy's.
    given = [values.tolist() for values in inputs.values()]
    gaps = {(row, names.index(name)) for name, gap in dataset.gaps.items() for row in gap[:rows].nonzero()[0].tolist()}
    inputs |= {name: dataset.columns[name][:rows] for name in flags}
    inputs |= {GROUP: dataset.columns[GROUP][:rows]} if groups else {}
    computed = [
        (one.formula.split(_ROW), evaluate(one.tree, inputs, rows).tolist()) for one in predictions + layout.steps
    ]
    for row in range(rows):
        for column, values in enumerate(given):
            if math.isnan(values[row]):
                data.write_formula(row + 1, column, _UNDEFINED, None, _UNDEFINED)
            elif (row, column) not in gaps:
                data.write_number(row + 1, column, _Exact(values[row]))
        if groups:
            data.write_string(row + 1, len(names), groups.labels[int(inputs[GROUP][row])])
        for column, (pieces, values) in enumerate(computed, first_prediction):
            shown = _UNDEFINED if math.isnan(values[row]) else values[row]
            data.write_formula(row + 1, column, str(row + 2).join(pieces), None, shown)


def _add_groups(sheet: Worksheet, groups: Groups, constants: Sequence[GroupConstant], layout: _Layout) -> None:
    """A row for each group, below one of typical values. A step finds each data row's place among them."""
    labels = (groups.column, "Any other group", *groups.labels)
    for row, label in enumerate(labels):
        sheet.write_string(row, 0, label)
        for column, one in enumerate(constants, 1):
            if row == 0:
                sheet.write_string(row, column, one.stem)
            else:
                value = None if row == 1 else one.values[row - 2]
                sheet.write_number(row, column, _Exact(one.value if value is None else value))
    sheet.set_column(0, len(constants), 20)
    own, known = f"${xl_col_to_name(len(layout.input_columns))}{_ROW}", f"{sheet.name}!$A$3:$A${len(labels)}"
    places = replace(constants[0], value=2.0, values=tuple(map(float, range(3, len(labels) + 1))))
    place = f"${xl_col_to_name(layout.first_step_column + len(layout.steps))}{_ROW}"
    # MATCH would ignore case, and take * and ? for wildcards.
    formula = f"MAX(2,SUMPRODUCT(EXACT({known},{own})*ROW({known})))"
    layout.steps.append(_FormulaColumn(f"row in {sheet.name} (2 if unknown)", formula, places))
    for column, one in enumerate(constants, 1):
        letter = xl_col_to_name(column)
        layout.by_group[one] = f"INDEX({sheet.name}!${letter}$1:${letter}${len(labels)},{place})"


def _describe_and_place(model: Model, result: EquationResult, layout: _Layout) -> _FormulaColumn:
    dataset = result.dataset
    for line in ("", model.equation(dataset.target), *describe(model, result)):
        layout.note(line)
    title = f"predicted {dataset.outcome}"
    return layout.column(f"{title} (size {model.complexity})" if result.everything else title, model.tree)
