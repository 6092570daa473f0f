// What the page asks of the phone itself.
import { signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";

let audio: AudioContext | undefined;
export const isMuted = signal(true);
// Browsers allow sound only after a tap.
for (const kind of ["pointerup", "keydown"]) {
  addEventListener(kind, () => {
    audio ??= new AudioContext();
    audio.resume().then(() => {
      isMuted.value = false;
    });
  });
}

export function chime(): void {
  if (!audio) return;
  navigator.vibrate?.([200, 100, 200]);
  for (const [index, frequency] of [784, 988, 1319].entries()) {
    const startS = audio.currentTime + index * 0.14;
    const [tone, volume] = [
      new OscillatorNode(audio, { frequency, type: "triangle" }),
      new GainNode(audio, { gain: 0 }),
    ];
    volume.gain.setValueAtTime(0.6, startS).exponentialRampToValueAtTime(0.001, startS + 0.45);
    tone.connect(volume).connect(audio.destination);
    tone.start(startS);
    tone.stop(startS + 0.45);
  }
}

/** Whether the screen is being kept on. The browser lets go whenever the page is hidden. */
export function useWakeLock(isWanted: boolean): boolean {
  const [isHeld, setHeld] = useState(true);
  useEffect(() => {
    if (!isWanted) return;
    let lock: Promise<WakeLockSentinel | undefined> | undefined;
    const take = (): void => {
      if (document.hidden) return;
      lock = Promise.resolve(navigator.wakeLock?.request("screen")).catch(() => undefined);
      lock.then((held) => setHeld(held !== undefined));
    };
    take();
    document.addEventListener("visibilitychange", take);
    return () => {
      document.removeEventListener("visibilitychange", take);
      lock?.then((held) => held?.release());
    };
  }, [isWanted]);
  return isHeld;
}

/** For how long the page was last hidden, in seconds. */
export function useAbsence(isCounted: boolean): [seconds: number, dismiss: () => void] {
  const [seconds, setSeconds] = useState(0);
  useEffect(() => {
    if (!isCounted) return;
    let hiddenAtMs = Date.now();
    const note = (): void => {
      if (document.hidden) hiddenAtMs = Date.now();
      else setSeconds((Date.now() - hiddenAtMs) / 1000);
    };
    document.addEventListener("visibilitychange", note);
    return () => document.removeEventListener("visibilitychange", note);
  }, [isCounted]);
  return [seconds, () => setSeconds(0)];
}

/** Two tabs would overwrite each other's unsent steps. The second waits for the first to close. */
export function useOnlyTab(): boolean | undefined {
  const [isOnly, setOnly] = useState("locks" in navigator ? undefined : true);
  useEffect(() => {
    const waiting = setTimeout(() => setOnly((before) => before ?? false), 500);
    let release = (): void => {};
    const closed = new Promise<void>((resolve) => {
      release = resolve;
    });
    navigator.locks?.request("pothik-drive", () => {
      setOnly(true);
      return closed;
    });
    return () => {
      clearTimeout(waiting);
      release();
    };
  }, []);
  return isOnly;
}
