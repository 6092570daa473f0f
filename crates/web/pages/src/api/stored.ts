import { effect, type Signal, signal } from "@preact/signals";

// Storage can be blocked or full. The page then works, and forgets on reloading.

export function recall<T>(key: string): T | undefined {
  try {
    return JSON.parse(localStorage.getItem(`pothik.${key}`) ?? "") as T;
  } catch {
    return undefined;
  }
}

function remember(key: string, value: unknown): void {
  try {
    localStorage.setItem(`pothik.${key}`, JSON.stringify(value));
  } catch (error) {
    console.warn(`${key} was not stored`, error);
  }
}

/** A signal that outlasts a reload, and as a rule follows other tabs. */
export function stored<T>(key: string, initial: T, { followsTabs = true } = {}): Signal<T> {
  const value = signal(recall<T>(key) ?? initial);
  let lastRead = value.peek();
  effect(() => {
    if (value.value !== lastRead) remember(key, value.value);
    lastRead = value.value;
  });
  addEventListener("storage", (event) => {
    if (!followsTabs || event.key !== `pothik.${key}`) return;
    lastRead = recall<T>(key) ?? initial;
    value.value = lastRead;
  });
  return value;
}
