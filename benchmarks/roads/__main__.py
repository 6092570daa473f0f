"""Measures Pothik's router, beside OSRM where that applies. Start it with scripts/bench-roads."""

import argparse
import tempfile
from pathlib import Path

import growth
import rightness
import speed


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench-roads", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("speed", help="CPU time against OSRM").add_argument("map", type=Path)
    commands.add_parser("routes", help="random routes against OSRM's").add_argument("maps", type=Path, nargs="+")
    matching = commands.add_parser("matching", help="real traces matched, against OSRM")
    matching.add_argument("map", type=Path)
    matching.add_argument("traces", type=Path, help="CSV with a POLYLINE column, a point every 15 s")
    towns = commands.add_parser("growth", help="time and memory on generated cities")
    towns.add_argument("widths_km", type=int, nargs="*", default=[31, 98])
    commands.add_parser("cut", help="cutting one city out of ever larger generated files")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:

        def folder() -> Path:
            return Path(tempfile.mkdtemp(dir=scratch))

        match arguments.command:
            case "speed":
                speed.compare(folder(), arguments.map.resolve())
            case "routes":
                print(rightness.HEADER)
                worst = [line for file in arguments.maps for line in rightness.compare_routes(folder(), file.resolve())]
                print("\nThe worst pairs:", *worst, sep="\n")
            case "matching":
                rightness.compare_matching(folder(), arguments.map.resolve(), arguments.traces)
            case "growth":
                columns = [growth.measure_town(folder(), width_km) for width_km in arguments.widths_km]
                print("| CPU time and peak memory |", *(f"{width_km} km wide |" for width_km in arguments.widths_km))
                print("|---" * (len(columns) + 1) + "|")
                for name in columns[0]:
                    print(f"| {name} |", *(f"{column[name]} |" for column in columns))
            case "cut":
                print("| Nodes | Ways | Restrictions | CPU time | Peak memory |\n|---|---|---|---|---|")
                for rows in (500, 12_500):
                    growth.measure_cut(folder(), rows)


main()
