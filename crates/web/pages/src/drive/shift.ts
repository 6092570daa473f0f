import { computed, type ReadonlySignal, signal } from "@preact/signals";
import { api } from "../api/client";
import { Failure } from "../api/failure";
import { session } from "../api/session";
import { chosenCityId } from "../api/site";
import { stored } from "../api/stored";
import type { DriverStatus, Ride, Schemas } from "../api/types";
import { isRunning } from "../trip/status";
import { type Item, stepsIn } from "./queue";
import { afterStep, type Step } from "./steps";

type Known = { status: DriverStatus; ride?: Ride; next?: Ride };

/** What outlasts a reload, so that a trip can go on offline. */
export type Memory = {
  driverId?: string;
  known?: Known;
  unsent: Item[];
  /** Late steps that the server refused. Taken again, they keep their times. */
  refused: Step[];
  /** The trip whose fare is on the screen. */
  finishedId?: string;
};

const EMPTY: Memory = { unsent: [], refused: [] };
const kept = stored<Memory>("drive.shift", EMPTY);

/** Another driver on the same phone starts afresh. */
export const memory = computed(() => (kept.value.driverId === session.value?.id ? kept.value : EMPTY));

export function remember(changes: Partial<Memory>): void {
  kept.value = { ...memory.peek(), ...changes, driverId: session.peek()?.id };
}

export const status = computed(() => memory.value.known?.status);

/** With the steps that are still on their way. */
export const runningRide: ReadonlySignal<Ride | undefined> = computed(() => {
  const { known, unsent } = memory.value;
  const ride = known?.ride && stepsIn(unsent).reduce(afterStep, known.ride);
  return ride && isRunning(ride) ? ride : undefined;
});

/** Never stored: an offer does not outlive a reload unless the server says so again. */
export const offer = signal<(Schemas["Offer"] & { endsAtMs: number; lastsMs: number }) | undefined>(undefined);
export const trouble = signal<Failure | undefined>(undefined);

let newestReading = 0;

/** The server has taken a step, so any reading that is under way is out of date. */
export function noteTaken(step: Step): void {
  newestReading++;
  const known = memory.peek().known;
  if (known?.ride) remember({ known: { ...known, ride: afterStep(known.ride, step) } });
}

function noteOffer(made: Schemas["Offer"] | null | undefined): void {
  if (made?.offer_id === offer.peek()?.offer_id) return;
  offer.value = made
    ? { ...made, endsAtMs: Date.now() + made.expires_in_s * 1000, lastsMs: made.expires_in_s * 1000 }
    : undefined;
}

export async function refresh(): Promise<void> {
  const reading = ++newestReading;
  const rideOf = (id: string | null | undefined): Promise<Ride> | undefined =>
    id ? api.get("/v1/rides/{id}", { id }) : undefined;
  try {
    const status = await api.get("/v1/driver");
    if (reading === newestReading) noteOffer(status.offer);
    const [ride, next] = await Promise.all([rideOf(status.ride_id), rideOf(status.next_ride_id)]);
    if (reading !== newestReading) return;
    chosenCityId.value = status.city;
    remember({ known: { status, ride, next } });
    trouble.value = undefined;
  } catch (thrown) {
    if (reading === newestReading) trouble.value = Failure.of(thrown);
  }
}

/** A command, after which the page shows what came of it. */
export async function command(sent: Promise<unknown>): Promise<void> {
  try {
    await sent;
  } finally {
    await refresh();
  }
}
