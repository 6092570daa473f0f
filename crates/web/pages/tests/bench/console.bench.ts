// How quickly the console answers the keyboard while a small fleet and a large one move on its map.
import { accepted, DESK, expect, test } from "../support/fixtures";
import { driveFleet } from "../support/fleet";

const KEY_PRESSES = 200;
const KEY_EVERY_MS = 130;
const ZOOMS_TO_STREETS = 4;
const SETTLE_MS = 4000;

/** From each key going down until the frame after the page has handled it. */
function timeKeys() {
  window.delaysMs = [];
  addEventListener("keydown", ({ key, timeStamp }) => {
    if (key === "a") requestAnimationFrame(() => setTimeout(() => window.delaysMs.push(performance.now() - timeStamp)));
  });
}

async function typeANote(desk): Promise<string> {
  await desk.waitForTimeout(SETTLE_MS);
  await desk.getByLabel("Note").clear();
  await desk.evaluate(() => window.delaysMs.splice(0));
  await desk.keyboard.type("a".repeat(KEY_PRESSES), { delay: KEY_EVERY_MS });
  await desk.waitForFunction((count) => window.delaysMs.length === count, KEY_PRESSES);
  const delaysMs = (await desk.evaluate(() => window.delaysMs)).toSorted((a, b) => a - b);
  return `${[0.5, 0.99].map((share) => Math.round(delaysMs[Math.ceil(share * KEY_PRESSES) - 1])).join(" / ")} ms`;
}

for (const size of [100, 10_000]) {
  test(`${size} cars`, async ({ firm, open }) => {
    const stop = await driveFleet(firm, size);
    const desk = await accepted(open(firm.url + firm.firstAdminLink, { ...DESK, reducedMotion: "no-preference" }));
    await expect(desk.getByRole("list", { name: "In the whole city" })).toContainText(
      `${size.toLocaleString("en")} Free`,
    );
    await desk.keyboard.press("n");
    await desk.evaluate(timeKeys);
    const wholeCity = await typeANote(desk);
    for (let zooms = 0; zooms < ZOOMS_TO_STREETS; zooms++) {
      await desk.getByRole("button", { name: "Zoom in" }).click();
      await desk.waitForTimeout(1000);
    }
    const streets = await typeANote(desk);
    const { pathname, search } = new URL((await desk.waitForRequest("**/live?bbox=*")).url());
    const { cars } = await firm.admin("GET", pathname + search);
    console.log(
      `${size} cars, key to frame, p50 / p99: whole city ${wholeCity}; a street with ${cars.length} in view ${streets}`,
    );
    await stop();
  });
}
