"""Times history pages and booking on a store of many rides and on a small one, turn about, and weighs their exports.

Both stores are SQLite. `pothik load` plays some rides through the API, and those are copied back in time with all their rows but traces
and dispatch records, which no page reads.
"""

import argparse
import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import datetime, timezone
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from statistics import quantiles
from typing import Any
from uuid import uuid4

DRIVERS, PLAYED_RIDES, RIDES_PER_RIDER, RIDE_EVERY_MS = 200, 100, 50, 30_000
CITY, DATABASE = "/v1/cities/bench", "pothik-data/cities/bench/city.sqlite"
TIME_COLUMNS = {"booked_at", "search_ends_at", "promised_pickup_at", "arrived_at", "started_at", "ended_at", "wanted_at", "at"}
TIME_COLUMNS |= {"offered_at", "expires_at", "closed_at", "assigned_at", "current_at"}
# For each table, the column that names the ride, and what a copy has in place of the original's value.
COPIED = {
    "rides": ("id", {"rider_id": "rider", "quote_id": "'q' || substr(copy, 2)"}),
    "ride_stops": ("ride_id", {}),
    "offers": ("ride_id", {"id": "'o' || substr(copy, 2, 33) || printf('%02x', number)"}),
    "assignments": ("ride_id", {}),
    "events": (
        "ride_id",
        {
            "id": "NULL",
            "feed_cursor": "(SELECT MAX(feed_cursor) FROM events) + row_number() OVER ()",
            "offer_id": "(SELECT 'o' || substr(copy, 2, 33) || printf('%02x', number) FROM offers WHERE id = offer_id)",
            "driver_version": "NULL",
        },
    ),
    "ledger": ("source", {"id": "NULL", "holder": "iif(book = 'rider', rider, holder)"}),
}


def add_copies(database: Path, rides: int) -> None:
    """Played rides were paid in cash with no commission, so copies move no driver's balance."""
    with closing(sqlite3.connect(database)) as store:
        store.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -2000000")
        played = store.execute("SELECT id, booked_at FROM rides WHERE status = 'PAID'").fetchall()
        count, chance = rides - store.execute("SELECT COUNT(*) FROM rides").fetchone()[0], random.Random(1)

        def copy(number: int) -> tuple[str, str, int, str]:
            (original, booked_at), back_ms = chance.choice(played), (count - number + 10) * RIDE_EVERY_MS
            ride = f"r_bench_{played[0][1] - back_ms:012x}{chance.getrandbits(64):016x}"
            return ride, original, booked_at - played[0][1] + back_ms, f"rider-{chance.randrange(rides // RIDES_PER_RIDER)}"

        store.execute("CREATE TEMP TABLE copies (copy, original, back_ms, rider)")
        store.executemany("INSERT INTO copies VALUES (?, ?, ?, ?)", map(copy, range(count)))
        for table, (ride_column, changed) in COPIED.items():
            columns = [row[1] for row in store.execute(f"PRAGMA table_info({table})")]
            changes = {name: f"{name} - back_ms" for name in TIME_COLUMNS} | changed | {ride_column: "copy"}
            values = ", ".join(changes.get(name, name) for name in columns)
            store.execute(f"CREATE TEMP TABLE played AS SELECT * FROM {table} WHERE {ride_column} IN (SELECT original FROM copies)")
            store.execute(f"CREATE INDEX played_by_ride ON played ({ride_column})")
            store.execute(f"INSERT INTO {table} SELECT {values} FROM copies CROSS JOIN played ON {ride_column} = +original")
            store.execute("DROP TABLE played")
        store.commit()
        store.execute("PRAGMA journal_mode = WAL")


@dataclass
class Server:
    pothik: str
    folder: Path
    rides: int
    pid: int
    url: str

    def __post_init__(self) -> None:
        self.connection = HTTPConnection(self.url.removeprefix("http://"), timeout=60)
        self.staff = self.token("admin", "bench")

    def run(self, *arguments: str) -> str:
        return subprocess.check_output([self.pothik, *arguments], cwd=self.folder, text=True).strip()

    def token(self, role: str, subject: str) -> str:
        return self.run("token", f"--role={role}", f"--id={subject}")

    def send(self, token: str, path: str, body: object = None) -> HTTPResponse:
        method, text = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        key = {} if body is None else {"Idempotency-Key": uuid4().hex}
        self.connection.request(method, path, text, {"Authorization": f"Bearer {token}"} | key)
        answer = self.connection.getresponse()
        if answer.status >= 300:
            sys.exit(f"{path}: {answer.status} {answer.read().decode()}")
        return answer

    def timed(self, token: str, path: str, body: object = None) -> tuple[float, Any]:
        started = time.perf_counter()
        answer = self.send(token, path, body).read()
        return (time.perf_counter() - started) * 1000, json.loads(answer)

    def heap_mb(self) -> float:
        return int(Path(f"/proc/{self.pid}/status").read_text().split("RssAnon:")[1].split()[0]) * 1024 / 1e6


