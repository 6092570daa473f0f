import { corner } from "./grid";

const ROWS_A_SHEET = 5000;
const REPORT_EVERY_MS = 4000;
const AT_ONCE = 32;

/** Puts a fleet online, and keeps it moving to and fro across the grid. Gives a function that stops it. */
export async function driveFleet(firm, size: number) {
  const side = Math.sqrt(size);
  const ids = Array.from({ length: size }, (_, number) => `car-${number}`);
  for (let first = 0; first < size; first += ROWS_A_SHEET) {
    const rows = ids.slice(first, first + ROWS_A_SHEET).map((id) => `${id},${id},${id}`);
    await firm.admin(
      "POST",
      "/v1/cities/alpha/driver-imports?vehicle=car",
      new Blob([["id,name,plate", ...rows].join("\n")]),
    );
  }
  const gateway = firm.as("service", "gateway");
  const offline = [...ids];
  const bringOnline = async () => {
    for (let id = offline.pop(); id; id = offline.pop()) {
      const { token } = await gateway("POST", "/v1/tokens", { role: "driver", id });
      await firm.withToken(token)("POST", "/v1/driver/online");
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, bringOnline));
  const report = () => {
    const ts = Date.now() / 1000;
    const fixes = ids.map((driver, number) => {
      const phase = ts / 20 + number;
      const at = corner(
        0.3 + (Math.floor(number / side) / side) * 5.4,
        0.6 + ((number % side) / side) * 4.8 + Math.sin(phase) * 0.5,
      );
      return { driver, ts, ...at, spd: Math.abs(Math.cos(phase)) * 5, hdg: Math.cos(phase) > 0 ? 90 : 270 };
    });
    return gateway("POST", "/v1/locations", { fixes });
  };
  let last = report();
  const timer = setInterval(() => {
    last = report();
  }, REPORT_EVERY_MS);
  return () => {
    clearInterval(timer);
    return last;
  };
}
