"""The line that asks for a forecast."""

from collections.abc import Sequence

from gpstudio.task.dynamics import system_line


def forecast_line(targets: Sequence[str], lags: int, drivers: Sequence[str] = ()) -> str:
    """An equation for each target, in terms of the latest values of them all, and of the drivers in the same row."""
    return system_line(
        targets, [*(f"lag({name}, {rows})" for name in targets for rows in range(1, lags + 1)), *drivers]
    )
