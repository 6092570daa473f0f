import type { ComponentChildren, JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { api } from "../../api/client";
import { useResource } from "../../api/resource";
import { city } from "../../api/site";
import { stored } from "../../api/stored";
import type { Position, Schemas } from "../../api/types";
import { label, t } from "../../i18n";
import { Cars } from "../../map/Cars";
import { STATE_COLOURS, WAITING_COLOUR } from "../../map/colours";
import { lonLat } from "../../map/geometry";
import { type Layer, point, useLayers } from "../../map/layers";
import { MapView, useStage, type View } from "../../map/MapView";
import { Surge, Traffic, Zones } from "../../map/Overlays";
import { go } from "../../shell/address";
import { failureText, number } from "../../text/format";
import { Check } from "../../ui/Field";

const REFRESH_MS = 2000;
const overlays = stored("console.overlays", { surge: true, traffic: false, zones: true });

const CLUSTER_LAYERS: Layer[] = [
  {
    type: "circle",
    paint: {
      "circle-radius": ["interpolate", ["linear"], ["sqrt", ["get", "count"]], 1, 9, 30, 24],
      "circle-color": ["interpolate", ["linear"], ["get", "freeShare"], 0, "#5f43b2", 1, "#0b7d59"],
      "circle-opacity": 0.88,
      "circle-stroke-color": "#fff",
      "circle-stroke-width": 1.5,
    },
  },
  {
    type: "symbol",
    layout: {
      "text-field": ["get", "text"],
      "text-size": 11,
      "text-font": ["system-ui", "sans-serif"],
      "text-allow-overlap": true,
    },
    paint: { "text-color": "#fff" },
  },
];

const WAITING_LAYERS: Layer[] = [
  {
    type: "circle",
    paint: {
      "circle-radius": ["interpolate", ["linear"], ["get", "waited_s"], 0, 10, 180, 22],
      "circle-color": WAITING_COLOUR,
      "circle-opacity": 0.22,
    },
  },
  {
    type: "circle",
    paint: {
      "circle-radius": 5,
      "circle-color": WAITING_COLOUR,
      "circle-stroke-color": "#fff",
      "circle-stroke-width": 2,
    },
  },
];

type Focus = { isPickable: boolean /** The driver whose car is drawn apart from the fleet. */; followedId?: string };

function Fleet({ live, isPickable, followedId }: Focus & { live: Schemas["LiveMap"] | undefined }): JSX.Element {
  const { map } = useStage();
  const clusters = live?.clusters.map((cluster) =>
    point(cluster, { count: cluster.count, text: number(cluster.count), freeShare: cluster.available / cluster.count }),
  );
  useLayers(
    "clusters",
    CLUSTER_LAYERS,
    clusters,
    (_, at) => isPickable && map.easeTo({ center: lonLat(at), zoom: map.getZoom() + 2 }),
  );
  useLayers(
    "waiting",
    WAITING_LAYERS,
    live?.waiting.map((rider) => point(rider, rider)),
    ({ ride_id }) => isPickable && ride_id && go("rides", ride_id),
  );
  const open = (id: string): void => {
    const rideId = live?.cars.find((car) => car.id === id)?.ride_id;
    go(...(rideId ? ["rides", rideId] : ["cars", id]));
  };
  const cars = useMemo(() => live?.cars.filter(({ id }) => id !== followedId), [live, followedId]);
  return <Cars cars={cars} onPick={isPickable ? open : undefined} />;
}

type Props = Focus & { children: ComponentChildren; onClick?: (at: Position) => void };

export function LiveMap({ children, onClick, ...focus }: Props): JSX.Element {
  const { id } = city();
  const [view, setView] = useState<View>();
  // Without a map there is no view, and the totals are still worth having.
  const bbox = view?.box.join();
  const live = useResource([id, bbox], () => api.get("/v1/cities/{id}/live", { id, query: { bbox } }), {
    everyMs: REFRESH_MS,
    keep: true,
    delayMs: 100,
  });
  const shown = overlays.value;
  const states = [...Object.keys(STATE_COLOURS), "waiting"] as (keyof Schemas["LiveTotals"])[];
  return (
    <div class="live-map">
      <MapView onView={setView} onClick={onClick}>
        {shown.zones && <Zones />}
        {shown.surge && <Surge />}
        {shown.traffic && view && <Traffic box={view.box} />}
        <Fleet live={live.data} {...focus} />
        {children}
      </MapView>
      <div class="map-legend">
        <ul aria-label={t("live.totals")}>
          {states.map((state) => (
            <li key={state}>
              <span class={`dot ${state}`} /> <strong>{live.data ? number(live.data.totals[state]) : "–"}</strong>{" "}
              {label("fleet", state)}
            </li>
          ))}
        </ul>
        <fieldset>
          <legend class="unseen">{t("live.layers")}</legend>
          {(["surge", "traffic", "zones"] as const).map((name) => (
            <Check
              key={name}
              label={label("layer", name)}
              checked={shown[name]}
              onCheck={(isOn) => {
                overlays.value = { ...shown, [name]: isOn };
              }}
            />
          ))}
        </fieldset>
        {live.failure && live.failure.code !== "offline" && (
          <p class="notice bad" role="alert">
            {failureText(live.failure)}
          </p>
        )}
      </div>
    </div>
  );
}
