import type { JSX } from "preact";
import type { Ride, Schemas } from "../api/types";
import { label, t } from "../i18n";
import { type Sighting, STALE_AFTER_S, sightingOf } from "../map/reckoning";
import { duration, minutes } from "../text/format";
import { useNowMs } from "../ui/clock";

/** The latest word of the other party. */
export type News = { sighting?: Sighting; etaS?: number | null };

export function newsOf(position: Schemas["PositionEvent"] | null | undefined): News {
  return position ? { sighting: sightingOf(position), etaS: position.eta_s } : {};
}

/** How a ride stands, for whoever waits for it. */
export function Approach({ status, news: { sighting, etaS } }: { status: Ride["status"]; news: News }): JSX.Element {
  const nowMs = useNowMs(Date.now);
  const ageS = sighting ? (nowMs - sighting.takenAtMs) / 1000 : 0;
  const isMoving = status === "ACCEPTED" || status === "ON_TRIP";
  return (
    <>
      <div class="spread">
        <h2 aria-live="polite">{label("headline", status)}</h2>
        {isMoving && etaS != null && <strong class="eta">{minutes(etaS)}</strong>}
      </div>
      {status === "MATCHING" && <div class="searching" />}
      {ageS > STALE_AFTER_S && <p class="notice warn">{t("trip.lastSeen", { time: duration(ageS) })}</p>}
    </>
  );
}

export function DriverCard({
  name,
  plate,
  detail,
}: {
  name: string;
  plate?: string | null;
  detail: string;
}): JSX.Element {
  return (
    <div class="person">
      <span class="avatar" aria-hidden="true">
        {[...name][0]}
      </span>
      <div>
        <strong>{name}</strong>
        <p class="muted">{detail}</p>
      </div>
      {plate && <span class="plate">{plate}</span>}
    </div>
  );
}
