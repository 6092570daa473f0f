import { useRef } from "preact/hooks";
import { api } from "../../api/client";
import { Failure } from "../../api/failure";
import type { Ride } from "../../api/types";

/** Every offer raises a ride's version. A command is refused only if the status or driver that was seen is out of date. */
export function isAsSeen(fresh: Ride, seen: Ride): boolean {
  return fresh.status === seen.status && fresh.driver?.id === seen.driver?.id;
}

type Guard = {
  /** Call it when the user decides to act, such as on opening a dialog that then hides the ride. */
  noteSeen: () => void;
  /** Refuses once if the ride has moved on since. */
  send: <T>(command: (id: string, version: number) => Promise<T>) => Promise<T>;
};

export function useRideGuard(ride: Ride): Guard {
  const seen = useRef(ride);
  return {
    noteSeen: () => {
      seen.current = ride;
    },
    send: async (command) => {
      const [before, fresh] = [seen.current, await api.get("/v1/rides/{id}", { id: ride.ride_id })];
      seen.current = fresh;
      if (!isAsSeen(fresh, before)) throw new Failure("version_conflict");
      return command(fresh.ride_id, fresh.version);
    },
  };
}
