"""routingpy and osrm-py against `pothik serve`, given nothing but a base URL. Run scripts/test-osrm-clients."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import osrm
import routingpy

POTHIK = Path(os.environ["POTHIK"]).resolve()
# On the equator, 0.001 degrees are 111.2 m. The streets make an L, and the second is one-way.
MAP = """<osm>
<node id="1" lon="10.000" lat="0"/><node id="2" lon="10.005" lat="0"/>
<node id="3" lon="10.010" lat="0"/><node id="4" lon="10.010" lat="0.005"/>
<way id="1"><nd ref="1"/><nd ref="2"/><nd ref="3"/><tag k="highway" v="residential"/><tag k="name" v="লেক রোড"/></way>
<way id="2"><nd ref="3"/><nd ref="4"/><tag k="highway" v="residential"/><tag k="oneway" v="yes"/></way>
</osm>"""
START, CORNER, END = [10.001, 0.0], [10.01, 0.0], [10.01, 0.004]
LENGTH_M = 13 * 111.2
DURATION_S = LENGTH_M / (25 / 3.6)


class StockClients(unittest.TestCase):
    base_url: str

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        Path(folder.name, "town.osm").write_text(MAP, encoding="utf-8")

        def run(arguments: str) -> str:
            return subprocess.check_output([POTHIK, *arguments.split()], cwd=folder.name, text=True).strip()

        run("init --map town.osm --city town --currency EUR --timezone UTC")
        key = run("token --role service --id maps --routing-only")
        serve = [POTHIK, "serve", "--listen", "127.0.0.1:0", "--json"]
        server = subprocess.Popen(serve, cwd=folder.name, stdout=subprocess.PIPE)
        cls.addClassCleanup(server.communicate)
        cls.addClassCleanup(server.kill)
        assert server.stdout
        cls.base_url = f"{json.loads(server.stdout.readline())['url']}/osrm/town/key/{key}"

    def test_routingpy_decodes_every_geometry(self) -> None:
        for geometries in (None, "polyline", "polyline6", "geojson"):
            route = routingpy.OSRM(self.base_url).directions(
                [START, END], radiuses=[50, 50], bearings=[[90, 20], [0, 20]], geometries=geometries, overview="full"
            )
            self.assertEqual([list(point) for point in route.geometry], [START, [10.005, 0.0], CORNER, END])
            self.assertAlmostEqual(route.distance, LENGTH_M, delta=1)
            self.assertAlmostEqual(route.duration, DURATION_S, delta=1)

    def test_routingpy_reads_a_matrix(self) -> None:
        matrix = routingpy.OSRM(self.base_url).matrix([START, CORNER, END], sources=[0, 2], destinations=[2, 0])
        self.assertAlmostEqual(matrix.durations[0][0], DURATION_S, delta=1)
        self.assertAlmostEqual(matrix.distances[0][0], LENGTH_M, delta=1)
        self.assertEqual(matrix.durations[1], [0, None])

    def test_osrm_py_routes_and_finds_the_nearest_road(self) -> None:
        client = osrm.Client(host=self.base_url, timeout=60)
        route = client.route(coordinates=[START, END], annotations=True)["routes"][0]
        self.assertEqual(route["geometry"]["coordinates"], [START, CORNER, END])
        self.assertEqual(route["legs"][0]["annotation"]["nodes"], [1, 2, 3, 4])
        nearest = client.nearest(coordinates=[[10.002, 0.0001]], number=2)["waypoints"][0]
        self.assertEqual((nearest["name"], nearest["location"]), ("লেক রোড", [10.002, 0.0]))

    def test_osrm_py_matches_a_trace(self) -> None:
        answer = osrm.Client(host=self.base_url, timeout=60).match(
            coordinates=[[10.001, 0.00005], [10.004, -0.00008], [10.008, 0.0001], [10.01005, 0.001], END],
            timestamps=[1_700_000_000 + 45 * step for step in range(5)],
            radiuses=[10] * 5,
        )
        self.assertAlmostEqual(answer["matchings"][0]["distance"], LENGTH_M, delta=15)
        self.assertEqual([point["waypoint_index"] for point in answer["tracepoints"]], [0, 1, 2, 3, 4])

    def test_both_report_a_refusal(self) -> None:
        with self.assertRaisesRegex(routingpy.exceptions.RouterApiError, "NoRoute"):
            routingpy.OSRM(self.base_url).directions([END, START])
        with self.assertRaisesRegex(osrm.OSRMClientException, "does not support steps"):
            osrm.Client(host=self.base_url, timeout=60).route(coordinates=[START, END], steps=True)


if __name__ == "__main__":
    unittest.main()
