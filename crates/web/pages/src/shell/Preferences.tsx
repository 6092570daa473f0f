import { LogOut, Settings } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { page, session, signOut } from "../api/session";
import { site } from "../api/site";
import { chooseLanguage, LANGUAGES, type Language, label, language, t } from "../i18n";
import { Button } from "../ui/Button";
import { DialogButton } from "../ui/Dialog";
import { Choice, labelled } from "../ui/Field";
import { toastFailure } from "../ui/Toasts";
import { chosenTheme, THEMES } from "./theme";

export function LanguageChoice(): JSX.Element {
  return (
    <Choice
      label={t("settings.language")}
      options={Object.entries(LANGUAGES) as [Language, string][]}
      value={language.value}
      onChoose={(code) => chooseLanguage(code).catch(toastFailure)}
    />
  );
}

/** The demo's other pages. */
export function DemoLinks(): JSX.Element | null {
  const others = Object.entries({ console: "/", ride: "/ride", drive: "/drive" }).filter(([name]) => name !== page);
  return site.value?.demo ? (
    <div class="columns">
      {others.map(([name, href]) => (
        <a key={name} class="button" href={href} target="_blank" rel="noreferrer">
          {label("demo", name)}
        </a>
      ))}
    </div>
  ) : null;
}

type Props = { children?: ComponentChildren; beforeSignOut?: () => Promise<unknown> };

export function Preferences({ children, beforeSignOut }: Props): JSX.Element {
  const leave = async (): Promise<void> => {
    await beforeSignOut?.();
    await signOut();
  };
  return (
    <DialogButton title={t("settings.title")} icon={Settings} isIconOnly>
      {() => (
        <div class="stack">
          <p class="muted">
            {t("settings.who", { name: session.value?.name ?? session.value?.phone ?? session.value?.id ?? "" })}
          </p>
          <div class="columns">
            <LanguageChoice />
            <Choice
              label={t("settings.theme")}
              options={labelled("theme", THEMES)}
              value={chosenTheme.value}
              onChoose={(chosen) => {
                chosenTheme.value = chosen;
              }}
            />
          </div>
          {children}
          <DemoLinks />
          <Button icon={LogOut} action={leave}>
            {t("settings.signOut")}
          </Button>
        </div>
      )}
    </DialogButton>
  );
}
