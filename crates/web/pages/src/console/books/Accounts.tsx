import { Building2, FileText, Pencil, Plus } from "lucide-preact";
import type { JSX } from "preact";
import { api, saveCsv } from "../../api/client";
import { usePages } from "../../api/resource";
import { city } from "../../api/site";
import type { Schemas } from "../../api/types";
import { t } from "../../i18n";
import { Statement } from "../../trip/Statement";
import { DialogButton, FormButton } from "../../ui/Dialog";
import type { Entries } from "../../ui/Entries";
import { Check, Field } from "../../ui/Field";
import { Badge, Empty, Loaded, Pager } from "../../ui/States";
import { Table } from "../../ui/Table";
import { isAdmin } from "../role";
import { Sheet } from "../Sheet";
import { Balance, SettleButton } from "./Settle";

function AccountButton({ company }: { company?: Schemas["Company"] }): JSX.Element | null {
  const save = (form: Entries): Promise<unknown> => {
    const body = {
      name: form.text("name"),
      address: form.optional("address"),
      tax_number: form.optional("tax"),
      riders: form.list("riders"),
      closed: form.flag("closed"),
      version: company?.version ?? 0,
    };
    return api.put("/v1/cities/{id}/accounts/{account}", { id: city().id, account: form.text("id"), body });
  };
  return isAdmin() ? (
    <FormButton
      title={company ? t("action.edit") : t("accounts.add")}
      look={company ? undefined : "primary"}
      icon={company ? Pencil : Plus}
      submit={t("action.save")}
      onSubmit={save}
    >
      <Field label={t("field.label")} name="name" initial={company?.name} required takesFocus />
      <Field
        label={t("field.id")}
        hint={t("field.idHint")}
        name="id"
        initial={company?.account_id}
        readOnly={!!company}
        required
      />
      <Field label={t("field.address")} name="address" initial={company?.address} />
      <Field label={t("field.taxNumber")} name="tax" initial={company?.tax_number} />
      <Field
        label={t("accounts.riders")}
        hint={t("accounts.ridersHint")}
        name="riders"
        initial={company?.riders.join(", ")}
      />
      {company && <Check label={t("accounts.closed")} name="closed" initial={company.closed} />}
    </FormButton>
  ) : null;
}

function Actions({ company }: { company: Schemas["Company"] }): JSX.Element {
  const ids = { id: city().id, account: company.account_id };
  const path = "/v1/cities/{id}/accounts/{account}/statement";
  return (
    <div class="row compact">
      <DialogButton
        title={`${t("statement.title")} · ${company.name}`}
        text={t("statement.title")}
        icon={FileText}
        isWide
      >
        {() => (
          <Statement
            load={(query) => api.get(path, { ...ids, query })}
            save={(query) => saveCsv(`${ids.account}-${query.from}`, path, { ...ids, query })}
          />
        )}
      </DialogButton>
      <SettleButton party={{ account_id: company.account_id }} name={company.name} balance={company.balance} />
      <AccountButton company={company} />
    </div>
  );
}

export function Accounts(): JSX.Element {
  const { id } = city();
  const pages = usePages(id, (cursor) => api.get("/v1/cities/{id}/accounts", { id, query: { cursor } }));
  return (
    <Sheet title={t("accounts.title")} tools={<AccountButton />}>
      <Loaded from={pages}>
        {({ accounts }) =>
          accounts.length === 0 ? (
            <Empty icon={Building2}>{t("accounts.none")}</Empty>
          ) : (
            <Table
              title={t("accounts.title")}
              rows={accounts}
              keyOf={({ account_id }) => account_id}
              columns={[
                [
                  t("field.label"),
                  ({ name, account_id, closed }) => (
                    <>
                      {name} <small>{account_id}</small> {closed && <Badge>{t("accounts.closed")}</Badge>}
                    </>
                  ),
                ],
                [t("field.balance"), ({ balance }) => <Balance amount={balance} />, "end"],
                [t("field.action"), (company) => <Actions company={company} />, "end"],
              ]}
            />
          )
        }
      </Loaded>
      <Pager of={pages} />
    </Sheet>
  );
}
