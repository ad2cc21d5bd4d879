"""What `--folds` does and prints."""

from dataclasses import asdict
from typing import Any

from gpstudio.analysis.validation import Spread, Validation
from gpstudio.cli.console import tell
from gpstudio.errors import InputError
from gpstudio.search.control import Control
from gpstudio.search.cross_validation import CrossValidation
from gpstudio.search.settings import Limits


def validated(validation: CrossValidation, limits: Limits, control: Control) -> Validation | None:
    """A fold that fails is no reason to lose the search itself."""
    tell(f"Repeating the search on {validation.count} folds.")
    try:
        return validation.run(limits, control)
    except InputError as error:
        tell(f"WARNING: There is no validation. {error}")
        return None


def validation_text(validation: Validation) -> str:
    rows = [("", "This search", validation.baseline_name), *validation.score_rows()]
    lines = [validation.description, *(f"  {title:<26}{own:>22}{baseline:>22}" for title, own, baseline in rows)]
    for title, counts in (("Forms:", validation.forms), ("Inputs:", validation.inputs)):
        lines += [title] * bool(counts) + [f"  {share:>8}  {name}" for share, name in validation.tally(counts)]
    return "\n".join(lines)


def validation_values(validation: Validation) -> dict[str, Any]:
    def spreads(scores: dict[str, Spread]) -> dict[str, Any]:
        return {name: spread._asdict() for name, spread in scores.items()}

    return asdict(validation) | {
        "scores": spreads(validation.scores),
        "baseline": spreads(validation.baseline),
        "forms": validation.forms,
        "inputs": validation.inputs,
        "description": validation.description,
    }
