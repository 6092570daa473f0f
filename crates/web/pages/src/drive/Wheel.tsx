import type { ComponentChildren, JSX } from "preact";
import { useMemo } from "preact/hooks";
import { api } from "../api/client";
import { announceChange } from "../api/resource";
import type { DriverStatus } from "../api/types";
import { t } from "../i18n";
import { Frame } from "../map/Frame";
import { MapView } from "../map/MapView";
import { GlidingCar, Pin, TripPins } from "../map/Markers";
import { Surge, Zones } from "../map/Overlays";
import { MapAndSheet } from "../shell/PhoneLayout";
import { priceOf } from "../trip/Fare";
import { RideOnMap } from "../trip/RideOnMap";
import { useRideStream } from "../trip/useRideStream";
import { Button } from "../ui/Button";
import { Check } from "../ui/Field";
import { Notice } from "../ui/States";
import { toastFailure } from "../ui/Toasts";
import { here } from "./gps";
import { Idle, OffDuty } from "./Idle";
import { Job, NextPickup } from "./Job";
import { OfferCard } from "./OfferCard";
import { stepsIn } from "./queue";
import { command, memory, offer, remember, runningRide } from "./shift";
import { Takings } from "./Takings";

function Surroundings({ status }: { status: DriverStatus }): JSX.Element {
  const [fix, ride, offered] = [here.value, runningRide.value, offer.value];
  const car = useMemo(() => fix && { ...fix, takenAtMs: Date.now() }, [fix]);
  const isFetching = ride !== undefined && ride.status !== "ON_TRIP";
  const rider = useRideStream(ride?.ride_id ?? "", isFetching ? "" : null, announceChange).sighting;
  if (ride)
    return (
      <>
        <RideOnMap ride={ride} car={car} />
        {rider && <Pin at={rider} kind="person" />}
      </>
    );
  return (
    <>
      <Zones />
      <Surge vehicle={status.vehicle} />
      {car && <GlidingCar sighting={car} />}
      {offered ? <TripPins trip={offered} /> : status.move && <Pin at={status.move.to} kind="suggestion" />}
      <Frame
        points={offered ? [car, offered.pickup, offered.dropoff] : [car, status.move?.to]}
        subject={offered?.offer_id}
        follows
        maxZoom={15}
      />
    </>
  );
}

/** `isBrief` leaves room for the next ride. */
function Finished({ id, isBrief }: { id: string; isBrief: boolean }): JSX.Element {
  const isUnsent = stepsIn(memory.value.unsent).some(({ rideId }) => rideId === id);
  const known = memory.value.known?.ride;
  return (
    <section class={isBrief ? "card stack tight" : "stack"}>
      <h2>{t("drive.finished")}</h2>
      {isUnsent ? (
        <>
          <Notice tone="warn">{t("drive.fareLater", { price: known ? priceOf(known) : "" })}</Notice>
          <NextPickup isDue />
        </>
      ) : (
        <>
          <Takings id={id} detail={isBrief ? "fare" : "usual"} />
          <Button
            look={isBrief ? undefined : "primary"}
            size={isBrief ? undefined : "large"}
            onClick={() => remember({ finishedId: undefined })}
          >
            {t("action.done")}
          </Button>
        </>
      )}
    </section>
  );
}

function Task({ status }: { status: DriverStatus }): JSX.Element {
  const [ride, { finishedId }] = [runningRide.value, memory.value];
  const setLastRide = (last_ride: boolean): unknown =>
    command(api.post("/v1/driver/last-ride", { body: { last_ride } })).catch(toastFailure);
  if (finishedId && !ride) return <Finished id={finishedId} isBrief={false} />;
  if (!ride) return status.state === "offline" ? <OffDuty status={status} /> : <Idle status={status} />;
  return (
    <>
      {finishedId && <Finished id={finishedId} isBrief />}
      <Job key={ride.ride_id} ride={ride} />
      <Check label={t("drive.lastRide")} isSwitch checked={status.last_ride} onCheck={setLastRide} />
    </>
  );
}

/** The driver's main view. `children` are its warnings. */
export function Wheel({ status, children }: { status: DriverStatus; children: ComponentChildren }): JSX.Element {
  const offered = offer.value;
  const hasTask = !offered || runningRide.value || memory.value.finishedId;
  return (
    <MapAndSheet
      map={
        <MapView>
          <Surroundings status={status} />
        </MapView>
      }
    >
      {offered && <OfferCard key={offered.offer_id} offer={offered} />}
      {children}
      {hasTask && <Task status={status} />}
    </MapAndSheet>
  );
}
