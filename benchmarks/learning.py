"""Learns speeds from some real trips and scores ETAs on others. Run it with scripts/bench-speeds."""

import gzip
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Case:
    name: str
    map_file: str
    timezone: str
    header: str
    learn_rows: list[str]
    check_rows: list[str]


def starts_at_eight(row: str) -> bool:
    return " 08:" in row.split(",")[1]


def cases(data: Path) -> list[Case]:
    def lines(part: str) -> list[str]:
        return gzip.decompress((data / f"trips/nyc-morning-{part}.csv.gz").read_bytes()).decode().splitlines()

    (header, *learn), (_, *check) = lines("learn"), lines("check")
    porto_header, *porto = (data / "traces/porto-taxis.csv").read_text().splitlines()
    island, zone = "manhattan-full.osm.pbf", "America/New_York"
    one_hour = [row for row in learn if starts_at_eight(row)]
    other_hours = [row for row in check if not starts_at_eight(row)]
    return [
        Case("Manhattan, a morning", island, zone, header, learn, check),
        Case("From one row in fifty", island, zone, header, learn[::50], check),
        Case("From 08:00–09:00, on the other hours", island, zone, header, one_hour, other_hours),
        Case("South Manhattan, on raw OSM", "manhattan-south.osm.pbf", zone, header, learn, check),
        Case("Porto, from traces", "porto.osm.pbf", "Europe/Lisbon", porto_header, porto[1::3] + porto[2::3], porto[::3]),
    ]


def run(pothik: Path, folder: Path, *arguments: str | Path) -> tuple[dict[str, float], float, float]:
    """The command's result, its CPU seconds and its peak megabytes."""
    environment = os.environ | {"POTHIK_LOG": "warn"}
    with open(folder / "result.json", "w+") as result:
        process = subprocess.Popen([pothik, *arguments, "--json"], cwd=folder, env=environment, stdout=result)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"pothik {arguments[0]} failed")
        result.seek(0)
        return json.load(result), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure(pothik: Path, data: Path, case: Case, folder: Path) -> str:
    for name, rows in (("learn.csv", case.learn_rows), ("check.csv", case.check_rows)):
        (folder / name).write_text("\n".join([case.header, *rows, ""]))
    city = ("--city", "city")
    run(pothik, folder, "init", *city, "--map", data / "maps" / case.map_file, "--currency", "USD", "--timezone", case.timezone)
    before, _, _ = run(pothik, folder, "roads", "check", *city, "--trips", "check.csv")
    learned, cpu_s, peak_mb = run(pothik, folder, "roads", "learn", *city, "--trips", "learn.csv")
    after, _, _ = run(pothik, folder, "roads", "check", *city, "--trips", "check.csv")
    return (
        f"| {case.name} | {learned['trips']:,} | {after['trips']:,} | {before['median_error']:.1%} "
        f"| {after['median_error']:.1%} | {after['mean_error']:.1%} | {cpu_s:.0f} s, {peak_mb:.0f} MB |"
    )


def main() -> None:
    pothik, data = (Path(argument).resolve() for argument in sys.argv[1:])
    print("| Trips | Learned from | Scored | Median error before | After | Mean error | Learning |")
    print("|---" * 7 + "|")
    for case in cases(data):
        with tempfile.TemporaryDirectory() as folder:
            print(measure(pothik, data, case, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
