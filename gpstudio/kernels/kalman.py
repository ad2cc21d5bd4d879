"""The Kalman filter for noise that is part first-order autoregression and part white, with a variance of one."""

import math

from gpstudio.arrays import FloatArray
from gpstudio.kernels.compilation import entry_kernel


@entry_kernel
def whiten_series(
    series: FloatArray, processes: FloatArray, innovations: FloatArray, squares: FloatArray, log_variances: FloatArray
) -> None:
    """Filter each series under each process, which is a correlation and a white share. NaN marks a row to skip.

    It fills in the sums of the standardised innovations' squares and of their variances' logarithms, for each series
    and process, and the innovations themselves under the last process.
    """
    for which in range(len(series)):
        for process in range(len(processes)):
            correlation, white_share = processes[process, 0], processes[process, 1]
            shock_variance = (1 - white_share) * (1 - correlation * correlation)
            level, level_variance = 0.0, 1 - white_share
            square_sum = log_variance_sum = variance = log_variance = precision = gain = 0.0
            for row in range(series.shape[1]):
                surprise, innovation = series[which, row] - level, 0.0
                if not math.isnan(surprise):
                    if abs(level_variance + white_share - variance) > 1e-9 * variance:  # it soon settles
                        variance = level_variance + white_share
                        log_variance, precision = math.log(variance), 1 / math.sqrt(variance)
                        gain = level_variance / variance
                    innovation = surprise * precision
                    square_sum += innovation * innovation
                    log_variance_sum += log_variance
                    level += gain * surprise
                    level_variance *= 1 - gain
                innovations[which, row] = innovation
                level *= correlation
                level_variance = correlation * correlation * level_variance + shock_variance
            squares[which, process], log_variances[which, process] = square_sum, log_variance_sum
