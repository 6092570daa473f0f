import type { Ride, Schemas } from "../api/types";

export type StepName = "arrive" | "start" | "complete";
export type Step = { rideId: string; name: StepName; body: Schemas["StepRequest"]; takenAtMs: number };

type Untimed = Omit<Step, "takenAtMs">;

export function isSameStep(one: Untimed, other: Untimed): boolean {
  return one.rideId === other.rideId && one.name === other.name && one.body.stop === other.body.stop;
}

type Progress = Pick<Ride, "ride_id" | "status" | "stops_reached" | "stops_left" | "via">;

export function nextStep({ stops_reached, stops_left, via }: Progress): { name: StepName; stop?: number } {
  if (stops_reached > stops_left) return { name: "start", stop: stops_left };
  return stops_reached <= via.length ? { name: "arrive", stop: stops_reached } : { name: "complete" };
}

/** The ride as the server will have it once it hears of the step. A step that it has heard of changes nothing. */
export function afterStep<Staged extends Progress>(ride: Staged, { rideId, name, body }: Step): Staged {
  if (rideId !== ride.ride_id || !["ACCEPTED", "ARRIVED", "ON_TRIP"].includes(ride.status)) return ride;
  if (name === "complete") return { ...ride, status: "COMPLETED" };
  const count = (body.stop ?? 0) + 1;
  const stops_reached = Math.max(ride.stops_reached, count);
  const stops_left = Math.max(ride.stops_left, name === "start" ? count : 0);
  return { ...ride, stops_reached, stops_left, status: stops_left > 0 ? "ON_TRIP" : "ARRIVED" };
}
