import { useRef, useState } from "preact/hooks";
import { Failure } from "../api/failure";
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
    try {
      await work();
    } catch (thrown) {
      onFailure(Failure.of(thrown));
    }
    isRunning.current = false;
    setBusy(false);
    announceChange();
  };
  return [isBusy, run];
}
