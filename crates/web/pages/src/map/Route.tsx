import { json } from "../api/http";
import { useResource } from "../api/resource";
import { authorised } from "../api/session";
import type { Position, Ride } from "../api/types";
import { ROUTE_COLOUR } from "./colours";
import { lonLat } from "./geometry";
import { type Layer, line, useLayers } from "./layers";

const ROUND = { "line-cap": "round", "line-join": "round" } as const;
const LAYERS: Layer[] = [
  { type: "line", layout: ROUND, paint: { "line-color": "#fff", "line-width": 8, "line-opacity": 0.9 } },
  { type: "line", layout: ROUND, paint: { "line-color": ROUTE_COLOUR, "line-width": 5 } },
];
const REROUTE_MS = 15_000;

export type Way = { shape: Position[]; distanceM: number; durationS: number };
type OsrmAnswer = { routes: [{ geometry: { coordinates: [number, number][] }; distance: number; duration: number }] };

export async function findWay(cityId: string, vehicle: string, stops: Position[]): Promise<Way> {
  const coordinates = stops.map((stop) => lonLat(stop).map((degrees) => degrees.toFixed(6))).join(";");
  const url = `/osrm/${cityId}/route/v1/${vehicle}/${coordinates}?overview=full&geometries=geojson`;
  const [{ geometry, distance, duration }] = (await json<OsrmAnswer>(authorised({ method: "GET", url }))).routes;
  return { shape: geometry.coordinates.map(([lon, lat]) => ({ lat, lon })), distanceM: distance, durationS: duration };
}

/** The way through `stops`. With a `car` it starts there, and is found again as the car moves. */
export function useWay(cityId: string, vehicle: string, stops: Position[], car?: Position): Way | undefined {
  const all = car ? [car, ...stops] : stops;
  const key = all.length < 2 ? null : [cityId, vehicle, stops.map(lonLat), !car];
  return useResource(key, () => findWay(cityId, vehicle, all), { isFixed: true, everyMs: car && REROUTE_MS }).data;
}

export function stopsOf({ pickup, via, dropoff }: Pick<Ride, "pickup" | "via" | "dropoff">): Position[] {
  return [pickup, ...via, ...(dropoff ? [dropoff] : [])];
}

/** Where the ride's car is heading. */
export function stopsAhead(ride: Ride): Position[] {
  return ride.status === "ACCEPTED" ? [ride.pickup] : stopsOf(ride).slice(Math.max(1, ride.stops_reached));
}

export function Route({ shape = [] }: { shape: Position[] | undefined }): null {
  useLayers("route", LAYERS, shape.length > 1 ? [line(shape)] : []);
  return null;
}
