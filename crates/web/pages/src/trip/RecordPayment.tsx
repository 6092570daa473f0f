import type { JSX } from "preact";
import { api } from "../api/client";
import { page } from "../api/session";
import type { Ride } from "../api/types";
import { t } from "../i18n";
import { FormButton } from "../ui/Dialog";
import type { Entries } from "../ui/Entries";
import { AmountField, Choice, Field, labelled } from "../ui/Field";

/** For staff and drivers. A street hail owes nothing, but its terminal payment may prove to have gone to the firm. */
export function RecordPaymentButton({ ride }: { ride: Ride }): JSX.Element | null {
  const { ride_id: id, owed, fare, channel, payment } = ride;
  const isStaff = page === "console";
  if (!fare || (owed === 0 && !(channel === "street" && payment === "external"))) return null;
  const record = (form: Entries): Promise<unknown> =>
    api.post("/v1/rides/{id}/payments", {
      id,
      body: {
        method: form.text("method") as "cash",
        amount: form.amount("amount"),
        reference: form.optional("reference"),
        received_by: form.optional("receiver") as "firm",
      },
    });
  const methods = labelled("payment", owed > 0 ? ["cash", "external"] : ["external"]);
  return (
    <FormButton title={t("pay.record")} look={isStaff ? undefined : "primary"} onSubmit={record}>
      <div class="columns">
        <Choice label={t("field.payment")} name="method" options={methods} initial={payment} />
        {isStaff && (
          <Choice label={t("desk.receiver")} name="receiver" options={labelled("role", ["firm", "driver"])} />
        )}
      </div>
      <AmountField label={t("field.amount")} name="amount" initial={owed || fare.total} required />
      <Field label={t("field.reference")} name="reference" />
    </FormButton>
  );
}
