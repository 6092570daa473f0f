import { accepted, expect, PHONE, signedInBySms, test } from "./support/fixtures";
import { driveFleet } from "./support/fleet";

const FLEET_SIZE = 10_000;

test("the rider's page loads under 600 KB, tiles aside, in the heaviest language", async ({ firm, open }) => {
  const rider = await signedInBySms(open(`${firm.url}/ride`, { ...PHONE, serviceWorkers: "block" }), firm);
  await rider.evaluate(() => localStorage.setItem("pothik.language", '"bn"'));
  const urls = new Set<string>();
  rider.context().on("request", (request) => urls.add(request.url()));
  await Promise.all([
    rider.context().waitForEvent("request", (request) => request.url().includes("/tiles/")),
    rider.reload(),
  ]);
  const counted = [...urls].filter((url) => url.startsWith("http") && !url.includes("/tiles/"));
  expect(counted.join()).toMatch(/(?=.*maplibre-gl-worker)(?=.*\/bn-)(?=.*\/style)/);
  // Asked for again, since the browser's cache would hide most of it.
  const sizes = await Promise.all(
    counted.map(async (url) => {
      const response = await fetch(url);
      return Number(response.headers.get("content-length") ?? (await response.bytes()).length);
    }),
  );
  const totalBytes = sizes.reduce((sum, size) => sum + size);
  console.log(`The rider's page: ${Math.round(totalBytes / 1000)} KB`);
  expect(totalBytes).toBeLessThan(600_000);
});

test("of 10,000 cars the console is sent clusters, and then only the cars in view", async ({ firm, open }) => {
  const stop = await driveFleet(firm, FLEET_SIZE);
  const desk = await accepted(open(firm.url + firm.firstAdminLink));
  await expect(desk.getByRole("list", { name: "In the whole city" })).toContainText("10,000 Free");
  const next = async () => {
    // Asked for again, since Chromium keeps no body that a page has read as a blob.
    const { pathname, search, searchParams } = new URL((await desk.waitForRequest("**/live?bbox=*")).url());
    const live = await firm.admin("GET", pathname + search);
    return { live, bytes: JSON.stringify(live).length, box: searchParams.get("bbox").split(",").map(Number) };
  };
  const wide = await next();
  expect(wide.live.cars).toEqual([]);
  expect(wide.live.clusters.reduce((sum, { count }) => sum + count, 0)).toBeGreaterThan(FLEET_SIZE * 0.9);
  expect(wide.bytes).toBeLessThan(50_000);

  let close = wide;
  for (let zooms = 0; zooms < 5 && close.live.cars.length === 0; zooms++) {
    await desk.getByRole("button", { name: "Zoom in" }).click();
    close = await next();
  }
  const [west, south, east, north] = close.box;
  expect(close.live.cars.length).toBeGreaterThan(0);
  expect(close.live.cars.length).toBeLessThanOrEqual(500);
  expect(close.live.cars.filter(({ lat, lon }) => lon < west || lon > east || lat < south || lat > north)).toEqual([]);
  await stop();
});
