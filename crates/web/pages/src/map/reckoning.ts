import type { Position } from "../api/types";
import { distanceM, moved } from "./geometry";

/** Past this a guess would put the car through buildings, so it stops and waits for news. */
const LONGEST_GUESS_S = 5;
const BLEND_MS = 1500;
const LONGEST_GLIDE_M = 300;
/** Longer than a parked car's interval between reports. */
export const STALE_AFTER_S = 15;

export type Sighting = Position & { hdg?: number | null; spd?: number | null; takenAtMs: number };
export type Pose = Position & { hdg: number };

/** Moves a marker on from its last fix, and eases out the error when the next one comes. */
export class Glide {
  private error = { lat: 0, lon: 0, hdg: 0, atMs: 0 };

  constructor(private sighting: Sighting) {}

  update(sighting: Sighting, nowMs: number): void {
    const shown = this.at(nowMs);
    this.sighting = { ...sighting, hdg: sighting.hdg ?? shown.hdg, spd: sighting.hdg == null ? 0 : sighting.spd };
    const guess = this.guess(nowMs);
    const share = distanceM(shown, guess) < LONGEST_GLIDE_M ? 1 : 0;
    const hdg = ((((shown.hdg - guess.hdg) % 360) + 540) % 360) - 180;
    this.error = { lat: (shown.lat - guess.lat) * share, lon: (shown.lon - guess.lon) * share, hdg, atMs: nowMs };
  }

  at(nowMs: number): Pose {
    const { lat, lon, hdg } = this.guess(nowMs);
    const left = Math.max(0, 1 - (nowMs - this.error.atMs) / BLEND_MS);
    return { lat: lat + this.error.lat * left, lon: lon + this.error.lon * left, hdg: hdg + this.error.hdg * left };
  }

  private guess(nowMs: number): Pose {
    const { hdg, spd, takenAtMs } = this.sighting;
    const ageS = Math.min(LONGEST_GUESS_S, Math.max(0, (nowMs - takenAtMs) / 1000));
    return { ...moved(this.sighting, hdg ?? 0, hdg == null ? 0 : (spd ?? 0) * ageS), hdg: hdg ?? 0 };
  }
}

type Report = Partial<Record<"lat" | "lon" | "hdg" | "spd" | "age_s", number | null>>;

/** A position that has just come from the API, if it holds one. */
export function sightingOf({ lat, lon, hdg, spd, age_s }: Report): Sighting | undefined {
  return lat == null || lon == null ? undefined : { lat, lon, hdg, spd, takenAtMs: Date.now() - (age_s ?? 0) * 1000 };
}
