#!/usr/bin/env python3
"""Searches for the decay rates of the recursive ramp in kernels/recursive.hpp. It needs SciPy.

A set of rates is scored as the planner would judge it: each window's taps are fitted as in
kernels/recursive_fit.cpp, and the score is the worst error of any response over what is allowed at
that frequency. Under 1, every window passes. The search starts from the header's rates, or with
--afresh from a geometric series. Many sets score alike, so it need not end on the header's own.
"""

import argparse
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

Vector = NDArray[np.float64]

HEADER = Path(__file__).resolve().parent.parent / "kernels" / "recursive.hpp"
LENGTH = 8192  # RecursiveFilter::kMaxLength
NEAR = 4  # RecursiveFilter::kNear
RELATIVE, ABSOLUTE = 2 / 3 * 1e-4, 2 / 3 * 0.5e-6  # As in stages/ramp.hpp, for a pitch of 1.
DISTANCES = np.arange(LENGTH + 1)


def taps_of_windows() -> Vector:
    """A column for each window. The last tap stands for the sum of all further ones."""
    q = np.linspace(0, 1, 2**21 + 1)
    turn = np.cos(np.pi * q)
    windows = [q * 0 + 1, np.sinc(q / 2), np.cos(np.pi * q / 2), 0.54 + 0.46 * turn, (1 + turn) / 2]
    taps: Vector = np.fft.irfft(q / 2 * np.array(windows))[:, : LENGTH + 1].T
    taps[-1] = -taps[0] / 2 - taps[1:-1].sum(axis=0)
    return taps


def response(taps: Vector) -> Vector:
    spectrum: Vector = 2 * np.fft.rfft(taps, 4 * LENGTH, axis=0).real - taps[0]
    return spectrum


def score(rates: Vector, taps: Vector) -> float:
    terms = []
    for rate in rates:
        for parity in (0, 1):
            term = np.exp(-np.minimum(rate * DISTANCES, 200)) * (parity == DISTANCES % 2)
            term[-1] = np.exp(-rate * (LENGTH + parity)) / -np.expm1(-2 * rate)
            terms.append(term)
    basis = np.array(terms).T
    weights = np.sqrt(DISTANCES * (DISTANCES > NEAR))[:, None]
    weights[-1] = 1
    error = basis @ np.linalg.lstsq(basis * weights, taps * weights, rcond=None)[0] - taps
    error[: NEAR + 1] = 0
    error[0] = -2 * error.sum(axis=0)  # The centre makes the response to a constant exact.
    return float(np.max(abs(response(error)) / (RELATIVE * abs(response(taps)) + ABSOLUTE)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--afresh", action="store_true", help="start from a geometric series")
    parser.add_argument("--trials", type=int, default=3000)
    arguments = parser.parse_args()
    listed = re.findall(r"kRates = \{([^}]*)\}", HEADER.read_text(encoding="utf-8"))[0]
    rates = np.array(listed.split(","), float)
    taps = taps_of_windows()
    print(f"The header's rates score {score(rates, taps):.3f}.")
    start = np.geomspace(1, 1e-4, len(rates)) if arguments.afresh else rates
    found = minimize(
        lambda logs: np.log(score(np.exp(logs), taps)),
        np.log(start),
        method="Nelder-Mead",
        options={"maxfev": arguments.trials, "adaptive": True},
    )
    print(f"These score {np.exp(found.fun):.3f}:", *(f"{rate:.4g}" for rate in np.exp(found.x)))


if __name__ == "__main__":
    main()
