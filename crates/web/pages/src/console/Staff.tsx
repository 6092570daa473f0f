import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api } from "../api/client";
import { usePages } from "../api/resource";
import { cities } from "../api/site";
import { t } from "../i18n";
import { cityName } from "../shell/CityChoice";
import { moment } from "../text/format";
import { Button } from "../ui/Button";
import type { Entries } from "../ui/Entries";
import { Check, Choice, Field, labelled } from "../ui/Field";
import { Segments } from "../ui/Segments";
import { Empty, Loaded, Pager } from "../ui/States";
import { Table } from "../ui/Table";
import { InviteButton } from "./Invite";
import { isAdmin } from "./role";
import { Sheet } from "./Sheet";
import { Person, SignIns } from "./SignIns";

function Invitations(): JSX.Element {
  const pages = usePages("invitations", (cursor) => api.get("/v1/invitations", { query: { cursor } }));
  return (
    <>
      <Loaded from={pages}>
        {({ invitations }) =>
          invitations.length === 0 ? (
            <Empty>{t("invite.none")}</Empty>
          ) : (
            <Table
              title={t("invite.open")}
              rows={invitations}
              keyOf={({ invitation_id }) => invitation_id}
              columns={[
                [t("field.name"), (invitation) => <Person of={invitation} />],
                [t("field.until"), ({ expires_at }) => moment(expires_at)],
                [
                  t("field.action"),
                  ({ invitation_id: id }) => (
                    <Button size="small" look="danger" action={() => api.delete("/v1/invitations/{id}", { id })}>
                      {t("invite.withdraw")}
                    </Button>
                  ),
                  "end",
                ],
              ]}
            />
          )
        }
      </Loaded>
      <Pager of={pages} />
    </>
  );
}

/** Operators get the drivers' sign-ins and invitations alone. */
export function Staff(): JSX.Element {
  const [part, setPart] = useState(isAdmin() ? "staff" : "driver");
  const ids = cities().map(({ id }) => id);
  const request = (form: Entries) => {
    const ticked = ids.filter((id) => form.flag(`city-${id}`));
    return {
      role: form.text("role") as "operator",
      id: form.text("id"),
      name: form.optional("name"),
      cities: ticked.length > 0 ? ticked : undefined,
    };
  };
  const invite = (
    <InviteButton request={request}>
      <Field label={t("field.name")} name="name" required takesFocus />
      <Field label={t("field.id")} hint={t("field.idHint")} name="id" required />
      <Choice label={t("field.role")} name="role" options={labelled("role", ["operator", "admin"])} />
      {ids.length > 1 && (
        <fieldset>
          <legend>{t("invite.cities")}</legend>
          {ids.map((id) => (
            <Check key={id} label={cityName(id)} name={`city-${id}`} />
          ))}
        </fieldset>
      )}
    </InviteButton>
  );
  const parts: [string, string][] = [
    ["staff", t("nav.staff")],
    ["driver", t("nav.drivers")],
    ["rider", t("staff.riders")],
    ["invitations", t("invite.open")],
  ];
  return (
    <Sheet title={isAdmin() ? t("nav.staff") : t("signIns.title")} tools={isAdmin() && invite}>
      <Segments
        value={part}
        onChoose={setPart}
        options={parts.filter(([name]) => isAdmin() || name === "driver" || name === "invitations")}
      />
      {part === "invitations" ? <Invitations /> : <SignIns of={part} />}
    </Sheet>
  );
}
