"""Running an export in its own language. Each runner gives one row of values for each exported model."""

import csv
import io
import re
import subprocess
import zipfile

import numpy as np

from gpstudio.export.formats import FORMATS
from gpstudio.expression.tree import variables
from gpstudio.task.gaps import before_fills


def exported(bundle):
    """Each exported model with its dataset, equation by equation."""
    return [(model, equation.dataset) for equation in bundle.equations for model in equation.exported]


def input_columns(bundle):
    return [(one.dataset, name) for one in bundle.equations for name in one.dataset.inputs]


def calls(bundle, text, pattern):
    """Each function's name as it stands in the text, the places of its `input_columns`, and those that it uses."""
    names = re.findall(pattern, text, re.MULTILINE)
    for name, (model, dataset) in zip(names, exported(bundle), strict=True):
        own = {place: column for place, (one, column) in enumerate(input_columns(bundle)) if one is dataset}
        used = before_fills(variables(model.tree), dataset.fills)
        yield name, list(own), [place for place, column in own.items() if column in used]


def as_given(dataset, name):
    return np.where(dataset.gaps.get(name, False), np.nan, dataset.columns[name])


def input_texts(bundle, gap="NaN"):
    columns = (as_given(dataset, name).tolist() for dataset, name in input_columns(bundle))
    return [[gap if np.isnan(value) else repr(value) for value in column] for column in columns]


def output_of(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=180, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def numbers(text, bundle):
    ends = np.cumsum([dataset.row_count for _, dataset in exported(bundle)])
    return np.split(np.array(text.split(), dtype=float), ends[:-1])


def run_python(bundle, folder, program):
    text, namespace, columns = FORMATS["python"].text(bundle), {}, input_columns(bundle)
    exec(text, namespace)
    return [
        namespace[name](
            **{column: as_given(dataset, column) for dataset, column in (columns[i] for i in used or own[:1])}
        )
        for name, own, used in calls(bundle, text, r"^def (predict\w*)")
    ]


def run_lisp(bundle, folder, program):
    sbcl, text = program("sbcl"), FORMATS["lisp"].text(bundle)
    (folder / "model.lisp").write_text(text, encoding="utf-8")
    lines = ['(load "model.lisp" :external-format :utf-8)', "(setf *read-default-float-format* 'double-float)"]
    lines += [f"(defvar *c{i}* '({' '.join(column)}))" for i, column in enumerate(input_texts(bundle, "nil"))]
    lines.append('(defun show (v) (check-type v (or null double-float)) (format t "~a " (or v "nan")))')
    for name, own, used in calls(bundle, text, r"^\(defun (predict\w*)"):
        function = f"#'{name}" if used else f"(lambda (row) (declare (ignore row)) ({name}))"
        lines.append(f"(mapc #'show (mapcar {function} {' '.join(f'*c{i}*' for i in used or own[:1])}))")
    (folder / "main.lisp").write_text("\n".join(lines))
    return numbers(output_of([sbcl, "--script", "main.lisp"], folder), bundle)


def run_c(bundle, folder, program):
    gcc, text = program("gcc"), FORMATS["c"].text(bundle)
    (folder / "model.c").write_text(text, encoding="utf-8")
    lines = ['#include "model.c"', "#include <stdio.h>"]
    lines += [f"double c{i}[] = {{{', '.join(column)}}};" for i, column in enumerate(input_texts(bundle, "NAN"))]
    lines.append("int main(void) {")
    for name, own, used in calls(bundle, text, r"^double (predict\w*)"):
        value = f"{name}({', '.join(f'c{i}[row]' for i in used)})"
        rows = input_columns(bundle)[own[0]][0].row_count
        lines.append(f'for (int row = 0; row < {rows}; row++) printf("%.17g ", {value});')
    (folder / "main.c").write_text("\n".join([*lines, "}"]))
    output_of([gcc, "-std=gnu99", "-Wall", "-Wextra", "-pedantic", "-Werror", "main.c", "-lm", "-o", "main"], folder)
    return numbers(output_of([folder / "main"], folder), bundle)


def run_matlab(bundle, folder, program):
    octave, text = program("octave-cli"), FORMATS["matlab"].text(bundle)
    are_several = len(exported(bundle)) > 1
    file, prefix = ("models", "m.") if are_several else ("predict", "")
    (folder / f"{file}.m").write_text(text, encoding="utf-8")
    # Syntax that MATLAB lacks is an error.
    lines = ["warning('error', 'Octave:language-extension');", f"nargin('{file}');"]
    lines += ["warning('off', 'Octave:language-extension');", "m = models();" if are_several else ""]
    lines += [f"c{i} = [{'; '.join(column)}];" for i, column in enumerate(input_texts(bundle))]
    for name, own, used in calls(bundle, text, r"^function prediction = (\w+)"):
        value = f"{prefix}{name}({', '.join(f'c{i}' for i in used or own[:1])})"
        lines.append(f"v = {value}; assert(isreal(v)); fprintf('%.17g ', v);")
    (folder / "main.m").write_text("\n".join(lines))
    return numbers(output_of([octave, "--norc", "--no-history", "main.m"], folder), bundle)


def run_r(bundle, folder, program):
    rscript, text = program("Rscript"), FORMATS["r"].text(bundle)
    (folder / "model.R").write_text(text, encoding="utf-8")
    lines = ["options(warn = 2)", 'source("model.R")']
    lines += [f"c{i} <- c({', '.join(column)})" for i, column in enumerate(input_texts(bundle, "NA"))]
    for name, own, used in calls(bundle, text, r"^(predict\w*) <-"):
        lines.append(f'cat(sprintf("%.17g", {name}({", ".join(f"c{i}" for i in used or own[:1])})), "")')
    (folder / "main.R").write_text("\n".join(lines))
    return numbers(output_of([rscript, "--vanilla", "main.R"], folder), bundle)


def run_excel(bundle, folder, program):
    soffice = program("soffice")
    with (
        zipfile.ZipFile(io.BytesIO(FORMATS["excel"].render(bundle))) as workbook,
        zipfile.ZipFile(folder / "model.xlsx", "w") as stripped,
    ):
        # With the stored results taken out, every value must come from a formula.
        for name in workbook.namelist():
            content = re.sub(rb'( t="\w+")?>(<f>[^<]*</f>)<v>[^<]*</v>', rb">\2", workbook.read(name))
            assert b"</f><v>" not in content
            stripped.writestr(name, content)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    as_csv = "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,false,true,false,false,false,-1"
    output_of([soffice, profile, "--headless", "--convert-to", as_csv, "model.xlsx"], folder)
    sheets = ["Data", *(f"Data_{number}" for number in range(2, len(bundle.equations) + 1))]
    return [column for sheet in sheets for column in predictions_in(folder / f"model-{sheet}.csv")]


def predictions_in(path):
    with path.open(encoding="utf-8", newline="") as file:
        titles, *rows = csv.reader(file)
    wanted = [place for place, title in enumerate(titles) if title.startswith("predicted ")]
    return np.array([[np.nan if row[p].startswith(("#", "Err")) else float(row[p]) for row in rows] for p in wanted])


RUNNERS = {"python": run_python, "lisp": run_lisp, "c": run_c, "matlab": run_matlab, "r": run_r, "excel": run_excel}
