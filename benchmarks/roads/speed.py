"""CPU time against OSRM's contraction hierarchy."""

from pathlib import Path

import programs
from programs import Cost, Server
from workloads import Town

ROUNDS = 3
TRACE_POINTS = 50


def row(work: str, osrm_s: float, pothik_s: float) -> None:
    print(f"| {work} | {duration(osrm_s)} | {duration(pothik_s)} | {osrm_s / pothik_s:.1f}× |", flush=True)


def duration(seconds: float) -> str:
    unit, size = next(pair for pair in [("s", 1), ("ms", 1e-3), ("µs", 1e-6)] if seconds >= pair[1] * 0.9995)
    return f"{seconds / size:.3g} {unit}"


def median_cpu_s(servers: list[Server], requests: list[str]) -> list[float]:
    """For one request. The servers take turns, so that a busy spell of the machine hits all."""
    rounds = [[server.cpu_s_for(requests) for server in servers] for _ in range(ROUNDS)]
    return [sorted(times)[ROUNDS // 2] / len(requests) for times in zip(*rounds)]


def compare(folder: Path, map_file: Path) -> None:
    imports = programs.osrm_import(folder, map_file), programs.pothik_import(folder, map_file)
    print(f"| {map_file.name}, CPU time | OSRM | Pothik | Ratio |\n|---|---|---|---|")
    with programs.osrm_server(map_file) as osrm, programs.pothik_server(folder) as (pothik, start):
        town = Town(pothik, judge=osrm)
        for work, requests in town.routing().items():
            row(work, *median_cpu_s([osrm, pothik], requests))
        for every_s in (4, 15):
            times = median_cpu_s([osrm, pothik], town.traces(60, TRACE_POINTS, every_s))
            row(f"match, per point, a fix every {every_s} s", *(time / TRACE_POINTS for time in times))
    programs.osrm_tool(folder, "partition", "map.osrm")
    reweightings = programs.osrm_tool(folder, "customize", "map.osrm"), programs.pothik_reweighting(folder, map_file)
    cpu_and_wall("import", *imports)
    cpu_and_wall("re-weighting", *reweightings)
    print(f"\nPeak memory of the import: OSRM {imports[0].peak_mb:.0f} MB, Pothik {imports[1].peak_mb:.0f} MB.")
    print(f"Start from the cache: {duration(start.wall_s)}, {duration(start.cpu_s)} of CPU, {start.peak_mb:.0f} MB.")


def cpu_and_wall(work: str, osrm: Cost, pothik: Cost) -> None:
    row(work, osrm.cpu_s, pothik.cpu_s)
    row(f"{work}, wall time", osrm.wall_s, pothik.wall_s)
