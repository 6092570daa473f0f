import { Download, Printer, ReceiptText } from "lucide-preact";
import type { JSX } from "preact";
import { api, saveCsv } from "../api/client";
import { useResource } from "../api/resource";
import { city } from "../api/site";
import type { Ride, Schemas } from "../api/types";
import { label, t } from "../i18n";
import { distance, fullDate, minutes, money, typedDecimal } from "../text/format";
import { Button } from "../ui/Button";
import { DialogButton } from "../ui/Dialog";
import { Loaded } from "../ui/States";
import { Facts } from "../ui/Table";
import { FareLines } from "./Fare";
import { Itinerary } from "./Itinerary";

function described(business: Schemas["Business"] | null | undefined): string {
  const taxNumber = business?.tax_number && `${t("field.taxNumber")} ${business.tax_number}`;
  return [business?.name, business?.address, taxNumber].filter(Boolean).join(", ");
}

function Receipt({ ride }: { ride: Ride }): JSX.Element {
  const [id, place] = [ride.ride_id, city(ride.city)];
  const ifAny = (amount: number): string => (amount ? money(amount, place) : "");
  return (
    <Loaded from={useResource(id, () => api.get("/v1/rides/{id}/receipt", { id }))}>
      {(receipt) => (
        <div class="stack">
          <Facts
            of={[
              [t("receipt.firm"), described(receipt.firm)],
              [t("receipt.number"), id],
              [t("field.date"), fullDate(receipt.ended_at ?? ride.booked_at, place)],
              [t("receipt.customer"), described(receipt.customer)],
              [t("field.driver"), described(receipt.driver)],
              [t("field.plate"), receipt.plate],
              [
                t("trip.title"),
                receipt.distance_m && `${distance(receipt.distance_m)} · ${minutes(receipt.duration_s ?? 0)}`,
              ],
            ]}
          />
          <Itinerary trip={ride} />
          <FareLines fare={receipt.fare} place={place} />
          <Facts
            of={[
              [t("receipt.tax", { percent: typedDecimal(receipt.tax_percent) }), ifAny(receipt.fare.tax)],
              [t("entry.tip"), ifAny(receipt.tip)],
              [t("receipt.paid"), ifAny(receipt.paid)],
              [t("receipt.refunded"), ifAny(receipt.refunded)],
              [t("receipt.owed"), ifAny(receipt.owed)],
              [t("field.payment"), `${label("payment", receipt.payment)} · ${label("paid", receipt.payment_status)}`],
            ]}
          />
          <div class="columns">
            <Button icon={Printer} onClick={() => print()}>
              {t("action.print")}
            </Button>
            <Button icon={Download} action={() => saveCsv(id, "/v1/rides/{id}/receipt", { id })}>
              {t("action.csv")}
            </Button>
          </div>
        </div>
      )}
    </Loaded>
  );
}

export function ReceiptButton({ ride }: { ride: Ride }): JSX.Element | null {
  return ride.fare ? (
    <DialogButton title={t("receipt.title")} icon={ReceiptText}>
      {() => <Receipt ride={ride} />}
    </DialogButton>
  ) : null;
}
