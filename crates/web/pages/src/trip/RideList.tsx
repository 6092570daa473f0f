import { History } from "lucide-preact";
import type { JSX } from "preact";
import type { Paged } from "../api/resource";
import { city } from "../api/site";
import type { Ride } from "../api/types";
import { t } from "../i18n";
import { link } from "../shell/address";
import { moment } from "../text/format";
import { Badge, Empty, Loaded, Notice, Pager } from "../ui/States";
import { priceOf } from "./Fare";
import { Itinerary, Status } from "./Itinerary";
import { wantedAt } from "./status";

/** A rider's or a driver's own rides. */
export function RideList({ pages }: { pages: Paged<{ rides: Ride[]; missing_cities?: string[] }> }): JSX.Element {
  return (
    <>
      {!!pages.data?.missing_cities?.length && <Notice tone="warn">{t("rides.someMissing")}</Notice>}
      <Loaded from={pages}>
        {({ rides }) =>
          rides.length === 0 ? (
            <Empty icon={History}>{t("rides.none")}</Empty>
          ) : (
            rides.map((ride) => (
              <a key={ride.ride_id} class="card stack tight" href={link("rides", ride.ride_id)}>
                <div class="spread">
                  <strong>{moment(wantedAt(ride), city(ride.city))}</strong>
                  <strong>{priceOf(ride)}</strong>
                </div>
                <Itinerary trip={ride} isBrief />
                <div class="row">
                  <Status of={ride} />
                  {ride.payment_status === "owed" && <Badge tone="bad">{t("paid.owed")}</Badge>}
                </div>
              </a>
            ))
          )
        }
      </Loaded>
      <Pager of={pages} />
    </>
  );
}
