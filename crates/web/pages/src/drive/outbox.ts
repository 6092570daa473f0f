import { signal } from "@preact/signals";
import { api } from "../api/client";
import { Failure } from "../api/failure";
import { serverNowMs } from "../api/http";
import { announceChange } from "../api/resource";
import { toastFailure } from "../ui/Toasts";
import { head, type Item, stepsIn, withItem } from "./queue";
import { memory, noteTaken, remember } from "./shift";
import { isSameStep, type Step } from "./steps";

const RETRY_MS = 2000;
/** Sooner than this, the server's own clock dates a step better than the phone's. */
const LATE_AFTER_MS = 3000;

/** How often the server wants to hear. */
export const reportEveryS = signal(4);

function isLate(step: Step): boolean {
  return serverNowMs() - step.takenAtMs > LATE_AFTER_MS;
}

async function deliver(items: Item[]): Promise<void> {
  const [step] = stepsIn(items);
  if (step) {
    const occurred_at = isLate(step) ? new Date(step.takenAtMs).toISOString() : undefined;
    await api.post(`/v1/rides/{id}/${step.name}`, { id: step.rideId, body: { ...step.body, occurred_at } });
    noteTaken(step);
  } else {
    const pts = items.flatMap((item) => ("fix" in item ? [item.fix] : []));
    reportEveryS.value = (await api.post("/v1/driver/locations", { body: { sent: Date.now() / 1000, pts } })).every_s;
  }
}

function forget(items: Item[]): void {
  remember({ unsent: memory.peek().unsent.filter((item) => !items.includes(item)) });
}

/** The ride's later steps rest on the refused one, so they go too, and the driver is back where the server has them. */
function withdraw({ rideId }: Step): void {
  const { unsent, refused, finishedId } = memory.peek();
  const steps = unsent.filter((item) => "step" in item && item.step.rideId === rideId);
  const late = stepsIn(steps).filter(isLate);
  const earlier = refused.filter((step) => step.rideId === rideId && !late.some((each) => isSameStep(each, step)));
  remember({ refused: [...earlier, ...late], finishedId: finishedId === rideId ? undefined : finishedId });
  forget(steps);
}

let isSending = false;
let retry: number | undefined;

/** Sends everything in the order in which it happened, and goes on trying while it cannot. */
export async function flush(): Promise<void> {
  if (isSending) return;
  isSending = true;
  clearTimeout(retry);
  for (let items = head(memory.peek().unsent); items.length > 0; items = head(memory.peek().unsent)) {
    const [step] = stepsIn(items);
    const failure = await deliver(items).catch(Failure.of);
    if (failure && (failure.isTemporary || failure.status === 401)) {
      retry = setTimeout(flush, Math.max(RETRY_MS, failure.retryAfterS * 1000));
      break;
    }
    if (failure) toastFailure(failure);
    if (failure && step) withdraw(step);
    forget(items);
    if (step) announceChange();
  }
  isSending = false;
}

export function enqueue(item: Item): void {
  remember({ unsent: withItem(memory.peek().unsent, item) });
  flush();
}
