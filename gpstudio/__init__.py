"""GP Studio finds the equation behind a table of data."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gpstudio.estimator import SymbolicClassifier, SymbolicRegressor
    from gpstudio.system_estimator import SymbolicSystem

__all__ = ["SymbolicClassifier", "SymbolicRegressor", "SymbolicSystem", "__version__"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # scikit-learn takes a second to import, which the window and the command line should not pay.
    if name in ("SymbolicClassifier", "SymbolicRegressor"):
        from gpstudio import estimator

        return getattr(estimator, name)
    if name == "SymbolicSystem":
        from gpstudio.system_estimator import SymbolicSystem

        return SymbolicSystem
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
