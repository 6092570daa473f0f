import { latinDigits } from "./digits";

const DAY_MS = 86_400_000;

/** What the clocks of a time zone show, such as `2027-03-14T08:30`. */
export function localTime(atMs: number, timeZone: string): string {
  const style = { timeZone, dateStyle: "short", timeStyle: "short" } as const;
  return new Date(atMs).toLocaleString("sv-SE", style).replace(" ", "T");
}

export function addDays(date: string, days: number): string {
  return new Date(Date.parse(date) + days * DAY_MS).toISOString().slice(0, 10);
}

/**
 * A `pickup_at` for what a dispatcher types: `+20` for minutes from now, `18:30` or `6:30 pm` for the next such time in
 * the city, or `2027-03-14 18:30`, with an offset for an hour that the clocks show twice. Undefined for anything else.
 */
export function parseWhen(typed: string, nowMs: number, timeZone: string): string | undefined {
  const text = latinDigits(typed).trim().toLowerCase();
  const minutes = /^\+\s*(\d{1,4})$/.exec(text)?.[1];
  if (minutes) return new Date(nowMs + Number(minutes) * 60_000).toISOString();
  if (/^\d{4}-\d\d-\d\d[ t]\d\d:\d\d(:\d\d)?[+-]\d\d:\d\d$/.test(text)) return text.replace(/[ t]/, "T");
  const parts = /^(?:(\d{4}-\d\d-\d\d)[ t]+)?(\d{1,2})(?:[:.h]?(\d\d))?\s*([ap]m)?$/.exec(text);
  const [, date, hours, minute, half] = parts ?? [];
  if (!hours || (!minute && !half) || Number(minute) > 59 || Number(hours) > (half ? 12 : 23)) return undefined;
  const hour = half ? (Number(hours) % 12) + (half === "pm" ? 12 : 0) : Number(hours);
  const time = `${String(hour).padStart(2, "0")}:${minute ?? "00"}`;
  const [today = "", now = ""] = localTime(nowMs, timeZone).split("T");
  return `${date ?? (time >= now ? today : addDays(today, 1))}T${time}`;
}

/** The moment at which a time zone's clocks show `local`. Of a repeated hour it gives one. */
export function instantOf(local: string, timeZone: string): string {
  const wantedMs = Date.parse(`${local}Z`);
  const corrected = (guessMs: number): number => guessMs + wantedMs - Date.parse(`${localTime(guessMs, timeZone)}Z`);
  return new Date(corrected(corrected(wantedMs))).toISOString();
}
