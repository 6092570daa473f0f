import { api } from "../../api/client";
import { Failure } from "../../api/failure";
import type { Ride } from "../../api/types";

/** Every offer raises a ride's version. A command is refused only if the status or driver on the screen is out of date. */
export async function onFreshRide<T>(seen: Ride, command: (id: string, version: number) => Promise<T>): Promise<T> {
  const fresh = await api.get("/v1/rides/{id}", { id: seen.ride_id });
  if (fresh.status !== seen.status || fresh.driver?.id !== seen.driver?.id) throw new Failure("version_conflict");
  return command(fresh.ride_id, fresh.version);
}
