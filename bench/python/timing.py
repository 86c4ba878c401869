"""What the Python benchmarks share. Times are in milliseconds."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence

from sparsa import Device

Work = Callable[[], object]


def median_time(device: Device, work: Work, enough_time: float = 50) -> float:
    """From the call until the device has finished, as `sparsa multiply --repeat` measures.

    The caller has run `work` once. All the libraries use the default stream, so one wait serves.
    """
    samples: list[float] = []
    wait, clock, total = device.synchronize, time.perf_counter, 0.0
    while total < enough_time or (len(samples) < 5 and total < 20 * enough_time):
        wait()
        start = clock()
        result = work()
        wait()
        samples.append(1e3 * (clock() - start))
        total += samples[-1]
        del result
    return statistics.median(samples)


def figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:#.3g}"


def print_table(title: str, heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(heads)} |\n|---|{'--:|' * (len(heads) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
