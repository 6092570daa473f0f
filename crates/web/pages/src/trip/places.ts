import { api } from "../api/client";
import { useResource } from "../api/resource";
import { city } from "../api/site";
import type { Position, Schemas } from "../api/types";
import { t } from "../i18n";
import { address } from "../text/format";

/** A point, and what people call it. */
export type Spot = Position & { name?: string | null };

const MAX_REMEMBERED = 2000;
/** Further off, a place's name would send the driver to the wrong door. */
const SAME_PLACE_M = 50;
const NEAR_M = 400;
const nearest = new Map<string, Promise<Schemas["Place"] | undefined>>();

export function fullName({ name, detail, kind }: Schemas["Place"]): string {
  return detail && kind === "place" ? `${name}, ${detail}` : name;
}

export async function nameOf({ lat, lon }: Position): Promise<string | undefined> {
  const key = `${lat.toFixed(5)},${lon.toFixed(5)}`;
  if (nearest.size > MAX_REMEMBERED) nearest.clear();
  if (!nearest.has(key)) {
    const found = api.get("/v1/places", { query: { lat, lon, limit: 1 } }).then(({ places }) => places[0]);
    found.catch(() => nearest.delete(key));
    nearest.set(key, found);
  }
  const place = await nearest.get(key);
  const distanceM = place?.distance_m ?? 0;
  if (!place || distanceM > NEAR_M) return undefined;
  return distanceM > SAME_PLACE_M ? t("place.near", { name: place.name }) : place.name;
}

/** The text that was given for a point, or else what the map calls it. */
export function useAddress(text: string | null | undefined, at: Position | null | undefined): string {
  const found = useResource(text || !at ? null : [at.lat, at.lon], () => nameOf(at as Position), { isFixed: true });
  return found.isLoading ? "…" : address(text || found.data, at);
}

export async function search(
  q: string,
  near: Position,
  cityId = city().id,
): Promise<(Spot & { title: string; detail?: string | null })[]> {
  const [, lat, lon] = /^(-?\d{1,2}\.\d{3,})[,\s]+(-?\d{1,3}\.\d{3,})$/.exec(q) ?? [];
  if (lat && lon) return [{ lat: Number(lat), lon: Number(lon), title: q }];
  const { places } = await api.get("/v1/places", {
    query: { q, lat: near.lat, lon: near.lon, city: cityId, limit: 6 },
  });
  return places.map((place) => ({
    lat: place.lat,
    lon: place.lon,
    name: fullName(place),
    title: place.name,
    detail: place.detail,
  }));
}
