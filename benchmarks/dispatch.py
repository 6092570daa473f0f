"""The tables of docs/dispatch.md, from runs of `pothik sim`. Run it with scripts/bench-dispatch."""

import csv
import gzip
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# Each adds one lever to the one before.
LEVERS = [
    "nearest",
    "eta",
    "batch",
    "batch:waiting_priority=true",
    "full:repositioning=false",
    "full",
]
COLUMNS = ["Demand", "Cars", "Policy", "Seeds", "Score", "Lost", "Mean wait", "p90 wait", "Empty km", "CPU", "Memory"]

Run = dict[str, float]


@dataclass(frozen=True)
class Case:
    name: str
    flags: tuple[str, ...]
    fleet: int
    policy: str
    seeds: int


@dataclass(frozen=True)
class Bench:
    program: str
    data: Path
    scratch: Path

    def manhattan(self, trips: Path | None = None) -> tuple[str, ...]:
        trips = trips or self.data / "trips/nyc-0800.csv"
        return ("--map", str(self.data / "maps/manhattan-full.osm.pbf"), "--demand", str(trips))

    def hour(self, hour: str) -> Path:
        """All of one hour's pickups, which the two morning files share between them."""
        path = self.scratch / f"{hour}.csv"
        with path.open("w", newline="") as out:
            for part in ["learn", "check"]:
                with gzip.open(self.data / f"trips/nyc-morning-{part}.csv.gz", "rt", newline="") as source:
                    header, *rows = csv.reader(source)
                column = header.index("tpep_pickup_datetime")
                rows = [row for row in rows if row and f" {hour}:" in row[column]]
                csv.writer(out).writerows([header, *rows] if part == "learn" else rows)
        return path

    def run(self, case: Case, seed: int) -> Run:
        flags = [*case.flags, "--fleet", str(case.fleet), "--policy", case.policy, "--seed", str(seed)]
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile("w+") as log:
            process = subprocess.Popen([self.program, "sim", "--json", *flags], stdout=output, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
            output.seek(0)
            log.seek(0)
            if status != 0:
                sys.exit(f"pothik sim {' '.join(flags)} failed:\n{log.read()}")
            run: Run = json.load(output)["runs"][0]
        return run | {"cpu_s": usage.ru_utime + usage.ru_stime, "memory_mb": usage.ru_maxrss / 1024}


def headline(bench: Bench) -> Iterable[Case]:
    for fleet in [6000, 4500]:
        yield from (Case("08:00", bench.manhattan(), fleet, policy, 5) for policy in ["nearest", "full"])


def levers(bench: Bench) -> Iterable[Case]:
    for fleet in [6000, 4500]:
        yield from (Case("08:00", bench.manhattan(), fleet, policy, 1) for policy in LEVERS)


def declines(bench: Bench) -> Iterable[Case]:
    flags = (*bench.manhattan(), "--accept", "0.6")
    return (Case("08:00, `--accept 0.6`", flags, 6000, policy, 20) for policy in ["eta", "full"])


def towns(bench: Bench) -> Iterable[Case]:
    dhaka = ("--map", str(bench.data / "maps/dhaka-west.osm.pbf"), "--speed-kmh", "15")
    for name, flags in [
        ("West Dhaka at 15 km/h, one hour", dhaka),
        ("West Dhaka, 150 requests", (*dhaka, "--requests-per-hour", "150")),
    ]:
        yield from (Case(name, flags, 30, policy, 20) for policy in ["eta", "full"])
    for name, flags, fleet, seeds in [
        ("Town", (), 30, 20),
        ("Town, `--accept 0.6`", ("--accept", "0.6"), 30, 20),
        ("Town, twice the requests", ("--requests-per-hour", "180"), 30, 20),
        ("Town, a sixth of the requests", ("--requests-per-hour", "15"), 30, 20),
        ("Town", (), 300, 2),
    ]:
        yield from (Case(name, ("--hours", "3", *flags), fleet, policy, seeds) for policy in ["eta", "full"])


def hours(bench: Bench) -> Iterable[Case]:
    for hour, fleet in [("00", 1800), ("10", 5000)]:
        flags = bench.manhattan(bench.hour(hour))
        yield from (Case(f"{hour}:00", flags, fleet, policy, 1) for policy in ["nearest", "full"])


TABLES: dict[str, Callable[[Bench], Iterable[Case]]] = {
    table.__name__: table for table in [headline, levers, declines, towns, hours]
}


def row(case: Case, runs: list[Run]) -> list[str]:
    def mean(key: str) -> float:
        return statistics.mean(run[key] for run in runs)

    return [
        case.name,
        f"{case.fleet:,}",
        f"`{case.policy}`",
        str(case.seeds),
        f"{mean('score_s'):.0f} s",
        f"{1 - mean('served_share'):.1%}",
        f"{mean('wait_mean_s'):.0f} s",
        f"{mean('wait_p90_s'):.0f} s",
        f"{mean('empty_km'):,.0f}",
        f"{mean('cpu_s'):.1f} s",
        f"{max(run['memory_mb'] for run in runs):.0f} MB",
    ]


def main(program: str, data: str, *names: str) -> None:
    if unknown := set(names) - set(TABLES):
        sys.exit(f"there is no table {unknown.pop()!r}: use {', '.join(TABLES)}")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        bench = Bench(program, Path(data), Path(scratch))
        for name in names or TABLES:
            print(f"\n{name}\n\n| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|", flush=True)
            started = [
                (case, [pool.submit(bench.run, case, seed) for seed in range(1, case.seeds + 1)])
                for case in TABLES[name](bench)
            ]
            for case, runs in started:
                print(f"| {' | '.join(row(case, [run.result() for run in runs]))} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
