import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { site } from "../api/site";
import { t } from "../i18n";
import { link, route } from "./address";

export type Tab = { path: string; title: string; icon: LucideIcon };

export function Tabs({ tabs, current = route.value[0] ?? "" }: { tabs: Tab[]; current?: string }): JSX.Element {
  return (
    <nav class="tabs" aria-label={t("app.sections")}>
      {tabs.map(({ path, title, icon: Icon }) => (
        <a key={path} href={link(path)} aria-current={path === current ? "page" : undefined}>
          <Icon aria-hidden="true" />
          <span>{title}</span>
        </a>
      ))}
    </nav>
  );
}

export function TopBar({ children }: { children?: ComponentChildren }): JSX.Element {
  return (
    <header class="top-bar">
      <img src="/icon.svg" alt="" width={28} height={28} />
      <h1>{site.value?.name}</h1>
      {children}
    </header>
  );
}

/** A map with a sheet below it on a phone, and beside it on a wide screen. */
export function MapAndSheet({
  map,
  isMapFirst,
  children,
}: {
  map: ComponentChildren;
  isMapFirst?: boolean;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <main class={isMapFirst ? "map-and-sheet map-first" : "map-and-sheet"}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which must work from the keyboard */}
      <div class="sheet stack" tabIndex={0}>
        {children}
      </div>
      {map}
    </main>
  );
}

export function Paper({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which must work from the keyboard
    <main class="paper" tabIndex={0}>
      <div class="stack">
        <h2>{title}</h2>
        {children}
      </div>
    </main>
  );
}
