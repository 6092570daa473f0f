import type { Ride } from "../api/types";

type Staged = Pick<Ride, "status">;

export function isRunning({ status }: Staged): boolean {
  return ["ACCEPTED", "ARRIVED", "ON_TRIP"].includes(status);
}

export function isBeforeTrip({ status }: Staged): boolean {
  return ["REQUESTED", "MATCHING", "ACCEPTED", "ARRIVED"].includes(status);
}

export function isActive(ride: Staged): boolean {
  return isBeforeTrip(ride) || isRunning(ride);
}

export function isFinished({ status }: Staged): boolean {
  return status === "COMPLETED" || status === "PAID";
}

export function wantedAt({ pickup_at, booked_at }: Ride): string {
  return pickup_at ?? booked_at;
}
