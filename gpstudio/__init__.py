"""GP Studio finds the equation behind a table of data."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gpstudio.estimator import SymbolicClassifier, SymbolicRegressor

__all__ = ["SymbolicClassifier", "SymbolicRegressor", "__version__"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # scikit-learn takes a second to import, which the window and the command line should not pay.
    if name in ("SymbolicClassifier", "SymbolicRegressor"):
        from gpstudio import estimator

        return getattr(estimator, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
