"""The command that sets two saved models side by side."""

from typing import Annotated

from typer import Argument, Option

from gpstudio.cli import options
from gpstudio.errors import InputError

_CHOICE = "Such as run=2, size=7 or run=1,alternative=2. What is left out is the latest run, or its recommended model."


def compare(
    file: options.ProjectFile,
    first: Annotated[str | None, Argument(metavar="[MODEL]", help=_CHOICE)] = None,
    second: Annotated[str | None, Argument(metavar="[MODEL]", help="[default: the recommended model]")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the result as one JSON object.")] = False,
) -> None:
    """Compare two models by AICc, the evidence and, if one nests in the other, an F-test.

    With no MODEL, they are the recommended ones of the last two runs. In a system, add equation=N.
    """
    from gpstudio.cli.console import printable
    from gpstudio.cli.json_result import comparison_as_json
    from gpstudio.cli.text_result import comparison_text
    from gpstudio.inference import comparison
    from gpstudio.project.storage import load_project

    project, pair = load_project(file), []
    if first is None and len(project.runs) < 2:
        raise InputError("The project has no two runs to compare. Name a model, such as size=5 or alternative=1.")
    for choice in map(_choice, (first or f"run={len(project.runs) - 1}", second or "")):
        equations = project.run(choice.get("run")).equations
        if not 1 <= (number := choice.get("equation", 1)) <= len(equations):
            raise InputError(f"There is no equation {number}. The run has {len(equations)}.")
        equation = equations[number - 1]
        is_close_call = "alternative" in choice
        model = equation.alternative(choice["alternative"]) if is_close_call else equation.model(choice.get("size"))
        pair.append(equation.result(model).fitted)
    result = comparison.compare(*pair)
    print(comparison_as_json(result) if as_json else printable(comparison_text(result)))


def _choice(text: str) -> dict[str, int]:
    pairs = [part.replace(" ", "").partition("=")[::2] for part in text.split(",") if part]
    keys = [key for key, _ in pairs]
    are_numbers = all(number.isdecimal() and len(number) < 10 for _, number in pairs)
    if not (are_numbers and {"run", "size", "alternative", "equation"} >= set(keys)):
        raise InputError(f"A model cannot be chosen by “{text}”. {_CHOICE}")
    if {"size", "alternative"} <= set(keys):
        raise InputError("Choose a model either by its size or as an alternative, not both.")
    return {key: int(number) for key, number in pairs}
