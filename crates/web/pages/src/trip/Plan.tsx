import type { JSX } from "preact";
import { city } from "../api/site";
import { t } from "../i18n";
import { Frame } from "../map/Frame";
import { useStage } from "../map/MapView";
import { TripPins } from "../map/Markers";
import { Route, useWay } from "../map/Route";
import { Button } from "../ui/Button";
import type { Stops } from "./stops";

/** A trip that is being booked, on the map. */
export function Plan({ stops, vehicle }: { stops: Stops; vehicle: string }): JSX.Element {
  const { map } = useStage();
  const { pinning } = stops;
  const points = stops.all.filter((spot) => spot !== undefined);
  const way = useWay(city().id, vehicle, points);
  return (
    <>
      <Route shape={way?.shape} />
      <TripPins trip={stops} />
      {pinning === undefined ? (
        <Frame
          points={[...points, ...(way?.shape ?? [])]}
          subject={[points.map(({ lat, lon }) => [lat, lon]), !way]}
          maxZoom={points.length > 1 ? 15.5 : 14}
        />
      ) : (
        <div class="map-prompt">
          <div class="crosshair" />
          <Button
            look="primary"
            onClick={() => stops.pin(pinning, { lat: map.getCenter().lat, lon: map.getCenter().wrap().lng })}
          >
            {t("trip.usePoint")}
          </Button>
        </div>
      )}
    </>
  );
}
