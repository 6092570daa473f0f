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
    toast(t("tracker.unpaired"));
  };
  return (
    <div class="stack">
      <p>{t("tracker.about")}</p>
      {url ? (
        <LinkCard url={url} />
      ) : (
        <Button look="primary" action={async () => setUrl((await api.post("/v1/driver/tracker")).url)}>
          {t("tracker.make")}
        </Button>
      )}
      <Button look="danger" action={unpair}>
        {t("tracker.unpair")}
      </Button>
    </div>
  );
}

export function TrackerButton(): JSX.Element {
  return (
    <DialogButton title={t("tracker.title")} icon={QrCode}>
      {() => <Pairing />}
    </DialogButton>
  );
}
