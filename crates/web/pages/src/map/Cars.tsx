import { useEffect, useRef } from "preact/hooks";
import { CAR_PIXEL_RATIO, carPicture } from "./carPicture";
import { STATE_COLOURS } from "./colours";
import { type Layer, point, useLayers } from "./layers";
import { useStage } from "./MapView";
import { Glide, STALE_AFTER_S, sightingOf } from "./reckoning";

const FRAME_MS = 100;
/** Further out, a car moves about a pixel between two reports. */
const GLIDES_FROM_ZOOM = 13.5;

const LAYERS: Layer[] = [
  {
    type: "symbol",
    layout: {
      "icon-image": ["concat", "car-", ["get", "state"]],
      "icon-rotate": ["get", "hdg"],
      "icon-size": ["interpolate", ["linear"], ["zoom"], 11, 0.42, 14, 0.62, 17, 0.95],
      "icon-allow-overlap": true,
      "icon-ignore-placement": true,
    },
    paint: { "icon-opacity": ["case", ["get", "isStale"], 0.45, 1] },
  },
];

export type Car = { lat: number; lon: number; id?: string | null; state?: string | null } & Partial<
  Record<"hdg" | "spd" | "age_s", number | null>
>;

/** Many cars, coloured by state. Those with an id glide. */
export function Cars({ cars, onPick }: { cars: Car[] | undefined; onPick?: (id: string) => void }): null {
  const { map, styles } = useStage();
  const glides = useRef(new Map<string, Glide>());

  useEffect(() => {
    for (const [state, colour] of Object.entries(styles > 0 ? STATE_COLOURS : {})) {
      const picture = carPicture(colour);
      const pixels = picture.getContext("2d")?.getImageData(0, 0, picture.width, picture.height);
      if (pixels && !map.hasImage(`car-${state}`))
        map.addImage(`car-${state}`, pixels, { pixelRatio: CAR_PIXEL_RATIO });
    }
  }, [map, styles]);

  const draw = useLayers("cars", LAYERS, undefined, ({ id }) => id && onPick?.(id));

  useEffect(() => {
    const before = glides.current;
    glides.current = new Map();
    const shown = (cars ?? []).flatMap((car) => {
      const sighting = sightingOf(car);
      if (!sighting) return [];
      const glide = (car.id && before.get(car.id)) || new Glide(sighting);
      glide.update(sighting, Date.now());
      if (car.id) glides.current.set(car.id, glide);
      return [{ car, glide }];
    });
    const frame = (): void =>
      draw(
        shown.map(({ car: { id, state, age_s }, glide }) => {
          const pose = glide.at(Date.now());
          return point(pose, { id, state: state ?? "available", hdg: pose.hdg, isStale: (age_s ?? 0) > STALE_AFTER_S });
        }),
      );
    frame();
    if (glides.current.size === 0 || matchMedia("(prefers-reduced-motion)").matches) return;
    // Waiting for an idle map lets a slow machine draw fewer frames, and stay responsive.
    const timer = setInterval(
      () => !document.hidden && map.getZoom() >= GLIDES_FROM_ZOOM && map.loaded() && frame(),
      FRAME_MS,
    );
    return () => clearInterval(timer);
  }, [cars, styles]);
  return null;
}
