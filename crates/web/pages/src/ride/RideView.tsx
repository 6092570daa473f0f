import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { api } from "../api/client";
import { Failure } from "../api/failure";
import { announceChange, useResource } from "../api/resource";
import { city } from "../api/site";
import type { Ride } from "../api/types";
import { label, t } from "../i18n";
import { MapView } from "../map/MapView";
import { locateIfAllowed } from "../map/whereabouts";
import { link } from "../shell/address";
import { MapAndSheet } from "../shell/PhoneLayout";
import { moment, money } from "../text/format";
import { Approach, DriverCard, type News } from "../trip/Approach";
import { ContactButtons, LastMessage } from "../trip/Contact";
import { EditButton } from "../trip/EditRide";
import { priceOf } from "../trip/Fare";
import { Itinerary } from "../trip/Itinerary";
import { Rating, stars } from "../trip/Rating";
import { ReceiptButton } from "../trip/Receipt";
import { RideOnMap } from "../trip/RideOnMap";
import { ShareButton } from "../trip/Share";
import { isActive, isBeforeTrip, isFinished, isRunning } from "../trip/status";
import { useRideStream } from "../trip/useRideStream";
import { FormButton } from "../ui/Dialog";
import { Loaded, Notice } from "../ui/States";
import { Facts } from "../ui/Table";
import { PaymentNotice, TipButton } from "./Settle";
import { useWallet, waysToPay } from "./wallet";

/** The stream brings changes at once. This covers one that has silently died, and the fee that starts by the clock. */
const REFRESH_MS = 8000;

function CancelButton({ ride }: { ride: Ride }): JSX.Element {
  const { ride_id: id, cancellation_fee: fee } = ride;
  const cancel = async (): Promise<void> => {
    // The fee starts by the clock, perhaps since the page last looked.
    const { cancellation_fee: feeNow } = await api.get("/v1/rides/{id}", { id });
    if (feeNow > fee) throw Failure.local(t("trip.cancelFee", { amount: money(feeNow, city(ride.city)) }));
    await api.post("/v1/rides/{id}/cancel", { id, body: {} });
  };
  return (
    <FormButton title={t("trip.cancel")} look="danger" onSubmit={cancel}>
      <p>{fee > 0 ? t("trip.cancelFee", { amount: money(fee, city(ride.city)) }) : t("trip.cancelFree")}</p>
    </FormButton>
  );
}

function Sheet({ ride, news }: { ride: Ride; news: News }): JSX.Element {
  const { driver, status, ride_id: id } = ride;
  const wallet = useWallet(ride.city).data;
  const isAwaited = status === "ACCEPTED" || status === "ARRIVED";
  useEffect(() => {
    if (!isAwaited) return;
    const tell = (): unknown =>
      locateIfAllowed()
        .then((body) => body && api.post("/v1/rides/{id}/location", { id, body }))
        .catch(console.warn);
    const timer = setInterval(tell, REFRESH_MS);
    return () => clearInterval(timer);
  }, [id, isAwaited]);
  return (
    <>
      <Approach status={status} news={isRunning(ride) ? news : {}} />
      {ride.cancelled_by && <p class="muted">{label("detail", ride.cancelled_by)}</p>}
      {ride.queued && <Notice>{t("trip.queued")}</Notice>}
      <PaymentNotice ride={ride} wallet={wallet} />
      {driver && (
        <DriverCard
          name={driver.name}
          plate={driver.plate}
          detail={[label("vehicle", ride.vehicle), stars(driver.rating)].filter(Boolean).join(" · ")}
        />
      )}
      {isAwaited && ride.needs_start_code && (
        <Notice>
          <span>{t("trip.tellCode")}</span> <strong class="code">{ride.start_code}</strong>
        </Notice>
      )}
      {isRunning(ride) && <LastMessage ride={ride} me="rider" />}
      <Itinerary trip={ride} />
      <Facts
        of={[
          [t("trip.time"), ride.pickup_at && moment(ride.pickup_at, city(ride.city))],
          [label("payment", ride.payment), priceOf(ride), "total"],
          [t("entry.tip"), ride.tip && money(ride.tip, city(ride.city))],
        ]}
      />
      {status === "COMPLETED" && !ride.fare && <Notice>{t("fare.pending")}</Notice>}
      {isFinished(ride) && <Rating ride={ride} question={t("rating.ride")} given={ride.rating_by_rider} />}
      <div class="actions">
        {isRunning(ride) && <ContactButtons ride={ride} me="rider" />}
        {isActive(ride) && <ShareButton id={id} />}
        {isActive(ride) && <EditButton ride={ride} ways={waysToPay(wallet)} />}
        {isBeforeTrip(ride) && <CancelButton ride={ride} />}
        <TipButton ride={ride} />
        <ReceiptButton ride={ride} />
        {!isActive(ride) && (
          <a class="button primary" href={link("")}>
            {t("book.again")}
          </a>
        )}
      </div>
    </>
  );
}

export function RideView({ id }: { id: string }): JSX.Element {
  const ride = useResource(id, () => api.get("/v1/rides/{id}", { id }), { everyMs: REFRESH_MS });
  const { data } = ride;
  const news = useRideStream(id, data && isActive(data) ? (data.driver?.id ?? "") : null, announceChange);
  return (
    <MapAndSheet map={<MapView>{data && <RideOnMap ride={data} car={news.sighting} />}</MapView>}>
      <Loaded from={ride}>{(loaded) => <Sheet ride={loaded} news={news} />}</Loaded>
    </MapAndSheet>
  );
}
