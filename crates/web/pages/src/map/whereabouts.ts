import { Failure } from "../api/failure";
import type { Position } from "../api/types";
import { t } from "../i18n";

export function locate(): Promise<Position> {
  return new Promise((resolve, reject) =>
    navigator.geolocation.getCurrentPosition(
      ({ coords }) => resolve({ lat: coords.latitude, lon: coords.longitude }),
      () => reject(Failure.local(t("book.noLocation"))),
      { enableHighAccuracy: true, timeout: 15_000, maximumAge: 30_000 },
    ),
  );
}

/** Never makes the browser ask. */
export async function locateIfAllowed(): Promise<Position | undefined> {
  const { state } = await navigator.permissions.query({ name: "geolocation" });
  return state === "granted" ? locate().catch(() => undefined) : undefined;
}
