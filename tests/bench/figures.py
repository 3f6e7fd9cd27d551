"""Timing, and printing what was timed."""

import statistics
import time


async def timed(job):
    """In milliseconds."""
    began = time.perf_counter()
    await job
    return (time.perf_counter() - began) * 1000


def percentile(values, rank):
    return statistics.quantiles(values, n=100, method="inclusive")[rank - 1]


def report(measure, **figures):
    shown = (f"{name.replace('_', ' ')} {_rounded(value):g}" for name, value in figures.items())
    print(f"{measure}: {', '.join(shown)}", flush=True)


def _rounded(value):
    return float(f"{value:.3g}")
