"""Calls to R's vegan and cluster packages. Timings exclude R's startup and the data transfer."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from testkit.stress import compute_stress

R_PRELUDE = """
suppressMessages({library(vegan); library(cluster)})
values <- readBin("input", "double", file.size("input") / 8)
values[is.nan(values)] <- NA
as_dist <- function(v) structure(v, Size = as.integer((1 + sqrt(1 + 8 * length(v))) / 2), class = "dist")
"""


def run_r(values, setup_code, timed_expression, output_expression="0", repeats=1):
    """Return the median seconds of `timed_expression`, and `output_expression` as a float64 vector.

    The R code can read the flattened array as `values`. `output_expression` can read the timed value as `result`.
    """
    script = f"""{R_PRELUDE}
    {setup_code}
    seconds <- numeric({repeats})
    for (i in seq_along(seconds)) seconds[i] <- system.time(result <- suppressWarnings({timed_expression}))[["elapsed"]]
    writeBin(c(median(seconds), as.double({output_expression})), "output")
    """
    with tempfile.TemporaryDirectory() as directory:
        np.asarray(values, float).tofile(Path(directory, "input"))
        Path(directory, "peer.R").write_text(script)
        subprocess.run(["Rscript", "peer.R"], cwd=directory, check=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
        output = np.fromfile(Path(directory, "output"))
    return output[0], output[1:]


def run_meta_mds(condensed, dimension_count=2, seed=1, process_count=1, repeats=1):
    """Return the seconds that `metaMDS` takes with default settings, and the oracle's stress of its configuration."""
    if np.isnan(condensed).any():
        # `metaMDS`'s classical start rejects missing pairs, so run its optimizer from the same number of starts.
        fit_code = (
            f"fits <- lapply(1:21, \\(i) monoMDS(d, k = {dimension_count})); "
            "fits[[which.min(sapply(fits, `[[`, 'stress'))]]"
        )
    else:
        fit_code = f"metaMDS(d, k = {dimension_count}, trace = 0, parallel = {process_count})"
    timed_expression = f"{{set.seed({seed}); {fit_code}}}"
    seconds, coordinates = run_r(condensed, "d <- as_dist(values)", timed_expression, "t(result$points)", repeats)
    return seconds, compute_stress(condensed, coordinates.reshape(-1, dimension_count))
