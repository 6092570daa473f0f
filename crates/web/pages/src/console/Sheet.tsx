import { X } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { t } from "../i18n";
import { Button } from "../ui/Button";

/** A section of the console that has no map. */
export function Sheet({
  title,
  tools,
  children,
}: {
  title: string;
  tools?: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which must work from the keyboard
    <main class="desk" tabIndex={0}>
      <div class="stack">
        <header class="spread wrap">
          <h2>{title}</h2>
          <div class="row wrap">{tools}</div>
        </header>
        {children}
      </div>
    </main>
  );
}

type PanelProps = { title: string; onClose: () => void; children: ComponentChildren };

/** Beside the map. It takes the focus, in its first field if it has one, and gives it back. Escape closes it. */
export function Panel({ title, onClose, children }: PanelProps): JSX.Element {
  const panel = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const [opener, section] = [document.activeElement as HTMLElement | null, panel.current];
    (section?.querySelector("input") ?? section)?.focus();
    return () => {
      if (section?.contains(document.activeElement)) opener?.focus({ preventScroll: true });
    };
  }, []);
  return (
    <section
      class="panel stack"
      aria-label={title}
      tabIndex={-1}
      ref={panel}
      onKeyDown={({ key }) => key === "Escape" && !document.querySelector("dialog[open]") && onClose()}
    >
      <header class="spread">
        <h2>{title}</h2>
        <Button look="quiet" icon={X} title={t("action.close")} onClick={onClose} />
      </header>
      {children}
    </section>
  );
}
