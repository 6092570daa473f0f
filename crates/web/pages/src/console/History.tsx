import { Download } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api, saveCsv } from "../api/client";
import { usePages } from "../api/resource";
import { city } from "../api/site";
import type { Ride } from "../api/types";
import { label, t } from "../i18n";
import { link, route } from "../shell/address";
import { latinDigits } from "../text/digits";
import { moment, today } from "../text/format";
import { addDays } from "../text/when";
import { priceOf } from "../trip/Fare";
import { Itinerary, Status } from "../trip/Itinerary";
import { usePeriod } from "../trip/Statement";
import { wantedAt } from "../trip/status";
import { Button } from "../ui/Button";
import { Choice, Field, labelled } from "../ui/Field";
import { Empty, Loaded, Pager } from "../ui/States";
import { Table } from "../ui/Table";
import { Sheet } from "./Sheet";

const STATUSES: Ride["status"][] = [
  "REQUESTED",
  "MATCHING",
  "ACCEPTED",
  "ARRIVED",
  "ON_TRIP",
  "COMPLETED",
  "PAID",
  "CANCELLED",
  "NO_DRIVER",
];
const PAYMENT_STATUSES: Ride["payment_status"][] = [
  "pending",
  "paid",
  "billed",
  "owed",
  "declined",
  "refund_due",
  "partly_refunded",
  "refunded",
];

export function History(): JSX.Element {
  const { id } = city();
  const [period, dates] = usePeriod(addDays(today(), -7), addDays(today(), 30));
  const [filters, setFilters] = useState<Record<string, string>>({ driver_id: route.peek()[1] ?? "" });
  const set = (name: string) => (value: string) => setFilters({ ...filters, [name]: latinDigits(value.trim()) });
  const query = { ...period, ...filters };
  const pages = usePages(query, (cursor) => api.get("/v1/cities/{id}/history", { id, query: { ...query, cursor } }), {
    delayMs: 250,
    keep: true,
  });
  const any = ["", t("filter.any")] as const;
  return (
    <Sheet
      title={t("rides.title")}
      tools={
        <Button
          icon={Download}
          action={() => saveCsv(`rides-${period.from}`, "/v1/cities/{id}/history", { id, query })}
        >
          {t("action.csv")}
        </Button>
      }
    >
      <div class="filters">
        {dates}
        <Choice label={t("field.status")} options={[any, ...labelled("status", STATUSES)]} onChoose={set("status")} />
        <Choice
          label={t("field.payment")}
          options={[any, ...labelled("paid", PAYMENT_STATUSES)]}
          onChoose={set("payment_status")}
        />
        <Choice
          label={t("field.channel")}
          options={[any, ...labelled("channel", ["app", "phone", "street"])]}
          onChoose={set("channel")}
        />
        <Field label={t("field.phone")} type="tel" onText={set("phone")} />
        <Field label={t("field.driverId")} initial={filters.driver_id} onText={set("driver_id")} />
      </div>
      <Loaded from={pages}>
        {({ rides }) =>
          rides.length === 0 ? (
            <Empty>{pages.next ? t("rides.further") : t("rides.noMatch")}</Empty>
          ) : (
            <Table
              title={t("rides.title")}
              rows={rides}
              keyOf={({ ride_id }) => ride_id}
              columns={[
                [t("field.time"), (ride) => <a href={link("rides", ride.ride_id)}>{moment(wantedAt(ride))}</a>],
                [t("role.rider"), (ride) => ride.contact?.name ?? label("channel", ride.channel)],
                [t("trip.title"), (ride) => <Itinerary trip={ride} isBrief />],
                [t("field.driver"), ({ driver }) => driver?.name],
                [t("field.status"), (ride) => <Status of={ride} />],
                [
                  t("field.payment"),
                  ({ payment, payment_status }) => (
                    <>
                      {label("payment", payment)} <small>{label("paid", payment_status)}</small>
                    </>
                  ),
                ],
                [t("entry.fare"), priceOf, "end"],
              ]}
            />
          )
        }
      </Loaded>
      <Pager of={pages} />
    </Sheet>
  );
}
