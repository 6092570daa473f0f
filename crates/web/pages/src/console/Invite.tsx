import { QrCode } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { moment } from "../text/format";
import { DialogButton } from "../ui/Dialog";
import type { Entries } from "../ui/Entries";
import { Form } from "../ui/Form";
import { LinkCard } from "../ui/LinkCard";

type Props = { request: (form: Entries) => Schemas["InvitationRequest"]; children: ComponentChildren };

function Invite({ request, children }: Props): JSX.Element {
  const [made, setMade] = useState<Schemas["Invitation"]>();
  if (!made)
    return (
      <Form
        submit={t("invite.make")}
        onSubmit={async (form) => setMade(await api.post("/v1/invitations", { body: request(form) }))}
      >
        {children}
      </Form>
    );
  return (
    <div class="stack">
      <p>{t("invite.about", { name: made.name ?? made.id, time: moment(made.expires_at) })}</p>
      <LinkCard url={made.url} />
    </div>
  );
}

export function InviteButton(props: Props): JSX.Element {
  return (
    <DialogButton title={t("invite.title")} icon={QrCode}>
      {() => <Invite {...props} />}
    </DialogButton>
  );
}
