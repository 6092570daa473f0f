import { CalendarClock } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { api } from "../api/client";
import { usePages, useResource } from "../api/resource";
import type { Trip } from "../api/types";
import { t } from "../i18n";
import { Paper } from "../shell/PhoneLayout";
import { moment, money } from "../text/format";
import { Itinerary, needsOf } from "../trip/Itinerary";
import { Button } from "../ui/Button";
import { Empty, Loaded, Pager } from "../ui/States";
import { GiveUpButton } from "./Job";
import { command } from "./shift";

const REFRESH_MS = 15_000;

function Card({ trip, children }: { trip: Trip; children: ComponentChildren }): JSX.Element {
  return (
    <article class="card stack tight">
      <div class="spread">
        <strong>{trip.pickup_at && moment(trip.pickup_at)}</strong>
        <strong>{trip.dropoff ? money(trip.quoted_fare.total) : t("fare.byMeter")}</strong>
      </div>
      <Itinerary trip={trip} />
      <div class="spread">
        <span class="muted">{needsOf(trip)}</span>
        {children}
      </div>
    </article>
  );
}

export function Bookings({ claimedIds }: { claimedIds: string[] }): JSX.Element {
  const claimed = useResource(
    claimedIds,
    () => Promise.all(claimedIds.map((id) => api.get("/v1/rides/{id}", { id }))),
    { keep: true },
  );
  const open = usePages("open", (cursor) => api.get("/v1/driver/bookings", { query: { cursor } }), {
    everyMs: REFRESH_MS,
  });
  return (
    <Paper title={t("bookings.title")}>
      {claimedIds.length > 0 && (
        <>
          <h3>{t("bookings.mine")}</h3>
          <Loaded from={claimed}>
            {(rides) =>
              rides.map((ride) => (
                <Card key={ride.ride_id} trip={ride}>
                  <GiveUpButton id={ride.ride_id} />
                </Card>
              ))
            }
          </Loaded>
          <h3>{t("bookings.open")}</h3>
        </>
      )}
      <Loaded from={open}>
        {({ bookings }) =>
          bookings.length === 0 ? (
            <Empty icon={CalendarClock}>{t("bookings.none")}</Empty>
          ) : (
            bookings.map((booking) => (
              <Card key={booking.ride_id} trip={booking}>
                <Button
                  look="primary"
                  action={() => command(api.post("/v1/rides/{id}/claim", { id: booking.ride_id }))}
                >
                  {t("bookings.claim")}
                </Button>
              </Card>
            ))
          )
        }
      </Loaded>
      <Pager of={open} />
    </Paper>
  );
}
