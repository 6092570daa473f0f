import { Building2, CreditCard, Plus, Trash2 } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { api } from "../api/client";
import { usePages, useResource } from "../api/resource";
import { city, site } from "../api/site";
import { label, t } from "../i18n";
import { Paper } from "../shell/PhoneLayout";
import { money } from "../text/format";
import { RideList } from "../trip/RideList";
import { DialogButton, FormButton } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { Loaded, Notice } from "../ui/States";
import { loadStripe, orThrow } from "./stripe";
import { cardName, useWallet } from "./wallet";

function NewCard({ onSaved }: { onSaved: () => void }): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const confirmed = useRef<string | undefined>(undefined);
  const setup = useResource(
    "setup",
    async () => {
      const { client_secret, publishable_key } = await api.post("/v1/rider/card-setups");
      const stripe = await loadStripe(publishable_key);
      return { client_secret, stripe, card: stripe.elements().create("card") };
    },
    { isFixed: true },
  );
  const card = setup.data?.card;
  useEffect(() => {
    if (frame.current) card?.mount(frame.current);
    return () => card?.destroy();
  }, [card]);
  return (
    <Loaded from={setup}>
      {({ client_secret, stripe, card }) => (
        <Form
          submit={t("action.save")}
          onSubmit={async () => {
            // Stripe confirms a setup only once, and saving it here may need a second try.
            confirmed.current ??= orThrow(
              await stripe.confirmCardSetup(client_secret, { payment_method: { card } }),
            ).setupIntent?.payment_method;
            await api.post("/v1/rider/cards", { body: { payment_method: confirmed.current ?? "" } });
            onSaved();
          }}
        >
          <div class="card-frame" ref={frame} />
          <p class="muted">{t("wallet.private")}</p>
        </Form>
      )}
    </Loaded>
  );
}

function Debts({ owed }: { owed: number }): JSX.Element {
  const pages = usePages("owed", (cursor) => api.get("/v1/rider/rides", { query: { cursor, payment_status: "owed" } }));
  return (
    <>
      <Notice tone="warn">{t("wallet.owed", { amount: money(owed) })}</Notice>
      <RideList pages={pages} />
    </>
  );
}

export function WalletView(): JSX.Element {
  return (
    <Paper title={t("field.payment")}>
      <Loaded from={useWallet(city().id)}>
        {({ owed, methods, cards, accounts }) => (
          <>
            {owed > 0 && <Debts owed={owed} />}
            {methods
              .filter((method) => method === "cash" || method === "external")
              .map((method) => (
                <div key={method} class="card">
                  <strong>{label("payment", method)}</strong>
                  <p class="muted">{t("wallet.inCar")}</p>
                </div>
              ))}
            {accounts.map(({ account_id, name }) => (
              <div key={account_id} class="card row">
                <Building2 aria-hidden="true" /> <strong>{name}</strong>
              </div>
            ))}
            {cards.map((card) => (
              <div key={card.card_id} class="card row">
                <CreditCard aria-hidden="true" />
                <strong class="grow">{cardName(card)}</strong>
                <span class="muted">
                  {card.expiry_month}/{card.expiry_year}
                </span>
                <FormButton
                  title={t("wallet.remove")}
                  icon={Trash2}
                  isIconOnly
                  onSubmit={() => api.delete("/v1/rider/cards/{id}", { id: card.card_id })}
                >
                  <p>{cardName(card)}</p>
                </FormButton>
              </div>
            ))}
            {site.value?.cards && (
              <DialogButton title={t("wallet.add")} icon={Plus}>
                {(close) => <NewCard onSaved={close} />}
              </DialogButton>
            )}
          </>
        )}
      </Loaded>
    </Paper>
  );
}
