import { Share2 } from "lucide-preact";
import type { JSX } from "preact";
import { api } from "../api/client";
import { useResource } from "../api/resource";
import { t } from "../i18n";
import { DialogButton } from "../ui/Dialog";
import { LinkCard } from "../ui/LinkCard";
import { Loaded } from "../ui/States";

function ShareLink({ id }: { id: string }): JSX.Element {
  return (
    <div class="stack">
      <p class="muted">{t("share.about")}</p>
      <Loaded from={useResource(id, () => api.post("/v1/rides/{id}/share", { id }), { isFixed: true })}>
        {({ url }) => <LinkCard url={url} />}
      </Loaded>
    </div>
  );
}

export function ShareButton({ id }: { id: string }): JSX.Element {
  return (
    <DialogButton title={t("share.title")} icon={Share2}>
      {() => <ShareLink id={id} />}
    </DialogButton>
  );
}
