import {
  accepted,
  expect,
  expectAccessible,
  gpsAt,
  PHONE,
  press,
  signedInBySms,
  test,
  withGps,
} from "./support/fixtures";
import { corner, HOSPITAL } from "./support/grid";

const HOSTILE_NAME = "<img src=x onerror=alert(1)>";

async function chooseDestination(rider) {
  await rider.getByRole("combobox", { name: "Pickup" }).fill("mercy hospitl");
  await rider.getByRole("option", { name: /Mercy Hospital/ }).click();
  await rider.getByRole("combobox", { name: "Destination" }).fill("north sta");
  await rider.getByRole("option", { name: /North Station/ }).click();
}

test("a rider books, the driver finishes through a dead spot, and the console shows it all", async ({ firm, open }) => {
  await firm.register("karim", "Karim");
  const desk = await accepted(open(firm.url + firm.firstAdminLink));
  const driver = await accepted(open(firm.url + (await firm.linkFor("driver", "karim")), withGps(corner(1, 1.4))));
  await expect(driver.getByText("A hidden page gets no GPS")).toBeVisible();
  await expectAccessible(driver);
  await press(driver, "Go online");
  await expect(desk.getByRole("list", { name: "In the whole city" })).toContainText("1 Free");

  const rider = await signedInBySms(open(`${firm.url}/ride`, PHONE), firm);
  await chooseDestination(rider);
  await expect(rider.getByRole("radio")).toHaveCount(3);
  await rider.getByText("Name, note and needs").click();
  await rider.getByLabel("Your name").fill(HOSTILE_NAME);
  await rider.getByLabel("Ask for a start code").check();
  await expectAccessible(rider);
  await press(rider, /^Book: Car/);

  await expect(driver.getByRole("timer")).toHaveText(/^\d+$/);
  await expectAccessible(driver);
  await press(driver, "Accept");
  await expect(rider.getByRole("heading", { name: "The driver is on the way" })).toBeVisible();
  await expect(rider.getByText("DHA KARIM")).toBeVisible();
  await expect(rider.locator(".gliding-car")).toBeAttached();
  await expect(driver.getByRole("link", { name: "Navigate" })).toHaveAttribute("href", /23\.802\d+,90\.403/);
  const id = rider.url().split("/").at(-1);

  await press(rider, "Messages");
  await rider.getByLabel("Message", { exact: true }).fill("By the red door");
  await rider.keyboard.press("Enter");
  await expect(driver.getByText("By the red door")).toBeVisible();
  await press(rider, "Close");
  await press(rider, "Share trip");
  const friend = await open(
    firm.url + new URL(await rider.getByLabel("Link", { exact: true }).inputValue()).pathname,
    PHONE,
  );
  await expect(friend.getByText("DHA KARIM")).toBeVisible();
  await expectAccessible(friend);
  await press(rider, "Close");

  await press(desk, /Running/);
  await desk.getByRole("link", { name: HOSTILE_NAME }).click();
  const panel = desk.getByRole("region", { name: "Ride", exact: true });
  for (const page of [panel, driver]) await expect(page.getByText(HOSTILE_NAME)).toBeVisible();
  for (const page of [desk, driver]) await expect(page.locator("img[src=x]")).toHaveCount(0);

  await press(driver, "I have arrived");
  await expect(rider.getByRole("heading", { name: "The driver has arrived" })).toBeVisible();
  await expectAccessible(rider);
  const code = await rider.locator(".code").innerText();
  await driver.getByLabel("start code").fill(code === "0000" ? "1111" : "0000");
  await press(driver, "Start trip");
  await expect(driver.getByText("That start code is wrong.")).toBeVisible();
  await driver.getByLabel("start code").fill(code);
  await driver.waitForTimeout(800);
  await press(driver, "Start trip");
  await expect(panel.getByRole("status").first()).toHaveText("On trip");
  await expectAccessible(driver);

  await driver.waitForFunction(async () => navigator.serviceWorker.controller && (await caches.match("/drive/alerts")));
  await driver.context().setOffline(true);
  const darkFromMs = Date.now();
  for (const avenue of [1.7, 2, 2.3, 2.6]) {
    await driver.context().setGeolocation(gpsAt(corner(1, avenue)));
    await driver.waitForTimeout(4000);
  }
  await expect(driver.getByText("Saved on this phone")).toBeVisible();
  await expect(rider.getByText(/Last seen \d+ secs? ago/)).toBeVisible();
  await driver.reload();
  await press(driver, "Finish trip");
  const finishedAtMs = Date.now();
  await expect(driver.getByText("The final fare will show when the connection is back")).toBeVisible();
  await driver.waitForTimeout(5000);
  expect((await firm.admin("GET", `/v1/rides/${id}`)).status).toBe("ON_TRIP");

  const sent = [];
  driver.on("request", (request) => request.method() === "POST" && sent.push(request));
  await driver.context().setOffline(false);
  await expect(panel.getByRole("status").first()).toHaveText("Paid");
  const beforeEnd = sent.slice(
    0,
    sent.findIndex((request) => request.url().endsWith("/complete")),
  );
  const times = beforeEnd
    .filter((request) => request.url().endsWith("/locations"))
    .at(-1)
    .postDataJSON()
    .pts.map(({ ts }) => ts * 1000);
  expect(times).toEqual(times.toSorted());
  expect(times.filter((atMs) => atMs > darkFromMs).length).toBeGreaterThanOrEqual(3);
  const ride = await firm.admin("GET", `/v1/rides/${id}`);
  expect(Math.abs(Date.parse(ride.ended_at) - finishedAtMs)).toBeLessThan(4000);
  expect((await firm.admin("GET", `/v1/rides/${id}/route`)).fixes).toBeGreaterThanOrEqual(3);

  const fare = `৳${(ride.fare.total / 100).toFixed(2)}`;
  await expect(driver.locator(".takings")).toHaveText(fare);
  await expect(friend.getByText("This trip has ended")).toBeVisible();
  await rider.getByLabel("4 out of 5").check();
  await press(rider, "Send rating");
  await expect(panel.getByText("★ 4")).toBeVisible();
  await press(rider, "Receipt");
  await expect(rider.getByRole("dialog")).toContainText(`Total${fare}`);
  await expectAccessible(rider);
  await expect(panel.locator(".timeline")).toContainText(
    /Booked.*Offered.*Message.*Arrived.*Wrong start code.*Trip started.*Trip finished/,
  );
  await press(panel, "Why this driver");
  await expect(panel.getByRole("row", { name: /Karim.*Accepted/ })).toBeVisible();
  await expectAccessible(desk);

  await press(panel, "Refund");
  await desk.getByLabel("Amount").fill("10,5");
  await desk.keyboard.press("Enter");
  await expect.poll(async () => (await firm.admin("GET", `/v1/rides/${id}`)).refunded).toBe(1050);
  await desk.getByRole("link", { name: "Today" }).click();
  await expect(desk.locator(".figures")).toContainText(new RegExp(`Picked up1Match rate100%.*Fares${fare}`));
  await expectAccessible(desk);
  await driver.getByRole("link", { name: "Earnings" }).click();
  await expect(driver.locator(".figures")).toContainText(`Earned today${fare}`);
  await expectAccessible(driver);
  firm.verify();
});

