import type { City, Position } from "../api/types";

const METRES_PER_DEGREE = 111_195;
const RADIANS = Math.PI / 180;

export type Box = [west: number, south: number, east: number, north: number];

export function lonLat({ lat, lon }: Position): [number, number] {
  return [lon, lat];
}

/** Without whatever else the object holds, which the API would refuse. */
export function bare({ lat, lon }: Position): Position {
  return { lat, lon };
}

export function boxOf(city: City): Box {
  return (city.bbox ?? [-180, -60, 180, 70]) as Box;
}

export function centreOf(city: City): Position {
  const [west, south, east, north] = boxOf(city);
  return { lat: (south + north) / 2, lon: (west + east) / 2 };
}

export function isInside({ lat, lon }: Position, [west, south, east, north]: Box): boolean {
  return lon >= west && lon <= east && lat >= south && lat <= north;
}

function offsetM(from: Position, to: Position): [east: number, north: number] {
  return [
    (to.lon - from.lon) * METRES_PER_DEGREE * Math.cos(from.lat * RADIANS),
    (to.lat - from.lat) * METRES_PER_DEGREE,
  ];
}

export function distanceM(from: Position, to: Position): number {
  return Math.hypot(...offsetM(from, to));
}

export function headingDeg(from: Position, to: Position): number {
  return (Math.atan2(...offsetM(from, to)) / RADIANS + 360) % 360;
}

export function moved(from: Position, towardsDeg: number, metres: number): Position {
  const degrees = metres / METRES_PER_DEGREE;
  return {
    lat: from.lat + degrees * Math.cos(towardsDeg * RADIANS),
    lon: from.lon + (degrees * Math.sin(towardsDeg * RADIANS)) / Math.cos(from.lat * RADIANS),
  };
}

/** What is left of a line, from the point on it that is nearest to `here`. */
export function remainder(shape: Position[], here: Position): Position[] {
  let best = { gapM: Infinity, next: 0, at: here };
  shape.slice(1).forEach((end, index) => {
    const start = shape[index] ?? end;
    const [[east, north], [hereEast, hereNorth]] = [offsetM(start, end), offsetM(start, here)];
    const share = Math.min(1, Math.max(0, (east * hereEast + north * hereNorth) / (east ** 2 + north ** 2 || 1)));
    const at = { lat: start.lat + (end.lat - start.lat) * share, lon: start.lon + (end.lon - start.lon) * share };
    const gapM = distanceM(at, here);
    if (gapM < best.gapM) best = { gapM, next: index + 1, at };
  });
  return [best.at, ...shape.slice(best.next)];
}
