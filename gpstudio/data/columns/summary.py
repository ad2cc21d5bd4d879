"""A column in a few figures."""

from dataclasses import dataclass

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.data.table import Column, Kind

_MOST_BINS = 40


@dataclass(frozen=True, eq=False)
class Summary:
    figures: dict[str, str]
    edges: FloatArray  # of the histogram's bins
    counts: FloatArray


def summarise(column: Column, rows: BoolArray) -> Summary:
    values = column.values[rows]
    known = values[~np.isnan(values)]
    figures = {"Values": f"{len(known):,}", "Missing": f"{len(values) - len(known):,}"}
    if not len(known):
        return Summary(figures, np.empty(0), np.empty(0))
    if column.kind is Kind.TEXT:
        counts = np.bincount(known.astype(np.int64))
        figures |= {"Categories": f"{np.count_nonzero(counts):,}", "Commonest": column.categories[counts.argmax()]}
        counts = counts[:_MOST_BINS]
        return Summary(figures, np.arange(0.5, len(counts) + 1, dtype=np.float64), counts.astype(np.float64))

    low, high = float(known.min()), float(known.max())
    # Scaled first, so that neither the spread nor a bin's width can overflow or vanish.
    scale = max(abs(low), abs(high)) or 1.0
    scaled = known / scale
    if column.kind is Kind.DATE:
        figures |= {"Earliest": column.spell(low), "Latest": column.spell(high)}
    else:
        numbers = {"Least": low, "Greatest": high, "Mean": scaled.mean() * scale, "Median": np.median(scaled) * scale}
        if len(known) > 1:
            numbers["Std. dev."] = scaled.std(ddof=1) * scale
        figures |= {name: f"{number:.6g}" for name, number in numbers.items()}
    counts, edges = np.histogram(scaled - low / scale, min(_MOST_BINS, 2 + int(len(known) ** 0.5)))
    return Summary(figures, (edges + low / scale) * scale, counts.astype(np.float64))
