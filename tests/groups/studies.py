"""Tables with groups."""

import numpy as np

from gpstudio.data.reading import read_table
from gpstudio.project.project import Project
from gpstudio.search.settings import Limits
from gpstudio.task.default_roles import default_recipe
from gpstudio.task.lines.reading import read_line

# Treloar's measurements of an enzyme's rate with and without puromycin, as Bates and Watts (1988) give them.
PUROMYCIN = {
    "conc": [*np.repeat([0.02, 0.06, 0.11, 0.22, 0.56, 1.1], 2)] * 2,
    "rate": [76, 47, 97, 107, 123, 139, 159, 152, 191, 201, 207, 200, 67, 51, 84, 86, 98, 115, 131, 124, 144, 158, 160],
    "state": ["treated"] * 12 + ["untreated"] * 11,
}
PUROMYCIN["conc"] = PUROMYCIN["conc"][:-1]


def decays(groups=6, rows=16, noise=0.0):
    """y = 2*dose*exp(-0.7*t), with a dose for each subject."""
    rng = np.random.default_rng(0)
    subject, t = np.repeat(np.arange(1, groups + 1), rows), rng.uniform(0, 4, groups * rows)
    dose = rng.uniform(1, 3, groups).round(3)[subject - 1]
    return {"subject": subject, "dose": dose, "t": t, "y": 2 * dose * np.exp(-0.7 * t) + rng.normal(0, noise, len(t))}


def table_of(columns, folder):
    def quoted(cell):
        return '"' + cell.replace('"', '""') + '"' if isinstance(cell, str) else str(cell)

    rows = zip(*(np.asarray(values).tolist() for values in columns.values()), strict=True)
    path = folder / "study.csv"
    path.write_text("\n".join(",".join(map(quoted, row)) for row in (columns, *rows)), encoding="utf-8")
    return read_table(path)


def fitted(table, line):
    project = Project(table, read_line(table, default_recipe(table), line).recipe)
    project.runs.append(project.new_run())
    project.run().finish(Limits.asked_for(None, 200, None, 1, None))
    assert project.run().last_word.failure is None
    return project
