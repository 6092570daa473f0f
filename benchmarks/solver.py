"""Pothik's assignment solver beside SciPy's sparse one. Run it with scripts/bench-solver."""

import json
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

REQUESTS = 5000
CANDIDATES = 20
FLEETS = [7500, 5000, 3500]
SEEDS = range(3)
REPEATS = 5
SIDE_M = 20_000
SPEED_MPS = 6
UNSERVED_S = 1200


@dataclass
class Problem:
    """A row for each request: its nearest drivers, and their ETAs."""

    driver_count: int
    drivers: NDArray[np.int64]
    costs: NDArray[np.int64]
    unserved_cost: int

    def cost_of(self, chosen: list[int | None]) -> int:
        """Fails unless each request has one of its own candidates, and no driver two requests."""
        served = [(row, driver) for row, driver in enumerate(chosen) if driver is not None]
        assert len(chosen) == REQUESTS and len({driver for _, driver in served}) == len(served)
        rides = sum(self.costs[row, self.drivers[row] == driver].item() for row, driver in served)
        return rides + (REQUESTS - len(served)) * self.unserved_cost


def generate(driver_count: int, units_per_s: int, seed: int) -> Problem:
    random = np.random.default_rng(seed)
    riders, cars = (random.uniform(0, SIDE_M, (count, 2)) for count in (REQUESTS, driver_count))
    distances_m, drivers = KDTree(cars).query(riders, k=CANDIDATES, p=1)
    # SciPy takes a cost of 0 for no edge.
    costs = (distances_m / SPEED_MPS * units_per_s).astype(np.int64) + 1
    return Problem(driver_count, drivers, costs, UNSERVED_S * units_per_s)


def solve_with_scipy(problem: Problem) -> tuple[int, float]:
    """Each request also gets a column of its own, for going unserved. Only the solving is timed."""
    columns = np.column_stack([problem.drivers, problem.driver_count + np.arange(REQUESTS)])
    costs = np.column_stack([problem.costs, np.full(REQUESTS, problem.unserved_cost)])
    starts = np.arange(REQUESTS + 1) * (CANDIDATES + 1)
    matrix = csr_array((costs.ravel().astype(float), columns.ravel(), starts))
    matrix.sort_indices()
    times_s = []
    for _ in range(REPEATS):
        start_s = time.thread_time()
        _, chosen = min_weight_full_bipartite_matching(matrix)
        times_s.append(time.thread_time() - start_s)
    drivers = [int(column) if column < problem.driver_count else None for column in chosen]
    return problem.cost_of(drivers), min(times_s)


def solve_with_pothik(problem: Problem, program: str) -> tuple[int, float]:
    """Building the problem is timed too."""
    requests = np.dstack([problem.drivers, problem.costs]).tolist()
    text = json.dumps({"unserved_cost": problem.unserved_cost, "repeats": REPEATS, "requests": requests})
    answer = json.loads(subprocess.run([program], input=text, text=True, stdout=subprocess.PIPE, check=True).stdout)
    return problem.cost_of(answer["drivers"]), min(answer["times_s"])


def main(program: str) -> None:
    print(f"{REQUESTS} requests x {CANDIDATES} candidates; mean CPU time over {len(SEEDS)} seeds\n")
    print(f"| Drivers | ETAs in | SciPy {scipy.__version__} | Pothik | Ratio |\n|---|---|---|---|---|")
    for unit, units_per_s in [("ms", 1000), ("s", 1)]:
        for driver_count in FLEETS:
            times_s = []
            for seed in SEEDS:
                problem = generate(driver_count, units_per_s, seed)
                (peer_cost, peer_s), (cost, own_s) = solve_with_scipy(problem), solve_with_pothik(problem, program)
                if cost != peer_cost:
                    sys.exit(f"{driver_count} drivers, seed {seed}: Pothik's total is {cost}, SciPy's {peer_cost}")
                times_s.append((peer_s, own_s))
            peer_ms, own_ms = (1000 * statistics.mean(side) for side in zip(*times_s))
            print(f"| {driver_count} | {unit} | {peer_ms:.1f} ms | {own_ms:.1f} ms | {peer_ms / own_ms:.1f}x |", flush=True)
    print("\nEvery optimum was the same.")


if __name__ == "__main__":
    main(sys.argv[1])
