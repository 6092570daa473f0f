import type { ComponentChildren, JSX } from "preact";
import { page } from "../api/session";
import { site } from "../api/site";
import { label } from "../i18n";
import { LanguageChoice } from "./Preferences";

/** A card on its own, for whatever comes before the page proper. */
export function Gate({ children }: { children: ComponentChildren }): JSX.Element {
  return (
    <main class="gate">
      <div class="card stack">
        <header class="row">
          <img src="/icon.svg" alt="" width={48} height={48} />
          <div>
            <h1>{site.value?.name ?? "Pothik"}</h1>
            <p class="muted">{label("page", page)}</p>
          </div>
        </header>
        {children}
        {site.value && <LanguageChoice />}
      </div>
    </main>
  );
}
