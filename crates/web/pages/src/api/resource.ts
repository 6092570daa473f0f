import { useEffect, useRef, useState } from "preact/hooks";
import { Failure } from "./failure";

const changes = new EventTarget();
const RETRY_MS = 4000;

/** Makes everything on the page read its data again. */
export function announceChange(): void {
  changes.dispatchEvent(new Event("change"));
}
addEventListener("online", announceChange);
document.addEventListener("visibilitychange", () => document.hidden || announceChange());

export type Resource<T> = { data?: T; failure?: Failure; isLoading: boolean; reload: () => void };

type Options = {
  everyMs?: number;
  /** Waits for typing or panning to stop. */
  delayMs?: number;
  /** Shows the last key's data until the new key's comes. */
  keep?: boolean;
  /** Not read again after the page's own commands. */
  isFixed?: boolean;
  isPaused?: boolean;
};

/** Data from the server, read again when `key` changes. A null key reads nothing. */
export function useResource<T>(key: unknown, load: () => Promise<T>, options: Options = {}): Resource<T> {
  const name = key === null ? null : JSON.stringify(key);
  const [last, setLast] = useState<{ name?: string; data?: T; failure?: Failure }>({});
  const latest = useRef({ load, options, reload: () => {} });
  Object.assign(latest.current, { load, options });

  useEffect(() => {
    if (name === null) return;
    let timer: number | undefined;
    let state: "idle" | "reading" | "outdated" | "stopped" = "idle";
    const after = (ms: number | undefined): void => {
      clearTimeout(timer);
      if (ms !== undefined) timer = setTimeout(() => (document.hidden ? after(RETRY_MS) : read()), ms);
    };
    const finish = (nextMs: number | undefined, update: Parameters<typeof setLast>[0]): void => {
      if (state === "stopped") return;
      setLast(update);
      after(state === "outdated" ? 0 : nextMs);
      state = "idle";
    };
    const read = (): void => {
      const { everyMs, isPaused } = latest.current.options;
      if (state === "reading") state = "outdated";
      if (isPaused) after(everyMs);
      if (state !== "idle" || isPaused) return;
      state = "reading";
      latest.current.load().then(
        (data) => finish(everyMs, { name, data }),
        (thrown: unknown) => {
          const failure = Failure.of(thrown);
          const { isTemporary, retryAfterS } = failure;
          finish(isTemporary ? Math.max(RETRY_MS, retryAfterS * 1000) : everyMs, (before) => ({
            name,
            failure,
            data: isTemporary && before.name === name ? before.data : undefined,
          }));
        },
      );
    };
    latest.current.reload = read;
    timer = setTimeout(read, latest.current.options.delayMs ?? 0);
    if (!latest.current.options.isFixed) changes.addEventListener("change", read);
    return () => {
      state = "stopped";
      clearTimeout(timer);
      changes.removeEventListener("change", read);
    };
  }, [name]);

  const isCurrent = name !== null && last.name === name;
  return {
    data: isCurrent || (options.keep && name !== null) ? last.data : undefined,
    failure: isCurrent ? last.failure : undefined,
    isLoading: name !== null && !isCurrent,
    reload: () => latest.current.reload(),
  };
}

export type Paged<T> = Resource<T> & { previous?: () => void; next?: () => void };

/** One page at a time of a list that pages by cursor. */
export function usePages<T extends { next_cursor?: string | null }>(
  key: unknown,
  load: (cursor: string | undefined) => Promise<T>,
  options?: Options,
): Paged<T> {
  const name = JSON.stringify(key);
  const [trail, setTrail] = useState({ name, cursors: [] as string[] });
  const cursors = trail.name === name ? trail.cursors : [];
  const resource = useResource([key, cursors], () => load(cursors.at(-1)), options);
  const following = resource.isLoading ? undefined : resource.data?.next_cursor;
  return {
    ...resource,
    previous: cursors.length > 0 ? () => setTrail({ name, cursors: cursors.slice(0, -1) }) : undefined,
    next: following ? () => setTrail({ name, cursors: [...cursors, following] }) : undefined,
  };
}
