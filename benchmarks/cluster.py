"""Runs `pothik load` against a dispatcher, a standby and a gateway, and reports delay, memory and unit costs.

Clients talk only to the standby and the gateway, so every fix reaches the dispatcher through Kafka.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

WARM_UP_S = 8
# What the sizing is for: a million drivers.
FIXES_PER_S, RIDES_PER_S = 250_000, 333
ROLES = {"dispatcher": [], "standby": [], "gateway": ["--gateway"]}
SERVERS = ["postgres", "kafka", "redis"]
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))

Figures = dict[str, float]
Run = dict[str, Any]


@dataclass
class Node:
    pid: int
    url: str
    token: str

    def metrics(self) -> Figures:
        request = urllib.request.Request(f"{self.url}/metrics", headers={"Authorization": f"Bearer {self.token}"})
        with HTTP.open(request, timeout=60) as answer:
            rows = [line.rsplit(" ", 1) for line in answer.read().decode().splitlines() if line[0] != "#"]
        return {name.replace('{city="bench"}', ""): float(value) for name, value in rows}

    def peak_mb(self) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 // 10**6


def cpu_s(pid: int) -> float:
    """With its children, living or ended: PostgreSQL has a process for each connection."""
    children = subprocess.run(["pgrep", "--parent", str(pid)], capture_output=True, check=False).stdout.split()
    ticks = 0
    for process in [pid, *map(int, children)]:
        with suppress(FileNotFoundError):
            ticks += sum(map(int, Path(f"/proc/{process}/stat").read_text().rsplit(")", 1)[1].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def size_bytes(folder: Path, pattern: str) -> int:
    return sum(file.stat().st_size for file in folder.glob(pattern))


def wait_until(what: str, has_happened: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 180
    while not has_happened():
        if time.monotonic() > deadline:
            sys.exit(f"gave up waiting for {what}")
        time.sleep(0.25)


def upper_bound(change: Figures, histogram: str, share: float) -> float:
    """The end of the bucket that holds that share of the observations."""
    buckets = {name: count for name, count in change.items() if name.startswith(f"{histogram}_bucket")}
    enough = (name for name, count in buckets.items() if count >= share * change[f"{histogram}_count"])
    return min(float(name.split('le="')[1].split('"')[0]) for name in enough)


def measure(nodes: dict[str, Node], load_command: list[str], seconds: int) -> Run:
    services, dispatcher = Path(os.environ["POTHIK_SERVICES"]), nodes["dispatcher"]
    pids = {role: node.pid for role, node in nodes.items()}
    pids |= {name: int((services / name / "pid").read_text()) for name in SERVERS}

    def sample() -> Figures:
        kafka_bytes = size_bytes(services, "kafka/data/*.positions-*/*.log")
        times = {name: cpu_s(pid) for name, pid in pids.items()}
        return dispatcher.metrics() | times | {"s": time.monotonic(), "kafka_bytes": kafka_bytes}

    fixes, tables = "pothik_fix_age_seconds_count", "postgres/data/base/*/*"
    fixes_before, stored_before = dispatcher.metrics()[fixes], size_bytes(services, tables)
    with subprocess.Popen(load_command, stdout=subprocess.PIPE) as load:
        pids["load"] = load.pid
        wait_until("fixes", lambda: dispatcher.metrics()[fixes] > fixes_before)
        time.sleep(WARM_UP_S)
        first = sample()
        time.sleep(seconds - 1)
        change = {name: value - first[name] for name, value in sample().items()}
        report = json.loads(load.communicate()[0])
    stored_bytes, rides = size_bytes(services, tables) - stored_before, report["rides_completed"]
    windows = "pothik_dispatch_window_seconds"
    counters = [pair for node in nodes.values() for pair in node.metrics().items()]
    return report | {
        "indexed_fixes_per_s": round(change[fixes] / change["s"]),
        "fix_age_mean_s": round(change["pothik_fix_age_seconds_sum"] / change[fixes], 3),
        "fix_age_p99_under_s": upper_bound(change, "pothik_fix_age_seconds", 0.99),
        "dropped_fixes": sum(count for name, count in counters if "dropped_fixes" in name),
        "window_mean_s": round(change[f"{windows}_sum"] / max(change[f"{windows}_count"], 1), 3),
        "cores": {name: round(change[name] / change["s"], 3) for name in pids},
        "peak_mb": {role: node.peak_mb() for role, node in nodes.items()},
        "kafka_bytes_per_fix": round(change["kafka_bytes"] / change[fixes], 1),
        "postgres_bytes_per_ride": round(stored_bytes / rides) if rides else None,
    }


def print_sizing(idle: Run, busy: Run) -> None:
    """A run with no bookings prices a fix. What the second run adds to it prices a ride."""
    print(f"\n| Process | CPU for a fix | For a ride | Cores at {FIXES_PER_S:,} fixes/s and {RIDES_PER_S} rides/s |")
    print("|---|---|---|---|")
    for name in [*ROLES, *SERVERS]:
        fix_s = idle["cores"][name] / idle["fixes_per_s"]
        ride_s = (busy["cores"][name] - idle["cores"][name]) / busy["bookings_per_s"]
        cores = fix_s * FIXES_PER_S + ride_s * RIDES_PER_S
        print(f"| {name} | {fix_s * 1e6:.1f} µs | {ride_s * 1e3:.1f} ms | {cores:.1f} |")
    stream_mb_per_s = busy["kafka_bytes_per_fix"] * FIXES_PER_S / 1e6
    rides_gb_a_day = busy["postgres_bytes_per_ride"] * RIDES_PER_S * 86_400 / 1e9
    print(f"\nKafka takes {stream_mb_per_s:.0f} MB/s of positions: {stream_mb_per_s * 3.6:.0f} GB an hour for each replica.")
    print(f"PostgreSQL grows by {rides_gb_a_day:.0f} GB a day at that rate of rides.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pothik", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("map", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("--drivers", default="100000")
    parser.add_argument("--bookings-per-s", nargs="+", default=["0", "35"], help="a run for each; 0 first gives a sizing")
    parser.add_argument("--seconds", type=int, default=40, help="measured in each run")
    parser.add_argument("--ride-s", default="20", help="the longest ride")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        os.chdir(folder)

        def pothik(*arguments: str) -> str:
            return subprocess.check_output([args.pothik, *arguments], text=True).strip()

        def serve(role: str) -> Node:
            command = [args.pothik, "serve", "--listen", "127.0.0.1:0", "--json", *ROLES[role]]
            process = running.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
            running.callback(process.kill)
            assert process.stdout
            return Node(process.pid, json.loads(process.stdout.readline())["url"], token)

        def load(targets: list[Node], bookings_per_s: str, seconds: int) -> list[str]:
            sizes = ["--drivers", args.drivers, "--bookings-per-s", bookings_per_s, "--seconds", str(seconds)]
            return ["load", "--json", "--ride-s", args.ride_s, *sizes, *(f"--url={node.url}" for node in targets)]

        pothik("init", "--map", args.map, "--city=bench", "--currency=USD", "--timezone=UTC", "--speed-kmh=20")
        token = pothik("token", "--role=service", "--id=bench")
        nodes = {"dispatcher": serve("dispatcher")}
        print(f"registering {args.drivers} drivers", file=sys.stderr)
        pothik(*load([nodes["dispatcher"]], "0", 0))
        wait_until("the export", lambda: nodes["dispatcher"].metrics()["pothik_events_unexported"] == 0)
        nodes |= {role: serve(role) for role in ["standby", "gateway"]}
        runs = []
        for rate in args.bookings_per_s:
            command = [args.pothik, *load([nodes["standby"], nodes["gateway"]], rate, WARM_UP_S + args.seconds)]
            runs.append(measure(nodes, command, args.seconds))
            print(json.dumps(runs[-1]), flush=True)
        if len(runs) > 1 and not runs[0]["bookings_per_s"] and runs[1]["rides_completed"]:
            print_sizing(runs[0], runs[1])
        print(pothik("verify"), file=sys.stderr)


if __name__ == "__main__":
    main()
