// What happens when two people act at once, an answer is lost, or a proxy answers in the server's place.
import { accepted, expect, PHONE, press, signedInBySms, test, withGps } from "./support/fixtures";
import { corner, HOSPITAL } from "./support/grid";

test("a settlement whose answer is lost is made once, and the same sum later is another", async ({ firm, open }) => {
  await firm.register("karim", "Karim");
  const desk = await accepted(open(firm.url + firm.firstAdminLink));
  await desk.clock.install();
  await desk.goto("/#/drivers/karim");
  const dialog = desk.getByRole("dialog").last();
  const balance = async () => (await firm.admin("GET", "/v1/drivers/karim")).balance;
  const settleUnheard = async () => {
    await desk.route("**/settlements", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await dialog.getByLabel("Amount").fill("500");
    await desk.keyboard.press("Enter");
    await expect(dialog.getByRole("alert")).toContainText("No connection");
  };
  await press(dialog, "Settle");
  await settleUnheard();
  await settleUnheard();
  expect(await balance()).toBe(50_000);
  await desk.clock.setSystemTime(Date.now() + 600_000);
  await desk.keyboard.press("Enter");
  await expect.poll(balance).toBe(100_000);
});

test("staff are stopped once if a ride moves on behind a dialog, and can finish it unstarted", async ({
  firm,
  open,
}) => {
  const driver = await firm.parkedDriver("karim", "Karim", HOSPITAL);
  const id = await firm.book(firm.as("rider", "ana"));
  const desk = await accepted(open(firm.url + firm.firstAdminLink));
  await desk.goto(`/#/rides/${id}`);
  const status = desk.locator(".panel .badge").first();
  await expect(desk.locator(".timeline")).toContainText("Offered Karim");
  await press(desk, "Cancel ride");
  await driver("POST", `/v1/offers/${(await driver("GET", "/v1/driver")).offer.offer_id}/accept`);
  await expect(status).toHaveText("Car on the way");
  await press(desk.getByRole("dialog"), "Cancel ride");
  await expect(desk.getByRole("alert")).toContainText("It was changed meanwhile");
  await press(desk.getByRole("dialog"), "Close");

  const other = await desk.context().newPage();
  await other.goto("/#/staff");
  await other.getByLabel("City", { exact: true }).selectOption("Beta");
  await other.close();

  await press(desk, "Finish trip");
  await press(desk.getByRole("dialog"), "Finish trip");
  await expect(status).toHaveText("Paid");
  await expect(desk.getByLabel("City", { exact: true })).toHaveValue("alpha");
});

test("a driver's steps outlast a proxy's 404, and the next ride shows beside the last fare", async ({ firm, open }) => {
  await firm.register("karim", "Karim");
  const link = await firm.linkFor("driver", "karim");
  const driver = await accepted(open(firm.url + link, { ...withGps(HOSPITAL), serviceWorkers: "block" }));
  await press(driver, "Go online");
  await expect(driver.locator(".gliding-car")).toBeAttached();
  await press(driver, "Street hail");
  await driver.getByLabel("Payment").selectOption("Wallet or terminal");
  await press(driver, "Start trip");
  await expect(driver.getByRole("button", { name: "Finish trip" })).toBeVisible();
  await driver.route("**/v1/**", (route) => route.fulfill({ status: 404, body: "404 page not found" }));
  await press(driver, "Finish trip");
  await expect(driver.getByText("Saved on this phone")).toBeVisible();
  await driver.unrouteAll();
  await expect(driver.getByRole("button", { name: "Record a payment" })).toBeVisible({ timeout: 60_000 });

  await firm.book(firm.as("rider", "ana"));
  await press(driver, "Accept");
  await expect(driver.getByRole("heading", { name: "Go to the pickup" })).toBeVisible();
  await expect(driver.locator(".takings")).toBeVisible();
  await press(driver, "I have arrived");
  await expect(driver.locator(".takings")).toBeHidden();
});

test("a late fix leaves the rider's own pickup alone, and staff get the number", async ({ firm, open }) => {
  const rider = await signedInBySms(open(`${firm.url}/ride`, { ...PHONE, permissions: ["geolocation"] }), firm);
  await rider.addInitScript(
    ({ lat, lon }) => {
      navigator.geolocation.getCurrentPosition = (answer) => {
        window.giveFix ??= () => answer({ coords: { latitude: lat, longitude: lon, accuracy: 5 } });
      };
    },
    corner(6, 0),
  );
  await rider.reload();
  const [pickup, destination] = ["Pickup", "Destination"].map((name) => rider.getByRole("combobox", { name }));
  await pickup.fill("mercy");
  await pickup.press("Enter");
  await expect(pickup).toHaveValue(/Mercy Hospital/);
  await rider.evaluate("window.giveFix()");
  await pickup.press("Enter");
  await expect(destination).toBeFocused();
  await destination.fill("north station");
  await destination.press("Enter");
  await rider.getByText("Name, note and needs").click();
  await rider.getByLabel("Child seat").check();
  await press(rider, /^Book: Car/);
  await expect(rider.getByRole("heading", { name: "Finding a driver…" })).toBeVisible();
  expect((await firm.admin("GET", "/v1/cities/alpha/history")).rides).toMatchObject([
    {
      pickup_address: expect.stringContaining("Mercy"),
      contact: { phone: "+8801711000111" },
      attributes: ["child_seat"],
    },
  ]);
  await rider.getByRole("link", { name: "Book", exact: true }).click();
  await expect(rider.getByText("You already have a ride under way.")).toBeVisible();
  await expect(destination).toBeVisible();
});
