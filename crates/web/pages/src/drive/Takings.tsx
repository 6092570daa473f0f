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
import { RecordPaymentButton } from "../trip/RecordPayment";
import { isActive, isFinished, wantedAt } from "../trip/status";
import { Loaded, Notice } from "../ui/States";
import { GiveUpButton } from "./Job";

const REFRESH_MS = 3000;

function Ending({ ride }: { ride: Ride }): JSX.Element {
  const { fare, payment } = ride;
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
      {inCar && <RecordPaymentButton ride={ride} />}
    </>
  );
}

type Props = { id: string; detail?: "fare" | "usual" | "whole" };

/** What a trip brought, and with more `detail`, all else that its driver can see of it. */
export function Takings({ id, detail = "usual" }: Props): JSX.Element {
  return (
    <Loaded from={useResource(id, () => api.get("/v1/rides/{id}", { id }), { everyMs: REFRESH_MS })}>
      {(ride) => (
        <>
          {isFinished(ride) && <Ending ride={ride} />}
          {detail !== "fare" && isFinished(ride) && ride.channel === "app" && (
            <Rating ride={ride} question={t("rating.rider")} given={ride.rating_by_driver} />
          )}
          {detail === "whole" && (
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
          {detail !== "fare" && <ReceiptButton ride={ride} />}
        </>
      )}
    </Loaded>
  );
}
