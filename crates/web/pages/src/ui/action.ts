import { useRef, useState } from "preact/hooks";
import { Failure } from "../api/failure";
import { abandonRetries } from "../api/http";
import { announceChange } from "../api/resource";

/** Runs one command at a time, and then has the page read its data again. */
export function useAction(
  onFailure: (failure: Failure) => void,
): [isBusy: boolean, run: (work: () => unknown) => Promise<void>] {
  const [isBusy, setBusy] = useState(false);
  const isRunning = useRef(false);
  const run = async (work: () => unknown): Promise<void> => {
    if (isRunning.current) return;
    isRunning.current = true;
    setBusy(true);
    const startedAtMs = Date.now();
    try {
      await work();
      abandonRetries(startedAtMs);
    } catch (thrown) {
      onFailure(Failure.of(thrown));
    }
    isRunning.current = false;
    setBusy(false);
    announceChange();
  };
  return [isBusy, run];
}
