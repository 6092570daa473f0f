import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { api } from "../api/client";
import { t } from "../i18n";
import { distance, minutes, moment, money, number } from "../text/format";
import { Itinerary, needsOf } from "../trip/Itinerary";
import { stars } from "../trip/Rating";
import { Button } from "../ui/Button";
import { useNowMs } from "../ui/clock";
import { Badge } from "../ui/States";
import { chime } from "./phone";
import { command, offer as currentOffer } from "./shift";

const CHIME_EVERY_MS = 3000;

export function OfferCard({ offer }: { offer: NonNullable<typeof currentOffer.value> }): JSX.Element | null {
  const { offer_id: id, fare, dropoff, pricing, surge, pickup_at } = offer;
  const leftMs = offer.endsAtMs - useNowMs(Date.now);
  const isOpen = leftMs > 0;
  const card = useRef<HTMLElement>(null);
  useEffect(() => {
    if (!isOpen) {
      currentOffer.value = undefined;
      return;
    }
    chime();
    card.current?.focus();
    const timer = setInterval(chime, CHIME_EVERY_MS);
    return () => clearInterval(timer);
  }, [isOpen]);
  if (!isOpen) return null;
  const details = [
    dropoff && `${distance(offer.distance_m)} · ${minutes(offer.duration_s)}`,
    stars(offer.rider_rating),
    needsOf(offer),
    pickup_at && moment(pickup_at),
  ];
  return (
    <section class="offer stack" aria-label={t("offer.title")} tabIndex={-1} ref={card}>
      <div class="spread">
        <div>
          <h2>
            {dropoff ? (pricing === "upfront" ? "" : "≈ ") + money(fare.total) : t("fare.byMeter")}{" "}
            {surge > 1 && <Badge tone="warn">×{number(surge)}</Badge>}
          </h2>
          <p>{offer.back_to_back ? t("offer.afterTrip") : t("offer.away", { time: minutes(offer.pickup_eta_s) })}</p>
        </div>
        <span class="countdown" role="timer" aria-label={t("offer.left")} style={{ "--left": leftMs / offer.lastsMs }}>
          {number(Math.ceil(leftMs / 1000))}
        </span>
      </div>
      <Itinerary trip={offer} />
      <p class="muted">{details.filter(Boolean).join(" · ")}</p>
      <div class="offer-buttons">
        <Button size="large" action={() => command(api.post("/v1/offers/{id}/decline", { id }))}>
          {t("offer.decline")}
        </Button>
        <Button size="large" look="primary" action={() => command(api.post("/v1/offers/{id}/accept", { id }))}>
          {t("offer.accept")}
        </Button>
      </div>
    </section>
  );
}
