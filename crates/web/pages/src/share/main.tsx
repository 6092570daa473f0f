import { Flag } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { api } from "../api/client";
import { useResource } from "../api/resource";
import { chosenCityId } from "../api/site";
import type { Schemas } from "../api/types";
import { label, t } from "../i18n";
import { Frame } from "../map/Frame";
import { MapView } from "../map/MapView";
import { GlidingCar, TripPins } from "../map/Markers";
import { Gate } from "../shell/Gate";
import { MapAndSheet, TopBar } from "../shell/PhoneLayout";
import { LanguageChoice } from "../shell/Preferences";
import { start } from "../shell/start";
import { Approach, DriverCard, newsOf } from "../trip/Approach";
import { Empty, Loaded } from "../ui/States";

const REFRESH_MS = 4000;
const token = location.pathname.split("/").at(-1) ?? "";

function Trip({ trip }: { trip: Schemas["SharedTrip"] }): JSX.Element {
  const news = useMemo(() => newsOf(trip.car), [trip]);
  useEffect(() => {
    chosenCityId.value = trip.city;
  }, [trip.city]);
  const map = (
    <MapView>
      <TripPins trip={trip} />
      {news.sighting && <GlidingCar sighting={news.sighting} />}
      <Frame
        points={[news.sighting, trip.status === "ON_TRIP" ? trip.dropoff : trip.pickup]}
        subject={trip.status}
        follows
      />
    </MapView>
  );
  return (
    <>
      <TopBar />
      <MapAndSheet map={map}>
        <Approach status={trip.status} news={news} />
        {trip.driver_name && (
          <DriverCard name={trip.driver_name} plate={trip.plate} detail={label("vehicle", trip.vehicle)} />
        )}
        <LanguageChoice />
      </MapAndSheet>
    </>
  );
}

function SharePage(): JSX.Element {
  const trip = useResource(token, () => api.get("/v1/shares/{token}", { token }), { everyMs: REFRESH_MS });
  if (trip.data) return <Trip trip={trip.data} />;
  return (
    <Gate>
      {trip.failure?.code === "not_found" ? (
        <Empty icon={Flag}>{t("share.ended")}</Empty>
      ) : (
        <Loaded from={trip}>{() => null}</Loaded>
      )}
    </Gate>
  );
}

start(SharePage);
