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
  const taxNumber = business?.tax_number && `${t("field.taxNumber|Tax number")} ${business.tax_number}`;
  return [business?.name, business?.address, taxNumber].filter(Boolean).join(", ");
}

function Receipt({ ride }: { ride: Ride }): JSX.Element {
  const [id, place] = [ride.ride_id, city(ride.city)];
  const ifAny = (amount: number): string => (amount ? money(amount, place) : "");
  return (
    <Loaded from={useResource(id, () => api.get("/v1/rides/{id}/receipt", { id }))}>
      {(receipt) => (
        <div class="stack">
          <Facts of={[
            [t("receipt.firm|Issued by"), described(receipt.firm)],
            [t("receipt.number|Number"), id],
            [t("field.date|Date"), fullDate(receipt.ended_at ?? ride.booked_at, place)],
            [t("receipt.customer|Customer"), described(receipt.customer)],
            [t("field.driver|Driver"), described(receipt.driver)],
            [t("field.plate|Plate"), receipt.plate],
            [t("trip.title|Trip"), receipt.distance_m && `${distance(receipt.distance_m)} · ${minutes(receipt.duration_s ?? 0)}`],
          ]} />
          <Itinerary trip={ride} />
          <FareLines fare={receipt.fare} place={place} />
          <Facts of={[
            [t("receipt.tax|Of which tax, {percent}%", { percent: typedDecimal(receipt.tax_percent) }), ifAny(receipt.fare.tax)],
            [t("entry.tip"), ifAny(receipt.tip)],
            [t("receipt.paid|Paid"), ifAny(receipt.paid)],
            [t("receipt.refunded|Refunded"), ifAny(receipt.refunded)],
            [t("receipt.owed|Still to pay"), ifAny(receipt.owed)],
            [t("field.payment|Payment"), `${label("payment", receipt.payment)} · ${label("paid", receipt.payment_status)}`],
          ]} />
          <div class="columns">
            <Button icon={Printer} onClick={() => print()}>{t("action.print|Print")}</Button>
            <Button icon={Download} action={() => saveCsv(id, "/v1/rides/{id}/receipt", { id })}>{t("action.csv|Save as CSV")}</Button>
          </div>
        </div>
      )}
    </Loaded>
  );
}

export function ReceiptButton({ ride }: { ride: Ride }): JSX.Element | null {
  return ride.fare ? <DialogButton title={t("receipt.title|Receipt")} icon={ReceiptText}>{() => <Receipt ride={ride} />}</DialogButton> : null;
}
