import { useState } from "preact/hooks";
import type { Position, Trip } from "../api/types";
import { bare } from "../map/geometry";
import { nameOf, type Spot } from "./places";

export type Stops = {
  /** The pickup, any stops on the way, and the drop-off. */
  all: (Spot | undefined)[];
  pickup?: Spot;
  via: Spot[];
  dropoff?: Spot;
  change: (update: (all: (Spot | undefined)[]) => (Spot | undefined)[]) => void;
  /** Which stop the next point on the map is for. */
  pinning?: number;
  setPinning: (index: number | undefined) => void;
  pin: (index: number, at: Position) => void;
};

export function spotsOf({ pickup, via, dropoff, pickup_address, dropoff_address }: Trip): (Spot | undefined)[] {
  return [{ ...pickup, name: pickup_address }, ...via, dropoff ? { ...dropoff, name: dropoff_address } : undefined];
}

export function useStops(initial: (Spot | undefined)[] = [undefined, undefined]): Stops {
  const [all, change] = useState(initial);
  const [pinning, setPinning] = useState<number>();
  const pin = (index: number, at: Position): void => {
    const spot = bare(at);
    change((before) => before.with(index, spot));
    setPinning(undefined);
    // The point is good without its name.
    nameOf(at).then(
      (name) => change((before) => before.map((each) => (each === spot ? { ...spot, name } : each))),
      console.warn,
    );
  };
  const via = all.slice(1, -1).filter((spot) => spot !== undefined);
  return { all, pickup: all[0], via, dropoff: all.at(-1), change, pinning, setPinning, pin };
}

/** As a quote takes them. */
export function wayOf({
  pickup,
  via,
  dropoff,
}: Stops): { pickup: Position; via: Position[]; dropoff?: Position } | undefined {
  return pickup && { pickup: bare(pickup), via: via.map(bare), dropoff: dropoff && bare(dropoff) };
}

export function addressesOf({ pickup, dropoff }: Stops): { pickup_address?: string; dropoff_address?: string } {
  return { pickup_address: pickup?.name ?? undefined, dropoff_address: dropoff?.name ?? undefined };
}
