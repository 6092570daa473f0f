"""Times address search, reverse lookup and tiles on one map, from one client, a request at a time.

The names are those that reverse lookup gives at random points. Each is typed a letter at a time, and then once with a typo.
"""

import argparse
import json
import math
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from http.client import HTTPConnection
from pathlib import Path
from statistics import median, quantiles
from typing import Any
from urllib.parse import urlencode

TILE_ZOOMS = (12, 14, 16)
MOST_POINTS_PER_NAME = 100


class Client:
    def __init__(self, url: str, token: str) -> None:
        self.connection = HTTPConnection(url.removeprefix("http://"))
        self.token = token
        self.times_ms: dict[str, list[float]] = defaultdict(list)

    def get(self, path: str, kind: str | None = None, encoding: str = "identity") -> bytes:
        started = time.perf_counter()
        self.connection.request("GET", path, headers={"Authorization": f"Bearer {self.token}", "Accept-Encoding": encoding})
        answer = self.connection.getresponse()
        body = answer.read()
        if kind:
            self.times_ms[kind].append((time.perf_counter() - started) * 1000)
        if answer.status >= 300:
            sys.exit(f"{path}: {answer.status} {body.decode()}")
        return body

    def places(self, kind: str | None, **query: object) -> list[dict[str, Any]]:
        return json.loads(self.get(f"/v1/places?{urlencode(query)}", kind))["places"]


def tile_at(zoom: int, lat: float, lon: float) -> str:
    x, y = lon / 360 + 0.5, 0.5 - math.asinh(math.tan(math.radians(lat))) / math.tau
    return f"{zoom}/{int(x * 2**zoom)}/{int(y * 2**zoom)}"


def measure(client: Client, names: int) -> None:
    started, chance = time.monotonic(), random.Random(1)
    client.places(None, q="a")
    print(f"The first answer came {time.monotonic() - started:.1f} s after a start with no atlas in the cache.\n")
    west, south, east, north = json.loads(client.get("/v1/cities"))["cities"][0]["bbox"]

    def anywhere() -> dict[str, float]:
        return {"lat": chance.uniform(south, north), "lon": chance.uniform(west, east)}

    sample: list[dict[str, Any]] = []
    for _ in range(names * MOST_POINTS_PER_NAME):
        found = [place for place in client.places("Reverse lookup", **anywhere()) if place["kind"] != "area"]
        sample += chance.sample(found, min(1, len(found)))
        if len(sample) == names:
            break
    else:
        sys.exit("the map has too few names")
    for place in sample:
        name, near = place["name"], anywhere()
        for length in range(1, len(name) + 1):
            client.places("Search, each keystroke", q=name[:length], **near)
        at = chance.randrange(len(name))
        client.places("Search, whole with a typo", q=f"{name[:at]}x{name[at + 1 :]}", **near)
    tiles = sorted({tile_at(zoom, place["lat"], place["lon"]) for place in sample for zoom in TILE_ZOOMS})
    for kind in ["Tile, drawn", "Tile, from memory"]:
        sizes_kb = [len(client.get(f"/v1/cities/bench/tiles/{tile}", kind, "gzip")) / 1000 for tile in tiles]

    print("| Request | Count | Median | p99 |\n|---|---|---|---|")
    for kind, times_ms in client.times_ms.items():
        print(f"| {kind} | {len(times_ms):,} | {median(times_ms):.1f} ms | {quantiles(times_ms, n=100, method='inclusive')[-1]:.1f} ms |")
    print(f"\nGzipped, the median tile has {median(sizes_kb):.0f} KB and the largest {max(sizes_kb):.0f} KB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pothik", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("map", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("--names", type=int, default=500, help="to type; at least 2")
    args = parser.parse_args()
    if args.names < 2:
        parser.error("--names must be at least 2")

    with tempfile.TemporaryDirectory() as folder:

        def run(*arguments: str) -> str:
            return subprocess.run([args.pothik, *arguments], cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()

        run("init", "--map", args.map, "--city=bench", "--currency=USD", "--timezone=UTC")
        token = run("token", "--role=service", "--id=bench")
        with subprocess.Popen([args.pothik, "serve", "--listen=127.0.0.1:0", "--json"], cwd=folder, stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                measure(Client(json.loads(server.stdout.readline())["url"], token), args.names)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
