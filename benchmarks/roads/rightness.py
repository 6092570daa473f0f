"""Whether Pothik finds the routes that OSRM finds, and matches as many real traces."""

import csv
import json
import math
import statistics
from pathlib import Path

import programs
from programs import Server
from workloads import Place, Town, offset_m, path

PAIRS = 1000
HEADER = """| Map | Routed by OSRM | Of those, by Pothik | Distance within 10% | Within 1% | Median duration against OSRM's |
|---|---|---|---|---|---|"""


def compare_routes(folder: Path, map_file: Path) -> list[str]:
    """Prints a row, and returns a line on each of the worst pairs."""
    programs.pothik_import(folder, map_file)
    with programs.osrm_server(map_file) as osrm, programs.pothik_server(folder) as (pothik, _):
        places = Town(pothik, judge=osrm).places(2 * PAIRS)
        requests = [path("route", pair, "overview=false") for pair in zip(places[::2], places[1::2])]
        answers = [(request, osrm.ask(request).get("routes"), pothik.ask(request).get("routes")) for request in requests]
    routable = [(request, theirs[0], ours and ours[0]) for request, theirs, ours in answers if theirs]
    ranked = [
        (abs(ours["distance"] - theirs["distance"]) / max(theirs["distance"], 1) if ours else math.inf, request, theirs, ours)
        for request, theirs, ours in routable
    ]
    ranked.sort(key=lambda entry: -entry[0])
    routed, near, same = (sum(error <= most for error, *_ in ranked) / len(ranked) for most in (1e9, 0.1, 0.01))
    pace = statistics.median(ours["duration"] / max(theirs["duration"], 1) for _, theirs, ours in routable if ours)
    print(f"| {map_file.name} | {len(ranked)} | {routed:.1%} | {near:.1%} | {same:.1%} | {pace:.2f} |", flush=True)
    return [
        f"{map_file.name} {request}: OSRM {theirs['distance']} m, Pothik {ours and ours['distance']} m"
        for error, request, theirs, ours in ranked[:3]
        if error > 0.1
    ]


def compare_matching(folder: Path, map_file: Path, traces_file: Path) -> None:
    with traces_file.open(newline="") as rows:
        traces = [trace for row in csv.DictReader(rows) if len(trace := json.loads(row["POLYLINE"])) >= 2]
    programs.pothik_import(folder, map_file)
    print(f"| {traces_file.name}: {len(traces)} trips | OSRM | Pothik |\n|---|---|---|")
    with programs.osrm_server(map_file) as osrm, programs.pothik_server(folder) as (pothik, _):
        for radius_m in (None, 10, 15, 25):
            cells = " | ".join(_matched(server, traces, radius_m) for server in (osrm, pothik))
            print(f"| radiuses {radius_m or 'not given'} | {cells} |", flush=True)


def _matched(server: Server, traces: list[list[Place]], radius_m: int | None) -> str:
    before_s, matched = programs.cpu_s(server.pid), 0
    for trace in traces:
        options = "overview=full&geometries=geojson&generate_hints=false&timestamps="
        options += ";".join(str(15 * step) for step in range(len(trace)))
        options += f"&radiuses={';'.join([str(radius_m)] * len(trace))}" if radius_m else ""
        matchings = server.ask(path("match", trace, options)).get("matchings", [])
        lines = [matching["geometry"]["coordinates"] for matching in matchings]
        matched += _is_matched(trace, lines, sum(matching["distance"] for matching in matchings))
    per_point_us = (programs.cpu_s(server.pid) - before_s) / sum(map(len, traces)) * 1e6
    return f"{matched} ({matched / len(traces):.1%}), {per_point_us:.0f} µs a point"


def _is_matched(trace: list[Place], lines: list[list[Place]], length_m: float) -> bool:
    """90% of its points are within 50 m of the route, which is 0.8 to 1.3 times as long as the trace."""
    fixes, *routes = ([complex(*offset_m(trace[0], place)) for place in line] for line in (trace, *lines))
    trace_m = sum(abs(end - start) for start, end in zip(fixes, fixes[1:]))
    pieces = [piece for route in routes for piece in zip(route, route[1:])]
    near, last = 0, 0
    for fix in fixes:
        # The next fix is most likely beside the pieces that follow the last one's.
        order = (index % len(pieces) for index in range(last, last + len(pieces)))
        found = next((index for index in order if _distance_m(fix, *pieces[index]) <= 50), None)
        if found is not None:
            near, last = near + 1, found
    return near >= 0.9 * len(fixes) and 0.8 * trace_m <= length_m <= 1.3 * trace_m


def _distance_m(point: complex, start: complex, end: complex) -> float:
    share = ((point - start) / (end - start)).real if end != start else 0.0
    return abs(start + (end - start) * min(max(share, 0.0), 1.0) - point)
