"""How time and memory grow with the map, on generated ones."""

import json
import subprocess
from pathlib import Path

import country
import programs
from speed import duration, median_cpu_s
from workloads import Town


def measure_town(folder: Path, width_km: int) -> dict[str, str]:
    map_file = folder / "town.osm"
    with map_file.open("w") as output:
        subprocess.run([programs.RELEASE / "examples/generate_town", str(width_km)], stdout=output, check=True)
    imported = programs.pothik_import(folder, map_file)
    with programs.pothik_server(folder) as (pothik, start):
        figures = {
            "junctions": f"{json.loads(pothik.get('/v1/cities/bench/map'))['junctions']:,}",
            "import": f"{duration(imported.cpu_s)}, {imported.peak_mb:.0f} MB",
            "start from the cache": f"{duration(start.cpu_s)}, {start.peak_mb:.0f} MB",
        }
        for work, requests in Town(pothik, judge=pothik).routing().items():
            figures[work] = duration(median_cpu_s([pothik], requests)[0])
    return figures | {"re-weighting": duration(programs.pothik_reweighting(folder, map_file).cpu_s)}


def measure_cut(folder: Path, rows: int) -> None:
    map_file = folder / "country.osm.pbf"
    nodes, ways, restrictions = country.write(map_file, rows)
    cost = programs.pothik_import(folder, map_file, "--bbox", country.CITY)
    print(f"| {nodes:,} | {ways:,} | {restrictions:,} | {duration(cost.cpu_s)} | {cost.peak_mb:.0f} MB |", flush=True)