@contextmanager
def serving(pothik: str, folder: Path, rides: int) -> Iterator[Server]:
    with subprocess.Popen([pothik, "serve", "--listen=127.0.0.1:0", "--json"], cwd=folder, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            yield Server(pothik, folder, rides, process.pid, json.loads(process.stdout.readline())["url"])
        finally:
            process.terminate()


def requests(server: Server, stops: list[dict[str, float]]) -> dict[str, Callable[[], float]]:
    """Each makes one request about a random person or moment, and gives its milliseconds."""
    chance = random.Random(2)

    def rider() -> str:
        return f"rider-{chance.randrange(server.rides // RIDES_PER_RIDER)}"

    def until() -> str:
        back_s = chance.randrange(server.rides) * RIDE_EVERY_MS / 1000
        return datetime.fromtimestamp(time.time() - back_s, timezone.utc).strftime("from=2000-01-01T00:00:00Z&until=%FT%TZ")

    def page(token: str, path: str) -> float:
        return server.timed(token, path)[0]

    def book() -> float:
        token = server.token("rider", rider())
        quote = server.timed(token, "/v1/fare-quotes", {"pickup": stops[0], "dropoff": stops[1], "vehicle": "car"})[1]
        took_ms, ride = server.timed(token, "/v1/rides", {"quote_id": quote["quote_id"], "payment": "cash"})
        server.timed(token, f"/v1/rides/{ride['ride_id']}/cancel", {})
        return took_ms

    with closing(sqlite3.connect(server.folder / DATABASE)) as store:
        drivers = [server.token("driver", row[0]) for row in store.execute("SELECT DISTINCT driver_id FROM rides")]
    return {
        "A rider's page": lambda: page(server.token("rider", rider()), "/v1/rider/rides"),
        "A driver's page": lambda: page(chance.choice(drivers), f"/v1/driver/rides?{until()}"),
        "Staff's page, from any moment": lambda: page(server.staff, f"{CITY}/history?{until()}"),
        "Staff's page, by a filter that no ride fits": lambda: page(server.staff, f"{CITY}/history?channel=phone&{until()}"),
        "Booking": book,
    }


def export(server: Server, path: str) -> str:
    started, lines, peak_mb = time.monotonic(), 0, server.heap_mb()
    server.connection.close()
    answer = server.send(server.staff, f"{CITY}/{path}?format=csv")
    while chunk := answer.read(100_000):
        lines, peak_mb = lines + chunk.count(b"\n"), max(peak_mb, server.heap_mb())
    return f"{lines - 1:,} rows in {time.monotonic() - started:.0f} s, {peak_mb:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pothik", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("map", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("--rides", type=int, default=1_000_000, help="in the large store, which takes 4 KB of disk for each")
    parser.add_argument("--few-rides", type=int, default=10_000, help="in the small store")
    parser.add_argument("--requests", type=int, default=1000, help="of each kind, to each store")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as temporary, ExitStack() as running:
        played = Path(temporary, "played")
        played.mkdir()
        init = ["init", "--map", args.map, "--city=bench", "--currency=USD", "--timezone=UTC", "--speed-kmh=20"]
        subprocess.run([args.pothik, *init], cwd=played, check=True, stdout=subprocess.DEVNULL)
        with serving(args.pothik, played, PLAYED_RIDES) as server:
            sizes = [f"--drivers={DRIVERS}", "--bookings-per-s=10", f"--seconds={PLAYED_RIDES // 10}", "--ride-s=3"]
            server.run("load", f"--url={server.url}", *sizes)
        with closing(sqlite3.connect(played / DATABASE)) as store:
            stops = json.loads(store.execute("SELECT stops FROM quotes").fetchone()[0])
        servers = []
        for rides in [args.few_rides, args.rides]:
            print(f"storing {rides:,} rides", file=sys.stderr)
            folder = Path(shutil.copytree(played, Path(temporary, str(rides))))
            add_copies(folder / DATABASE, rides)
            os.sync()
            servers.append(running.enter_context(serving(args.pothik, folder, rides)))

        few, many = (requests(server, stops) for server in servers)
        servers[0].connection.close()
        print(f"| p50 / p99 | {args.few_rides:,} rides | {args.rides:,} rides | Ratio at p99 |\n|---|---|---|---|")
        for name in few:
            turns = [(few[name](), many[name]()) for _ in range(args.requests)]
            cuts = [quantiles(times_ms, n=100) for times_ms in zip(*turns)]
            cells = " | ".join(f"{cut[49]:.1f} / {cut[98]:.1f} ms" for cut in cuts)
            print(f"| {name} | {cells} | {cuts[1][98] / cuts[0][98]:.2f} |", flush=True)
        for path in ["history", "ledger"]:
            print(f"| CSV of the {path}, and the server's peak heap | {export(servers[0], path)} | {export(servers[1], path)} | |", flush=True)


if __name__ == "__main__":
    main()
