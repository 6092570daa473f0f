import type { JSX } from "preact";
import { api } from "../api/client";
import { useResource } from "../api/resource";
import { city } from "../api/site";
import type { Ride } from "../api/types";
import { label, t } from "../i18n";
import { moment, money } from "../text/format";
import { FareLines } from "../trip/Fare";
import { Itinerary, Status } from "../trip/Itinerary";
import { Rating } from "../trip/Rating";
import { ReceiptButton } from "../trip/Receipt";
import { isActive, isFinished, wantedAt } from "../trip/status";
import { FormButton } from "../ui/Dialog";
import { AmountField, Choice, Field, labelled } from "../ui/Field";
import { Loaded, Notice } from "../ui/States";
import { GiveUpButton } from "./Job";

const REFRESH_MS = 3000;

function Ending({ ride }: { ride: Ride }): JSX.Element {
  const { ride_id: id, fare, payment } = ride;
  if (!fare) return <Notice>{t("fare.pending")}</Notice>;
  const inCar = payment === "cash" || payment === "external";
  return (
    <>
      <div>
        <p class="muted">
          {inCar
            ? t("drive.collect", { method: label("payment", payment) })
            : t("drive.nothingToCollect", { method: label("payment", payment) })}
        </p>
        <p class="takings">{money(fare.total)}</p>
      </div>
      {inCar && ride.owed > 0 && (
        <FormButton
          title={t("pay.record")}
          look="primary"
          onSubmit={(form) =>
            api.post("/v1/rides/{id}/payments", {
              id,
              body: {
                method: form.text("method") as "cash",
                amount: form.amount("amount"),
                reference: form.optional("reference"),
              },
            })
          }
        >
          <Choice
            label={t("field.payment")}
            name="method"
            options={labelled("payment", ["external", "cash"])}
            initial={payment}
          />
          <AmountField label={t("field.amount")} name="amount" initial={ride.owed} required />
          <Field label={t("field.reference")} name="reference" />
        </FormButton>
      )}
      {ride.channel === "app" && <Rating ride={ride} question={t("rating.rider")} given={ride.rating_by_driver} />}
    </>
  );
}

/** What a trip brought. `isWhole` adds all else that its driver can see of it. */
export function Takings({ id, isWhole }: { id: string; isWhole?: boolean }): JSX.Element {
  return (
    <Loaded from={useResource(id, () => api.get("/v1/rides/{id}", { id }), { everyMs: REFRESH_MS })}>
      {(ride) => (
        <>
          {isFinished(ride) && <Ending ride={ride} />}
          {isWhole && (
            <>
              <div class="spread">
                <strong>{moment(wantedAt(ride))}</strong>
                <Status of={ride} />
              </div>
              <Itinerary trip={ride} />
              <FareLines fare={ride.fare ?? ride.quoted_fare} place={city(ride.city)} />
              {isActive(ride) && ride.status !== "ON_TRIP" && <GiveUpButton id={id} />}
            </>
          )}
          <ReceiptButton ride={ride} />
        </>
      )}
    </Loaded>
  );
}
