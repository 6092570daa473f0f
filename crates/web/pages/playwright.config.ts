import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "tests",
  // Maps are drawn in software here, which takes a core.
  workers: 1,
  timeout: 180_000,
  expect: { timeout: 25_000 },
  forbidOnly: true,
  reporter: "list",
  use: {
    actionTimeout: 25_000,
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: process.env.CHROMIUM,
      args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"],
    },
  },
});
