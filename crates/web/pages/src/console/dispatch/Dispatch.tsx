import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { api } from "../../api/client";
import { announceChange, useResource } from "../../api/resource";
import { chosenCityId, city } from "../../api/site";
import { t } from "../../i18n";
import { go, route } from "../../shell/address";
import { Plan } from "../../trip/Plan";
import { RideOnMap } from "../../trip/RideOnMap";
import { isActive } from "../../trip/status";
import { useStops } from "../../trip/stops";
import { useRideStream } from "../../trip/useRideStream";
import { Loaded } from "../../ui/States";
import { DriverDetails } from "../drivers/DriverDetails";
import { Panel } from "../Sheet";
import { Board } from "./Board";
import { LiveMap } from "./LiveMap";
import { PhoneBooking } from "./PhoneBooking";
import { RideDetails } from "./RideDetails";

const RIDE_REFRESH_MS = 3000;

/** The board, the map, and a panel for whatever the address names: a new booking, a ride or a car. */
export function Dispatch(): JSX.Element {
  const [section, id = ""] = route.value;
  const isBooking = section === "book";
  const stops = useStops();
  const { vehicles } = city();
  const [vehicle, setVehicle] = useState(vehicles.includes("car") ? "car" : (vehicles[0] ?? ""));
  const ride = useResource(section === "rides" ? id : null, () => api.get("/v1/rides/{id}", { id }), {
    everyMs: RIDE_REFRESH_MS,
  });
  const shown = ride.data;
  const car = useRideStream(id, shown?.driver && isActive(shown) ? shown.driver.id : null, announceChange).sighting;
  const { change, setPinning, pinning } = stops;
  useEffect(() => {
    if (isBooking) return;
    change(() => [undefined, undefined]);
    setPinning(undefined);
  }, [isBooking, change, setPinning]);
  const rideCity = shown?.city;
  useEffect(() => {
    if (rideCity) chosenCityId.value = rideCity;
  }, [rideCity]);

  const close = (): void => go("");
  const nextEmpty = stops.all.indexOf(undefined);
  const target = pinning ?? (isBooking && nextEmpty >= 0 ? nextEmpty : undefined);
  return (
    <main class="dispatch">
      <Board />
      {isBooking && (
        <Panel title={t("desk.book")} onClose={close}>
          <PhoneBooking stops={stops} vehicle={vehicle} onVehicle={setVehicle} />
        </Panel>
      )}
      {section === "rides" && (
        <Panel key={id} title={t("desk.ride")} onClose={close}>
          <Loaded from={ride}>{(loaded) => <RideDetails ride={loaded} />}</Loaded>
        </Panel>
      )}
      {section === "cars" && (
        <Panel key={id} title={t("field.driver")} onClose={close}>
          <DriverDetails id={id} />
        </Panel>
      )}
      <LiveMap
        followedId={car && shown?.driver?.id}
        isPickable={!isBooking}
        onClick={target === undefined ? undefined : (at) => stops.pin(target, at)}
      >
        {isBooking && <Plan stops={stops} vehicle={vehicle} />}
        {shown && <RideOnMap key={id} ride={shown} car={car} maxZoom={14.5} />}
      </LiveMap>
    </main>
  );
}
