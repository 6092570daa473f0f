import { signal } from "@preact/signals";
import { serverNowMs } from "../api/http";
import type { Schemas } from "../api/types";
import { enqueue, reportEveryS } from "./outbox";
import type { Fix } from "./queue";
import { memory, remember, runningRide } from "./shift";
import { isSameStep, type StepName } from "./steps";

const PARKED_BELOW_MPS = 1;
const CHECK_EVERY_MS = 500;

export const here = signal<Fix | undefined>(undefined);
export const gpsTrouble = signal<"denied" | "lost" | undefined>(undefined);

export function watchGps(): () => void {
  const watch = navigator.geolocation.watchPosition(
    ({ coords: { latitude: lat, longitude: lon, accuracy: acc, speed, heading }, timestamp }) => {
      gpsTrouble.value = undefined;
      // A car that stands still has a heading of NaN.
      here.value = {
        ts: timestamp / 1000,
        lat,
        lon,
        acc,
        spd: speed ?? undefined,
        hdg: Number.isFinite(heading) ? (heading as number) : undefined,
      };
    },
    ({ code, PERMISSION_DENIED }) => {
      gpsTrouble.value = code === PERMISSION_DENIED ? "denied" : "lost";
    },
    { enableHighAccuracy: true },
  );
  return () => {
    navigator.geolocation.clearWatch(watch);
    // The next shift may start anywhere.
    here.value = undefined;
  };
}

let reported: { fix?: Fix; atMs: number } = { atMs: 0 };

function report(isKept: boolean): void {
  const fix = here.peek();
  if (!fix) return;
  // Browsers fall silent when the phone does not move. Silence from a moving car or a hidden page is no news.
  const isParked = (fix.spd ?? 0) < PARKED_BELOW_MPS && !gpsTrouble.peek() && !document.hidden;
  const isNew = fix !== reported.fix && Date.now() / 1000 - fix.ts < reportEveryS.peek();
  if (!isNew && !isParked) return;
  reported = { fix, atMs: Date.now() };
  enqueue({ fix: isNew ? fix : { ...fix, ts: Date.now() / 1000 }, isKept });
}

export function reportRegularly(): () => void {
  reported = { atMs: 0 };
  const isDue = (): boolean => Date.now() - reported.atMs > reportEveryS.peek() * 1000 - CHECK_EVERY_MS;
  const timer = setInterval(() => isDue() && report(runningRide.peek() !== undefined), CHECK_EVERY_MS);
  // A page that was hidden may have been driven anywhere.
  const forget = (): void => {
    if (document.hidden) here.value = undefined;
  };
  document.addEventListener("visibilitychange", forget);
  return () => {
    clearInterval(timer);
    document.removeEventListener("visibilitychange", forget);
  };
}

/** A fix goes just before the step, so that the meter knows where the trip began and ended. */
export function takeStep(rideId: string, name: StepName, body: Schemas["StepRequest"]): void {
  const earlier = memory.peek().refused.find((step) => isSameStep(step, { rideId, name, body }));
  report(true);
  remember({ finishedId: name === "complete" ? rideId : undefined });
  enqueue({ step: { rideId, name, body, takenAtMs: earlier?.takenAtMs ?? serverNowMs() } });
}
