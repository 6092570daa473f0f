import type { ExpressionSpecification } from "maplibre-gl";
import { api } from "../api/client";
import { useResource } from "../api/resource";
import { city } from "../api/site";
import { theme } from "../shell/theme";
import { number } from "../text/format";
import { WAITING_COLOUR, ZONE_COLOURS } from "./colours";
import type { Box } from "./geometry";
import { type Layer, line, polygon, useLayers } from "./layers";

const REFRESH_MS = 15_000;

/** The layers for each theme, with a property of the features written over them. */
function captioned(property: string, layers: Layer[]): Record<typeof theme.value, Layer[]> {
  const caption = (ink: string, halo: string): Layer => ({
    type: "symbol",
    layout: { "text-field": ["get", property], "text-size": 12, "text-font": ["system-ui", "sans-serif"] },
    paint: { "text-color": ink, "text-halo-color": halo, "text-halo-width": 1.5 },
  });
  return { light: [...layers, caption("#17211e", "#fff")], dark: [...layers, caption("#fff", "#17211e")] };
}

const zoneColour = [
  "match",
  ["get", "kind"],
  ...Object.entries(ZONE_COLOURS).flat(),
  "#888",
] as unknown as ExpressionSpecification;
const ZONE_LAYERS = captioned("name", [
  {
    type: "fill",
    paint: { "fill-color": zoneColour, "fill-opacity": ["match", ["get", "kind"], "service_area", 0.03, 0.1] },
  },
  { type: "line", paint: { "line-color": zoneColour, "line-width": 2, "line-dasharray": [3, 1.5] } },
]);

export type Zone = GeoJSON.Feature<GeoJSON.MultiPolygon, { name: string | null; kind: keyof typeof ZONE_COLOURS }>;

export async function loadZones(id: string): Promise<{ version: number; zones: Zone[] }> {
  const { version, features } = await api.get("/v1/cities/{id}/zones", { id });
  return { version, zones: features as unknown as Zone[] };
}

export function Zones(): null {
  const { id } = city();
  useLayers("zones", ZONE_LAYERS[theme.value], useResource(id, () => loadZones(id)).data?.zones ?? []);
  return null;
}

const SURGE_LAYERS = captioned("text", [
  {
    type: "fill",
    paint: {
      "fill-color": "#ff7a1a",
      "fill-opacity": ["interpolate", ["linear"], ["get", "multiplier"], 1, 0.06, 2.5, 0.34],
    },
  },
  { type: "line", paint: { "line-color": "#ff7a1a", "line-opacity": 0.5 } },
]);

/** Without a `vehicle`, each cell shows its highest multiplier. */
export function Surge({ vehicle }: { vehicle?: string }): null {
  const { id } = city();
  const surge = useResource(id, () => api.get("/v1/cities/{id}/surge", { id }), { everyMs: REFRESH_MS }).data;
  const cells = (surge?.enabled ? surge.cells : []).filter((cell) => !vehicle || cell.vehicle === vehicle);
  const highest = new Map(
    cells.sort((one, other) => one.multiplier - other.multiplier).map((cell) => [cell.cell, cell]),
  );
  const shapes = [...highest.values()].map(({ boundary, multiplier }) =>
    polygon(boundary, { multiplier, text: `×${number(multiplier)}` }),
  );
  useLayers("surge", SURGE_LAYERS[theme.value], shapes);
  return null;
}

const TRAFFIC_LAYERS: Layer[] = [
  {
    type: "line",
    layout: { "line-cap": "round" },
    paint: {
      "line-color": ["case", ["get", "closed"], "#7a1220", ["step", ["get", "slowdown"], "#f0a818", 2, WAITING_COLOUR]],
      "line-width": ["interpolate", ["linear"], ["zoom"], 11, 1.5, 16, 4],
      "line-offset": ["interpolate", ["linear"], ["zoom"], 11, 0.5, 16, 3],
    },
  },
];

export function Traffic({ box }: { box: Box }): null {
  const { id } = city();
  const load = () => api.get("/v1/cities/{id}/traffic", { id, query: { bbox: box.join() } });
  const roads = useResource([id, box], load, { everyMs: REFRESH_MS, keep: true, delayMs: 200 }).data?.roads ?? [];
  useLayers(
    "traffic",
    TRAFFIC_LAYERS,
    roads.map(({ shape, slowdown, closed }) => line(shape, { slowdown: slowdown ?? 1, closed })),
  );
  return null;
}
