import type { JSX } from "preact";
import { city } from "../api/site";
import type { City, Quote, Ride, Schemas } from "../api/types";
import { label, t } from "../i18n";
import { minutes, money } from "../text/format";
import { Facts } from "../ui/Table";
import { isActive } from "./status";

export function FareLines({ fare, place }: { fare: Schemas["Fare"]; place: City }): JSX.Element {
  const lines = fare.lines.map((line): [string, string] => [
    label("line", line.kind) + (line.label ? ` (${line.label})` : ""),
    money(line.amount, place),
  ]);
  return <Facts of={[...lines, [t("fare.total"), money(fare.total, place), "total"]]} />;
}

export function quotedPrice({ fare_min, fare_max, city: id }: Quote): string {
  const [least, most] = [money(fare_min, city(id)), money(fare_max, city(id))];
  return least === most ? least : `${least}–${most}`;
}

/** What a ride cost, or is expected to. */
export function priceOf(ride: Ride): string {
  if (ride.fare) return money(ride.fare.total, city(ride.city));
  if (!isActive(ride)) return "";
  if (!ride.dropoff) return t("fare.byMeter");
  return (ride.pricing === "upfront" ? "" : "≈ ") + money(ride.quoted_fare.total, city(ride.city));
}

export function outlook({ pickup_at, pickup_eta_s, backlog_wait_s, duration_s }: Quote): string {
  const trip = duration_s ? t("book.tripTime", { time: minutes(duration_s) }) : "";
  if (pickup_at) return trip;
  if (backlog_wait_s) return t("book.backlog", { time: minutes(backlog_wait_s) });
  return [pickup_eta_s == null ? t("book.noCar") : t("book.away", { time: minutes(pickup_eta_s) }), trip]
    .filter(Boolean)
    .join(" · ");
}
