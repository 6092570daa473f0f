import type { GeoJSONSource, LayerSpecification } from "maplibre-gl";
import { useEffect, useRef } from "preact/hooks";
import type { Position } from "../api/types";
import { lonLat } from "./geometry";
import { useStage } from "./MapView";

type Drawn = Extract<LayerSpecification, { type: "fill" | "line" | "circle" | "symbol" }>;
type WithoutIds<Each> = Each extends unknown ? Omit<Each, "id" | "source"> : never;
export type Layer = WithoutIds<Drawn>;

/** From the bottom up, whatever the order in which they are switched on. */
const ORDER = ["zones", "surge", "traffic", "closures", "sketch", "route", "clusters", "cars", "waiting"] as const;
type Name = (typeof ORDER)[number];

export function point(at: Position, properties: GeoJSON.GeoJsonProperties = {}): GeoJSON.Feature {
  return { type: "Feature", properties, geometry: { type: "Point", coordinates: lonLat(at) } };
}

export function line(shape: Position[], properties: GeoJSON.GeoJsonProperties = {}): GeoJSON.Feature {
  return { type: "Feature", properties, geometry: { type: "LineString", coordinates: shape.map(lonLat) } };
}

export function polygon(corners: Position[], properties: GeoJSON.GeoJsonProperties = {}): GeoJSON.Feature {
  const ring = [...corners, ...corners.slice(0, 1)].map(lonLat);
  return { type: "Feature", properties, geometry: { type: "Polygon", coordinates: [ring] } };
}

/** Draws `features` while the component lives. Gives a function that redraws them without a render. */
export function useLayers(
  name: Name,
  layers: Layer[],
  features: GeoJSON.Feature[] | undefined,
  onPick?: (properties: Record<string, string>, at: Position) => void,
): (features: GeoJSON.Feature[]) => void {
  const { map, styles } = useStage();
  const source = `pothik-${name}`;
  const latestPick = useRef(onPick);
  latestPick.current = onPick;

  useEffect(() => {
    if (styles === 0) return;
    const ids = layers.map((_, index) => `${source}-${index}`);
    const above = ORDER.slice(ORDER.indexOf(name) + 1)
      .map((other) => `pothik-${other}-0`)
      .find((id) => map.getLayer(id));
    map.addSource(source, { type: "geojson", data: { type: "FeatureCollection", features: [] } });
    layers.forEach((layer, index) => {
      map.addLayer({ ...layer, id: `${source}-${index}`, source } as Drawn, above);
    });
    const clicks = map.on("click", `${source}-0`, ({ features: [hit] = [], lngLat }) => {
      if (hit) latestPick.current?.(hit.properties, { lat: lngLat.lat, lon: lngLat.lng });
    });
    return () => {
      clicks.unsubscribe();
      for (const id of ids) if (map.getLayer(id)) map.removeLayer(id);
      if (map.getSource(source)) map.removeSource(source);
    };
    // Not on `layers`: they change with the theme, and the map takes none until that theme's style has loaded.
  }, [map, styles, name, source]);

  const draw = (drawn: GeoJSON.Feature[]): void => {
    map.getSource<GeoJSONSource>(source)?.setData({ type: "FeatureCollection", features: drawn });
  };
  const content = JSON.stringify(features);
  useEffect(() => features && draw(features), [content, styles]);
  return draw;
}
