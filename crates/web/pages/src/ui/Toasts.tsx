import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { Failure } from "../api/failure";
import { failureText } from "../text/format";

const SHOWN_MS = 6000;
const toasts = signal<{ text: string; tone: string }[]>([]);

export function toast(text: string, tone: "good" | "bad" = "good"): void {
  const shown = { text, tone };
  toasts.value = [
    ...toasts
      .peek()
      .filter((other) => other.text !== text)
      .slice(-2),
    shown,
  ];
  setTimeout(() => {
    toasts.value = toasts.peek().filter((other) => other !== shown);
  }, SHOWN_MS);
}

export function toastFailure(thrown: unknown): void {
  toast(failureText(Failure.of(thrown)), "bad");
}

export function Toasts(): JSX.Element {
  const element = useRef<HTMLDivElement>(null);
  const newest = toasts.value.at(-1);
  useEffect(() => {
    // Only a popover can lie above an open dialog, and only if it is shown later.
    if (newest && document.querySelector("dialog[open]")) element.current?.hidePopover?.();
    element.current?.togglePopover?.(true);
  }, [newest]);
  return (
    <div class="toasts" role="status" popover="manual" ref={element}>
      {toasts.value.map(({ text, tone }) => (
        <p key={text} class={tone}>
          {text}
        </p>
      ))}
    </div>
  );
}
