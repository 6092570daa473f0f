"""Seeded requests, the same for both servers."""

import json
import math
from collections.abc import Iterable, Iterator
from itertools import islice
from random import Random

from programs import Server

Place = tuple[float, float]
METRES_PER_DEGREE = 111_195
NEAR_ROAD_M = 50


def path(service: str, places: Iterable[Place], options: str) -> str:
    coordinates = ";".join(f"{lon:.6f},{lat:.6f}" for lon, lat in places)
    return f"/{service}/v1/driving/{coordinates}?{options}"


def offset_m(start: Place, end: Place) -> tuple[float, float]:
    east = (end[0] - start[0]) * math.cos(math.radians(start[1]))
    return east * METRES_PER_DEGREE, (end[1] - start[1]) * METRES_PER_DEGREE


def moved(place: Place, east_m: float, north_m: float) -> Place:
    lon, lat = place
    return lon + east_m / METRES_PER_DEGREE / math.cos(math.radians(lat)), lat + north_m / METRES_PER_DEGREE


class Town:
    """Draws places evenly from the land that `judge` finds to be near a road."""

    def __init__(self, pothik: Server, judge: Server) -> None:
        self.bbox: list[float] = json.loads(pothik.get("/v1/cities"))["cities"][0]["bbox"]
        self.judge, self.random = judge, Random(1)

    def _near_roads(self, places: Iterator[Place], count: int) -> list[Place]:
        def is_near(place: Place) -> bool:
            answer = self.judge.ask(path("nearest", [place], f"radiuses={NEAR_ROAD_M}"))
            return answer["code"] == "Ok"

        return list(islice(filter(is_near, places), count))

    def places(self, count: int) -> list[Place]:
        west, south, east, north = self.bbox
        uniform = self.random.uniform
        return self._near_roads(iter(lambda: (uniform(west, east), uniform(south, north)), None), count)

    def within_2_km(self, centre: Place, count: int) -> list[Place]:
        def draw() -> Place:
            radius_m, angle = 2000 * math.sqrt(self.random.random()), self.random.uniform(0, math.tau)
            return moved(centre, radius_m * math.cos(angle), radius_m * math.sin(angle))

        return self._near_roads(iter(draw, None), count)

    def routing(self) -> dict[str, list[str]]:
        """Hints are off, which spares OSRM from writing them."""
        pool, pick, lean = self.places(4000), self.random.sample, "generate_hints=false"
        drivers = ";".join(map(str, range(20)))
        to_pickup = f"sources={drivers}&destinations=20&{lean}"
        return {
            "20 drivers to 1 pickup": [path("table", [*self.within_2_km(pickup, 20), pickup], to_pickup) for pickup in pool[:300]],
            "route, no geometry": [path("route", pick(pool, 2), f"overview=false&{lean}") for _ in range(1500)],
            "route, simplified geometry": [path("route", pick(pool, 2), lean) for _ in range(1500)],
            "route, full geometry": [path("route", pick(pool, 2), f"overview=full&{lean}") for _ in range(1500)],
            "100 x 100 table": [path("table", pick(pool, 100), lean) for _ in range(30)],
            "100 x 100 table with distances": [path("table", pick(pool, 100), f"annotations=duration,distance&{lean}") for _ in range(30)],
            "1,000 x 1,000 table": [path("table", pick(pool, 1000), lean) for _ in range(3)],
        }

    def traces(self, count: int, points: int, every_s: int) -> list[str]:
        """Cars at 30 km/h along the judge's routes, with 10 m of noise on each axis."""
        times = ";".join(str(step * every_s) for step in range(points))
        options = f"timestamps={times}&radiuses={';'.join(['10'] * points)}&generate_hints=false"
        traces: list[str] = []
        while len(traces) < count:
            answer = self.judge.ask(path("route", self.places(2), "overview=full&geometries=geojson"))
            line = answer["routes"][0]["geometry"]["coordinates"] if answer["code"] == "Ok" else []
            fixes = list(islice(_every(line, every_s * 30 / 3.6), points))
            if len(fixes) == points:
                noisy = [moved(fix, self.random.gauss(0, 10), self.random.gauss(0, 10)) for fix in fixes]
                traces.append(path("match", noisy, options))
        return traces


def _every(line: list[Place], step_m: float) -> Iterator[Place]:
    ahead_m = 0.0
    for start, end in zip(line, line[1:]):
        east_m, north_m = offset_m(start, end)
        length_m = math.hypot(east_m, north_m)
        while ahead_m < length_m:
            yield moved(start, east_m * ahead_m / length_m, north_m * ahead_m / length_m)
            ahead_m += step_m
        ahead_m -= length_m
