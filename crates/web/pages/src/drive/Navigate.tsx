import { Navigation } from "lucide-preact";
import type { JSX } from "preact";
import { stored } from "../api/stored";
import type { Position } from "../api/types";
import { t } from "../i18n";
import { Choice } from "../ui/Field";

const LINKS = {
  system: (to: string) => `geo:${to}?q=${to}`,
  google: (to: string) => `https://www.google.com/maps/dir/?api=1&destination=${to}&travelmode=driving`,
  apple: (to: string) => `https://maps.apple.com/?daddr=${to}&dirflg=d`,
  waze: (to: string) => `https://waze.com/ul?ll=${to}&navigate=yes`,
  yandex: (to: string) => `https://yandex.ru/maps/?rtext=~${to}&rtt=auto`,
};

// Only Android opens `geo:` links.
const chosen = stored<keyof typeof LINKS>(
  "drive.navigator",
  /Android/.test(navigator.userAgent) ? "system" : /iPhone|iPad/.test(navigator.userAgent) ? "apple" : "google",
);

export function NavigatorChoice(): JSX.Element {
  return (
    <Choice
      label={t("drive.navigator")}
      options={[
        ["system", t("drive.systemNavigator")],
        ["google", "Google Maps"],
        ["apple", "Apple Maps"],
        ["waze", "Waze"],
        ["yandex", "Yandex Maps"],
      ]}
      value={chosen.value}
      onChoose={(app) => {
        chosen.value = app;
      }}
    />
  );
}

export function Navigate({ to: { lat, lon } }: { to: Position }): JSX.Element {
  return (
    <a
      class="button"
      href={LINKS[chosen.value](`${lat.toFixed(6)},${lon.toFixed(6)}`)}
      target="_blank"
      rel="noreferrer"
    >
      <Navigation aria-hidden="true" />
      {t("drive.navigate")}
    </a>
  );
}
