import type { JSX } from "preact";
import { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useResource } from "../api/resource";
import type { Position } from "../api/types";
import { t } from "../i18n";
import { failureText } from "../text/format";
import { type Spot, search, useAddress } from "./places";

type Props = {
  label: string;
  value: Spot | undefined;
  near: Position;
  isRequired: boolean;
  isFixed?: boolean;
  onChoose: (spot: Spot | undefined) => void;
};

function focusFieldAfter(field: HTMLInputElement | null): void {
  const fields = [...(field?.form?.querySelectorAll<HTMLElement>("input, select") ?? [])];
  fields[fields.indexOf(field as HTMLElement) + 1]?.focus();
}

/** Enter or Tab takes the marked result. Pressed before the results have come, it takes the first when they do. */
export function PlaceSearch({ label, value, near, isRequired, isFixed, onChoose }: Props): JSX.Element {
  const id = useId();
  const input = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState("");
  const [marked, setMarked] = useState(0);
  const [mode, setMode] = useState<"open" | "closed" | "taking">("closed");
  const chosenName = useAddress(value?.name, value);
  const query = value ? "" : typed.trim();
  const results = useResource(query || null, () => search(query, near), { delayMs: 90, keep: true, isFixed: true });
  const found = results.data ?? [];
  const isOpen = mode === "open" && query !== "";
  const choose = (index: number): void => {
    setMode("closed");
    if (found[index]) onChoose(found[index]);
  };

  useEffect(() => {
    if (mode === "taking" && !results.isLoading) choose(marked);
  });
  // At once: run after the next paint, it would wipe what has been typed since.
  useLayoutEffect(() => {
    if (value) setTyped("");
  }, [value]);
  // Text that names no place must not pass for an open destination.
  const complaint = query ? t("place.choose") : "";
  useLayoutEffect(() => input.current?.setCustomValidity(complaint), [complaint]);

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.isComposing) return;
    if (!query && event.key === "Enter") {
      // One Enter too many must not book a half-filled form.
      event.preventDefault();
      focusFieldAfter(input.current);
    }
    if (!query) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      setMarked(isOpen ? (marked + step + found.length) % (found.length || 1) : 0);
      setMode("open");
    } else if (event.key === "Enter" || (event.key === "Tab" && !event.shiftKey)) setMode("taking");
    else if (event.key === "Escape" && isOpen) setMode("closed");
    else return;
    if (event.key !== "Tab") event.preventDefault();
    event.stopPropagation();
  };

  return (
    <div class="field place-search">
      <label for={id}>{label}</label>
      <input
        id={id}
        ref={input}
        role="combobox"
        autocomplete="off"
        spellcheck={false}
        maxLength={100}
        required={isRequired}
        readOnly={isFixed}
        placeholder={t("place.hint")}
        aria-autocomplete="list"
        aria-expanded={isOpen && found.length > 0}
        aria-controls={`${id}-list`}
        aria-activedescendant={isOpen && found[marked] ? `${id}-${marked}` : undefined}
        value={value ? chosenName : typed}
        onKeyDown={onKeyDown}
        onFocus={(event) => event.currentTarget.select()}
        onBlur={() => setMode((before) => (before === "open" ? "closed" : before))}
        onInput={(event) => {
          setTyped(event.currentTarget.value);
          setMarked(0);
          setMode("open");
          onChoose(undefined);
        }}
      />
      <div id={`${id}-list`} role="listbox" aria-label={label} hidden={!isOpen || found.length === 0}>
        {found.map(({ title, detail, lat, lon }, index) => (
          // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the focus and the keys stay with the input
          <div
            key={`${title}${lat}${lon}`}
            id={`${id}-${index}`}
            role="option"
            aria-selected={index === marked}
            onMouseDown={(event) => event.preventDefault()}
            onClick={() => {
              choose(index); /* Puts a phone's keyboard away. */
              if (matchMedia("(pointer: coarse)").matches) input.current?.blur();
            }}
          >
            <strong>{title}</strong> <small>{detail}</small>
          </div>
        ))}
      </div>
      <small role="status">
        {query &&
          !results.isLoading &&
          (results.failure ? failureText(results.failure) : found.length === 0 && t("place.none"))}
      </small>
    </div>
  );
}
