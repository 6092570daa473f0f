import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { expect } from "@playwright/test";
import { gridMap, HOSPITAL, STATION } from "./grid";

const BINARY = resolve(process.env.POTHIK ?? "../../../target/debug/pothik");

/** Runs `pothik serve` or `pothik demo` on a free port. */
export async function launch(command: string[], cwd?: string) {
  const server = spawn(BINARY, [...command, "--listen", "127.0.0.1:0", "--json"], {
    cwd,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const ended = once(server, "exit");
  const [line] = await once(createInterface(server.stdout), "line");
  const { url } = JSON.parse(line);
  const states = async () => Object.values((await (await fetch(`${url}/readyz`)).json()).cities);
  await expect
    .poll(async () => (await states()).every((state) => state === "running"), { timeout: 120_000 })
    .toBe(true);
  const stop = () => {
    server.kill("SIGINT");
    return ended;
  };
  return { url: url as string, stop };
}

/** A firm with two cities, set up as the manual says, and an SMS gateway that keeps what it is sent. */
export async function openFirm() {
  const folder = mkdtempSync(join(tmpdir(), "pothik-pages-"));
  const run = (command: string) =>
    JSON.parse(execFileSync(BINARY, [...command.split(" "), "--json"], { cwd: folder, stdio: "pipe" }).toString());
  const [{ invitation }] = Object.entries({ alpha: 23.8, beta: 24.8 }).map(([city, southLat]) => {
    writeFileSync(join(folder, `${city}.osm`), gridMap(southLat));
    return run(`init --map ${city}.osm --city ${city} --currency BDT --timezone Asia/Dhaka`);
  });
  const texts = [];
  const gateway = createServer(async (request, response) =>
    response.end(String(texts.push(await json(request)))),
  ).listen(0, "127.0.0.1");
  await once(gateway, "listening");
  const config = join(folder, "pothik.toml");
  writeFileSync(
    config,
    readFileSync(config, "utf8")
      .replace("# enabled = false", "enabled = true")
      .replace("# offer_lifetime_s = 15", "offer_lifetime_s = 40")
      .replace(/^listen = .*/m, 'public_url = "http://127.0.0.1"'),
  );
  appendFileSync(
    config,
    `
[sms]
url = "http://127.0.0.1:${gateway.address().port}/"
headers = { Content-Type = "application/json" }
body = '{"to": "{to}", "text": "{text}"}'
sign_in = { country_code = "+880" }
`,
  );
  const { url, stop } = await launch(["serve"], folder);

  const withToken = (token: string) => {
    return async (method: string, path: string, body?: unknown) => {
      const response = await fetch(url + path, {
        method,
        headers: { authorization: `Bearer ${token}`, "idempotency-key": randomUUID() },
        body: body instanceof Blob ? body : JSON.stringify(body),
      });
      const text = await response.text();
      if (!response.ok) throw new Error(`${method} ${path}: ${text}`);
      return JSON.parse(text || "null");
    };
  };
  const as = (role: string, id: string) => withToken(run(`token --role ${role} --id ${id}`).token);
  const admin = as("admin", "tester");
  const timers = [];
  const register = (id: string, name: string) =>
    admin("PUT", `/v1/drivers/${id}`, { city: "alpha", vehicle: "car", name, plate: `DHA ${id.toUpperCase()}` });
  return {
    url,
    texts,
    as,
    withToken,
    admin,
    register,
    verify: () => run("verify"),
    firstAdminLink: `/#invite=${invitation.code}`,
    linkFor: async (role: string, id: string) =>
      `${role === "driver" ? "/drive" : "/"}#invite=${(await admin("POST", "/v1/invitations", { role, id })).code}`,
    /** A driver with an app of their own, who stays put and answers nothing. */
    async parkedDriver(id: string, name: string, at: object) {
      await register(id, name);
      const driver = as("driver", id);
      await driver("POST", "/v1/driver/online");
      const report = () => driver("POST", "/v1/driver/locations", { pts: [{ ts: Date.now() / 1000, ...at }] });
      await report();
      timers.push(setInterval(() => report().catch(() => {}), 2000));
      return driver;
    },
    /** From the hospital to the station. */
    async book(caller: typeof admin, booking = {}, quote = {}) {
      const { quote_id } = await caller("POST", "/v1/fare-quotes", {
        pickup: HOSPITAL,
        dropoff: STATION,
        vehicle: "car",
        ...quote,
      });
      return (await caller("POST", "/v1/rides", { quote_id, ...booking })).ride_id;
    },
    async close() {
      timers.forEach(clearInterval);
      await stop();
      gateway.close();
      rmSync(folder, { recursive: true });
    },
  };
}
