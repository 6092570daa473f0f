import { useEffect, useRef } from "preact/hooks";
import type { Position } from "../api/types";
import { useStage } from "./MapView";

const HANDS_OFF_MS = 15_000;

type Props = {
  points: (Position | null | undefined)[];
  /** The map moves when this changes. */
  subject: unknown;
  /** It also moves when the points do, unless the reader has just moved it. */
  follows?: boolean;
  maxZoom?: number;
};

/** Brings points into view. */
export function Frame({ points, subject, follows = false, maxZoom = 16 }: Props): null {
  const { map } = useStage();
  const touchedAtMs = useRef(0);
  const shown = points.filter((point) => point != null);
  const [lats, lons] = [shown.map(({ lat }) => lat), shown.map(({ lon }) => lon)];
  const box = [Math.min(...lons), Math.min(...lats), Math.max(...lons), Math.max(...lats)] as const;
  const fit = useRef(() => {});
  fit.current = () => {
    const { clientWidth, clientHeight } = map.getContainer();
    const padding = Math.min(70, clientWidth / 5, clientHeight / 5);
    if (shown.length > 0 && padding > 0) map.fitBounds([...box], { padding, maxZoom, duration: 600, linear: true });
  };

  useEffect(() => {
    const moves = map.on("movestart", ({ originalEvent }) => {
      if (originalEvent) touchedAtMs.current = Date.now();
    });
    const resizes = map.on(
      "resize",
      () => Date.now() - touchedAtMs.current > HANDS_OFF_MS && setTimeout(() => fit.current()),
    );
    return () => {
      moves.unsubscribe();
      resizes.unsubscribe();
      fit.current = () => {};
    };
  }, [map]);
  useEffect(() => fit.current(), [JSON.stringify(subject), shown.length > 0]);
  useEffect(() => {
    if (follows && Date.now() - touchedAtMs.current > HANDS_OFF_MS) fit.current();
  }, [box.join()]);
  return null;
}
