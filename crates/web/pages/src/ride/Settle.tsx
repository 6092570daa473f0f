import { HandCoins } from "lucide-preact";
import type { JSX } from "preact";
import { api } from "../api/client";
import { city } from "../api/site";
import type { Ride } from "../api/types";
import { label, t } from "../i18n";
import { link } from "../shell/address";
import { money } from "../text/format";
import { isActive, isFinished } from "../trip/status";
import { Button } from "../ui/Button";
import { FormButton } from "../ui/Dialog";
import { AmountField, Choice } from "../ui/Field";
import { Notice } from "../ui/States";
import { loadStripe, orThrow } from "./stripe";
import { cardName, type Wallet } from "./wallet";

async function confirmWithBank(id: string): Promise<void> {
  const [{ client_secret }, { publishable_key }] = await Promise.all([
    api.get("/v1/rides/{id}/payment", { id }),
    api.post("/v1/rider/card-setups"),
  ]);
  if (client_secret)
    orThrow(await (await loadStripe(publishable_key)).handleNextAction({ clientSecret: client_secret }));
  // This makes the server ask Stripe now, where it has no webhook to tell it.
  await api.get("/v1/rides/{id}/payment", { id });
}

/** Whatever the ride's payment needs from the rider. */
export function PaymentNotice({ ride, wallet }: { ride: Ride; wallet: Wallet | undefined }): JSX.Element | null {
  const id = ride.ride_id;
  const amount = money(ride.owed, city(ride.city));
  if (ride.payment_status === "action_required") {
    return (
      <Notice tone="warn">
        <span>{t("pay.bank")}</span>
        <Button look="primary" action={() => confirmWithBank(id)}>
          {t("pay.confirm")}
        </Button>
      </Notice>
    );
  }
  if (isActive(ride))
    return ride.payment_status === "declined" ? <Notice tone="bad">{t("pay.declined")}</Notice> : null;
  if (ride.owed === 0) return null;
  return (
    <Notice tone="warn">
      <span>{t("pay.due", { amount })}</span>
      {/* A pending payment may have been made in the car, and not yet recorded. */}
      {ride.payment_status !== "pending" &&
        wallet?.methods.includes("card") &&
        (wallet.cards.length === 0 ? (
          <a href={link("wallet")}>{t("wallet.add")}</a>
        ) : (
          <FormButton
            title={t("pay.byCard")}
            look="primary"
            onSubmit={(form) =>
              api.post("/v1/rides/{id}/payments", { id, body: { method: "card", card_id: form.text("card") } })
            }
          >
            <Choice
              label={t("payment.card")}
              name="card"
              options={wallet.cards.map((card) => [card.card_id, cardName(card)])}
            />
          </FormButton>
        ))}
    </Notice>
  );
}

export function TipButton({ ride }: { ride: Ride }): JSX.Element | null {
  const place = city(ride.city);
  return isFinished(ride) && ride.fare && ride.tip === 0 && ride.payment !== "account" ? (
    <FormButton
      title={t("pay.tip")}
      icon={HandCoins}
      onSubmit={(form) =>
        api.post("/v1/rides/{id}/tip", { id: ride.ride_id, body: { amount: form.amount("amount", place) ?? 0 } })
      }
    >
      <AmountField
        label={t("field.amount")}
        name="amount"
        place={place}
        hint={label("payment", ride.payment)}
        required
        takesFocus
      />
    </FormButton>
  ) : null;
}
