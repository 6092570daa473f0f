import { useEffect, useState } from "preact/hooks";
import { serverNowMs } from "../api/http";

/** The time, with a render each second. */
export function useNowMs(clock: () => number = serverNowMs): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  return clock();
}
