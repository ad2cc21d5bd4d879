"""Keeping the inputs of a forecast from the row that it predicts, and from later ones."""

from gpstudio.data.steps import Derivative, Difference, Fill, Lag, MovingAverage, Smooth
from gpstudio.task.recipe import Recipe
from gpstudio.task.series import traced
from gpstudio.task.task import task_of


def with_causal_fills(recipe: Recipe) -> Recipe:
    """A line drawn across a gap ends on a later row, so a forecast fills with the previous value instead."""
    if not _is_forecast(recipe):
        return recipe
    leading = traced([name for one in recipe.equations for name in one.used_inputs], recipe.steps)[1]
    steps = (
        step.changed(method="previous")
        if isinstance(step, Fill) and step.method == "interpolate" and step in leading
        else step
        for step in recipe.steps
    )
    return recipe.changed(steps=tuple(steps))


def look_ahead(recipe: Recipe) -> str:
    """Why some input of the first equation would not be known in time, if it is a forecast and one would not."""
    is_forecast = _is_forecast(recipe)
    sources, _ = traced([recipe.target], recipe.steps)
    # A target that restates one column, as its change does, is given away by that column too.
    own = {recipe.target, *(sources if len(sources) == 1 and is_forecast else ())}
    own -= {step.column for step in recipe.steps if isinstance(step, Lag) and step.name == recipe.target}
    for name in recipe.used_inputs:
        steps = traced([name], recipe.steps)[1]
        if is_forecast and any(isinstance(step, Smooth | Derivative) for step in steps):
            return f"A forecast cannot use {name}, which draws on later rows. Lag a moving average instead."
        present, is_trailing = {name}, False
        for step in reversed(steps):
            if step.writes() in present and not isinstance(step, Lag | Derivative):
                present |= set(step.reads())
                is_trailing |= isinstance(step, Difference | MovingAverage)
        if own & present and (is_forecast or is_trailing):
            return f"A forecast cannot use {name}, which draws on the target's own row. Use lag({name}, 1)."
    return ""


def _is_forecast(recipe: Recipe) -> bool:
    """Whether some input holds the past of a target, or of the column that a target is made from."""
    task = task_of(recipe)
    if task.can_forecast or task.can_simulate:
        return task.can_forecast
    sources, _ = traced([recipe.target], recipe.steps)
    lags = (step for step in traced(recipe.used_inputs, recipe.steps)[1] if isinstance(step, Lag))
    return any(sources & traced([step.column], recipe.steps)[0] for step in lags)
