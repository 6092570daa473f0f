"""Runs OSRM and Pothik on loopback, and measures what they use. Linux only."""

import ctypes
import gzip
import hashlib
import http.client
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
OSRM = ROOT / ".cache/osrm/osrm"
RELEASE = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
POTHIK = RELEASE / "pothik"
PATIENCE_S = 300


@dataclass
class Cost:
    cpu_s: float
    wall_s: float
    peak_mb: float

    def then(self, other: "Cost") -> "Cost":
        return Cost(self.cpu_s + other.cpu_s, self.wall_s + other.wall_s, max(self.peak_mb, other.peak_mb))


def run(folder: Path, *command: str | Path) -> Cost:
    with tempfile.TemporaryFile() as log:
        start = time.monotonic()
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            raise SystemExit(f"{command[0]} failed:\n{log.read().decode()[-2000:]}")
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss / 1024)


def cpu_s(pid: int) -> float:
    """Of all the threads of a running process, in the kernel too."""
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


def peak_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


@contextmanager
def running(folder: Path, *command: str | Path) -> Iterator[subprocess.Popen[str]]:
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


class Server:
    """One kept-alive connection to a server of OSRM's API."""

    def __init__(self, pid: int, port: int, prefix: str = "", token: str | None = None) -> None:
        self.pid, self.prefix = pid, prefix
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S)

    def get(self, path: str) -> bytes:
        try:
            self.connection.request("GET", path, headers=self.headers)
            return self.connection.getresponse().read()
        except ConnectionError:
            # Servers drop a connection that has been idle, or much used.
            self.connection.close()
            self.connection.request("GET", path, headers=self.headers)
            return self.connection.getresponse().read()

    def ask(self, request: str) -> dict[str, Any]:
        return json.loads(self.get(self.prefix + request))

    def cpu_s_for(self, requests: list[str]) -> float:
        """An error would be cheap, so nearly every request must succeed."""
        before = cpu_s(self.pid)
        succeeded = sum(b'"code":"Ok"' in self.get(self.prefix + request) for request in requests)
        spent = cpu_s(self.pid) - before
        if succeeded < 0.95 * len(requests):
            raise SystemExit(f"only {succeeded} of {len(requests)} succeeded, such as {requests[0][:80]}")
        return spent


def osrm_tool(folder: Path, name: str, *arguments: str | Path) -> Cost:
    return run(folder, OSRM / "bin" / f"osrm-{name}", *arguments)


def _osrm_cache(map_file: Path) -> Path:
    return OSRM.parent / "maps" / hashlib.sha256(map_file.read_bytes()).hexdigest()


def osrm_import(folder: Path, map_file: Path) -> Cost:
    copy = folder / ("map.osm.pbf" if map_file.suffix == ".pbf" else "map.osm")
    copy.write_bytes(gzip.decompress(map_file.read_bytes()) if map_file.suffix == ".gz" else map_file.read_bytes())
    extract = osrm_tool(folder, "extract", "--profile", OSRM / "share/profiles/car.lua", copy)
    cost = extract.then(osrm_tool(folder, "contract", "map.osrm"))
    shutil.copytree(folder, _osrm_cache(map_file), dirs_exist_ok=True)
    return cost


@contextmanager
def osrm_server(map_file: Path) -> Iterator[Server]:
    """Imports the map unless an earlier run has."""
    folder = _osrm_cache(map_file)
    if not folder.exists():
        with tempfile.TemporaryDirectory() as scratch:
            osrm_import(Path(scratch), map_file)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # A line of log for each request would count against OSRM.
    options = f"-i 127.0.0.1 -p {port} -a CH -l WARNING --max-table-size 2000 --max-matching-size 5000"
    with running(folder, "env", "DISABLE_ACCESS_LOGGING=1", OSRM / "bin/osrm-routed", *options.split(), "map.osrm") as process:
        for _ in range(PATIENCE_S * 10):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            if process.poll() is not None:
                raise SystemExit("osrm-routed did not start")
            time.sleep(0.1)
        yield Server(process.pid, port)


def pothik_import(folder: Path, map_file: Path, *options: str) -> Cost:
    """For `car`, `bike` and `cng`, where OSRM imports for cars alone."""
    city = "--city bench --currency EUR --timezone UTC".split()
    return run(folder, POTHIK, "init", "--map", map_file, *city, *options)


@contextmanager
def pothik_server(folder: Path) -> Iterator[tuple[Server, Cost]]:
    """Also gives what its start cost."""
    token = subprocess.check_output([POTHIK, "token", "--role", "service", "--id", "bench"], cwd=folder, text=True)
    start = time.monotonic()
    with running(folder, POTHIK, "serve", "--listen", "127.0.0.1:0", "--json") as process:
        assert process.stdout
        port = int(json.loads(process.stdout.readline())["url"].rpartition(":")[2])
        cost = Cost(cpu_s(process.pid), time.monotonic() - start, peak_mb(process.pid))
        yield Server(process.pid, port, "/osrm/bench", token.strip()), cost


def pothik_reweighting(folder: Path, map_file: Path) -> Cost:
    """New travel times on every road, for all three vehicle classes. The mean of five rounds."""
    with running(folder, RELEASE / "examples/reweight", map_file) as process:
        assert process.stdin and process.stdout
        process.stdout.readline()
        cpu_before, start = cpu_s(process.pid), time.monotonic()
        for _ in range(5):
            print(file=process.stdin, flush=True)
            if not process.stdout.readline():
                raise SystemExit("re-weighting failed")
        return Cost((cpu_s(process.pid) - cpu_before) / 5, (time.monotonic() - start) / 5, peak_mb(process.pid))
