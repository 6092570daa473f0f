import { QrCode } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api } from "../api/client";
import { t } from "../i18n";
import { Button } from "../ui/Button";
import { DialogButton } from "../ui/Dialog";
import { LinkCard } from "../ui/LinkCard";
import { toast } from "../ui/Toasts";

function Pairing(): JSX.Element {
  const [url, setUrl] = useState<string>();
  const unpair = async (): Promise<void> => {
    await api.delete("/v1/driver/tracker");
    setUrl(undefined);
    toast(t("tracker.unpaired|No tracker is paired now."));
  };
  return (
    <div class="stack">
      <p>{t("tracker.about|A tracker app, such as Traccar Client, keeps sending your position while this page is hidden. Give it this address as its server, and an interval of 4 seconds. A new address replaces the old one.")}</p>
      {url ? <LinkCard url={url} /> : <Button look="primary" action={async () => setUrl((await api.post("/v1/driver/tracker")).url)}>{t("tracker.make|Make an address")}</Button>}
      <Button look="danger" action={unpair}>{t("tracker.unpair|Unpair the tracker")}</Button>
    </div>
  );
}

export function TrackerButton(): JSX.Element {
  return <DialogButton title={t("tracker.title|Pair a tracker app")} icon={QrCode}>{() => <Pairing />}</DialogButton>;
}
