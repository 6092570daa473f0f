import { city } from "../api/site";
import type { Position } from "../api/types";
import { centreOf, distanceM, headingDeg, moved } from "../map/geometry";
import { findWay, stopsAhead } from "../map/Route";
import { here } from "./gps";
import { runningRide, status } from "./shift";

const SPEED_MPS = 14;

/** In the demo, a visitor at a desk gets a car that drives itself to each stop. */
export function driveItself(): () => void {
  let at: Position = here.peek() ?? centreOf(city());
  let goal: string | undefined;
  let shape: Position[] = [];
  const plan = (): void => {
    const ride = runningRide.peek();
    const to = ride && ride.stops_reached === ride.stops_left ? stopsAhead(ride)[0] : undefined;
    const wanted = JSON.stringify(to ?? null);
    if (wanted === goal) return;
    [goal, shape] = [wanted, []];
    findWay(city().id, status.peek()?.vehicle ?? "car", [at, to ?? at]).then(
      (way) => {
        if (goal === wanted) shape = way.shape;
      },
      () => {
        goal = undefined;
      },
    );
  };
  const advance = (): void => {
    plan();
    let [leftM, hdg] = [SPEED_MPS, here.peek()?.hdg];
    for (let next = shape[0]; next && leftM > 0; next = shape[0]) {
      const gapM = distanceM(at, next);
      if (gapM > 1) hdg = headingDeg(at, next);
      at = gapM > leftM ? moved(at, hdg ?? 0, leftM) : (shape.shift() ?? next);
      leftM -= gapM;
    }
    here.value = {
      ts: Date.now() / 1000,
      lat: at.lat,
      lon: at.lon,
      acc: 5,
      hdg,
      spd: shape.length > 0 ? SPEED_MPS : 0,
    };
  };
  advance();
  const timer = setInterval(advance, 1000);
  return () => clearInterval(timer);
}
