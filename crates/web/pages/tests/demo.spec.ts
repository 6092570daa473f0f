import { launch } from "./support/firm";
import { expect, expectAccessible, press, test } from "./support/fixtures";

test("the demo opens on its city, and one click makes the visitor a rider or a driver", async ({ open }) => {
  const { url, stop } = await launch(["demo", "--drivers", "30"]);
  try {
    const desk = await open(url);
    await expect(desk.getByRole("list", { name: "In the whole city" })).toContainText(/[1-9]\d* Free/);
    await desk.getByRole("link", { name: "Staff" }).click();
    const become = async (name: string) =>
      (await Promise.all([desk.context().waitForEvent("page"), desk.getByRole("link", { name }).click()]))[0];

    const rider = await become("Be a rider");
    await expect(rider.getByRole("combobox", { name: "Pickup" })).toHaveValue(/\w/);
    await rider.getByRole("region", { name: "Map" }).click({ position: { x: 60, y: 60 } });
    await expect(rider.getByRole("button", { name: /^Book: Car/ })).toBeVisible();
    await rider.close();

    const driver = await become("Be a driver");
    await press(driver, "Go online");
    await driver.getByRole("button", { name: "Accept" }).click({ timeout: 90_000 });
    await expect(driver.getByRole("heading", { name: "Go to the pickup" })).toBeVisible();
    await driver.close();

    await press(desk, "Settings");
    await press(desk, "Sign out");
    await expect(desk.getByRole("button", { name: "Be the dispatcher" })).toBeVisible();
    await expectAccessible(desk);
    await desk.close();
  } finally {
    await stop();
  }
});

test("a real firm has no such click, and its pages run no script that is put into them", async ({ firm, browser }) => {
  const page = await browser.newPage();
  for (const path of ["/", "/ride", "/drive", "/share/nothing"]) {
    await page.goto(firm.url + path);
    await expect(page.getByLabel("Language")).toBeVisible();
    await expect(page.getByRole("button", { name: /^Be / })).toHaveCount(0);
    const broken = await page.evaluate(
      () =>
        new Promise((resolve) => {
          document.addEventListener("securitypolicyviolation", ({ effectiveDirective }) => resolve(effectiveDirective));
          document.body.insertAdjacentHTML("beforeend", '<img src="/nothing.png" onerror="window.ran = true">');
        }),
    );
    expect([broken, await page.evaluate("window.ran")]).toEqual(["script-src-attr", undefined]);
  }
  await page.close();
});
