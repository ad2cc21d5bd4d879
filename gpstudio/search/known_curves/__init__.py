"""The textbooks' curves as rivals of evolved formulas: fitting them all, and recognising one in another spelling."""

from gpstudio.search.known_curves.family_fit import FittedCurve
from gpstudio.search.known_curves.fitting import fit_known_curves
from gpstudio.search.known_curves.matching import known_curve_of

__all__ = ["FittedCurve", "fit_known_curves", "known_curve_of"]
