import { HandCoins } from "lucide-preact";
import type { JSX } from "preact";
import { api } from "../../api/client";
import { city } from "../../api/site";
import { t } from "../../i18n";
import { money } from "../../text/format";
import { FormButton } from "../../ui/Dialog";
import type { Entries } from "../../ui/Entries";
import { AmountField, Choice, Field } from "../../ui/Field";
import { toast } from "../../ui/Toasts";

export function Balance({ amount }: { amount: number }): JSX.Element {
  return <span class={amount < 0 ? "owing" : undefined}>{money(amount)}</span>;
}

type Props = { party: { driver_id: string } | { account_id: string }; name: string; balance: number };

export function SettleButton({ party, name, balance }: Props): JSX.Element {
  const settle = async (form: Entries): Promise<void> => {
    const body = {
      ...party,
      direction: form.text("direction") as "to_firm",
      amount: form.amount("amount") ?? 0,
      reference: form.optional("reference"),
    };
    const receipt = await api.post("/v1/cities/{id}/settlements", { id: city().id, body });
    toast(t("settle.done", { amount: money(receipt.balance) }));
  };
  return (
    <FormButton title={t("settle.title")} text={t("settle.short")} icon={HandCoins} onSubmit={settle}>
      <Choice
        label={t("settle.direction")}
        name="direction"
        initial={balance > 0 ? "from_firm" : "to_firm"}
        options={[
          ["to_firm", t("settle.toFirm", { name })],
          ["from_firm", t("settle.fromFirm", { name })],
        ]}
      />
      <AmountField label={t("field.amount")} name="amount" initial={Math.abs(balance)} required takesFocus />
      <Field label={t("field.reference")} name="reference" hint={t("settle.referenceHint")} />
    </FormButton>
  );
}