test("a booking whose answer is lost is made once, and a driver claims it", async ({ firm, open }) => {
  const rider = await signedInBySms(
    open(`${firm.url}/ride`, { ...PHONE, serviceWorkers: "block", timezoneId: "America/Lima" }),
    firm,
  );
  await chooseDestination(rider);
  await rider.getByLabel("When").selectOption("Later");
  const date = new Date(Date.now() + 2 * 86_400_000).toISOString().slice(0, 10);
  await rider.getByLabel("Pickup time").fill(`${date}T08:30`);
  await rider.route("**/v1/rides", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await press(rider, /^Book: Car/);
  await expect(rider.getByRole("alert")).toContainText("No connection");
  await press(rider, /^Book: Car/);
  await expect(rider.getByRole("heading", { name: "Your ride is booked" })).toBeVisible();
  await expect(rider.getByText("8:30 AM")).toBeVisible();
  const { rides } = await firm.admin("GET", "/v1/cities/alpha/history");
  expect(rides.map(({ pickup_at }) => Date.parse(pickup_at))).toEqual([Date.parse(`${date}T08:30+06:00`)]);

  await press(rider, "Change trip");
  await rider.getByRole("combobox", { name: "Destination" }).fill("elm st & jade ave");
  await rider.keyboard.press("Enter");
  await expect(rider.getByText("New price")).toBeVisible();
  await press(rider, "Save");
  await expect(rider.locator(".itinerary")).toContainText(/Elm Street.*Jade Avenue/);

  await firm.register("karim", "Karim");
  const driver = await accepted(open(firm.url + (await firm.linkFor("driver", "karim")), withGps(HOSPITAL)));
  await driver.getByRole("link", { name: "Bookings" }).click();
  await press(driver, "Claim");
  await expect(driver.getByRole("button", { name: "Give up ride" })).toBeVisible();
  await expectAccessible(driver);
  await expect(rider.getByText("DHA KARIM")).toBeVisible();
  await press(rider, "Cancel ride");
  await press(rider.getByRole("dialog"), "Cancel ride");
  await expect(rider.getByRole("heading", { name: "The ride was cancelled" })).toBeVisible();
  await expect(driver.getByRole("button", { name: "Give up ride" })).toBeHidden();
});

test("a driver takes a street hail and a no-show, and is put out when the sign-in is revoked", async ({
  firm,
  open,
}) => {
  await firm.admin("PUT", "/v1/cities/alpha/tariffs/car", {
    pricing: "taximeter",
    base: 50,
    per_km: 20,
    per_minute: 2,
    minimum: 80,
    no_show_fee: 40,
    no_show_after_s: 2,
  });
  await firm.register("karim", "Karim");
  const driver = await accepted(open(firm.url + (await firm.linkFor("driver", "karim")), withGps(HOSPITAL)));
  await press(driver, "Go online");
  await expect(driver.locator(".gliding-car")).toBeAttached();
  await press(driver, "Street hail");
  await press(driver, "Start trip");
  await driver.getByLabel("The taximeter shows").fill("১২০");
  await press(driver, "Finish trip");
  await expect(driver.locator(".takings")).toHaveText("৳120.00");
  await press(driver, "Done");

  const id = await firm.book(firm.as("rider", "ana"));
  await press(driver, "Accept");
  await press(driver, "I have arrived");
  await press(driver, "Report a no-show");
  await press(driver.getByRole("dialog"), "Report a no-show");
  await expect(driver.getByRole("heading", { name: "Waiting for a ride" })).toBeVisible();
  expect(await firm.admin("GET", `/v1/rides/${id}`)).toMatchObject({ cancelled_by: "no_show", owed: 4000 });

  const second = await driver.context().newPage();
  await second.goto("/drive");
  await expect(second.getByText("open in another tab")).toBeVisible();
  await second.close();

  const { sign_ins } = await firm.admin("GET", "/v1/sign-ins?role=driver");
  await firm.admin("DELETE", `/v1/sign-ins/${sign_ins[0].sign_in_id}`);
  await expect(driver.getByText("Ask the office for your invitation")).toBeVisible();
  await expectAccessible(driver);
});
