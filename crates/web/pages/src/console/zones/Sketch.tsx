import { Plus, Undo2 } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Position } from "../../api/types";
import { t } from "../../i18n";
import { ROUTE_COLOUR } from "../../map/colours";
import { lonLat } from "../../map/geometry";
import { type Layer, line, polygon, useLayers } from "../../map/layers";
import { useStage } from "../../map/MapView";
import { Button } from "../../ui/Button";

const LAYERS: Layer[] = [
  {
    type: "fill",
    filter: ["==", ["geometry-type"], "Polygon"],
    paint: { "fill-color": ROUTE_COLOUR, "fill-opacity": 0.18 },
  },
  { type: "line", paint: { "line-color": ROUTE_COLOUR, "line-width": 2.5 } },
];

function Handle({ at: { lat, lon }, onMove }: { at: Position; onMove: (to: Position) => void }): null {
  const { map, library } = useStage();
  const latest = useRef(onMove);
  latest.current = onMove;
  useEffect(() => {
    const element = Object.assign(document.createElement("div"), {
      className: "handle",
      ariaHidden: "true",
      onclick: (event: Event) => event.stopPropagation(),
    });
    const marker = new library.Marker({ element, draggable: true }).setLngLat(lonLat({ lat, lon })).addTo(map);
    element.tabIndex = -1;
    marker.on("dragend", () => latest.current({ lat: marker.getLngLat().lat, lon: marker.getLngLat().wrap().lng }));
    return () => void marker.remove();
  }, [map, library, lat, lon]);
  return null;
}

type Props = { points: Position[]; isArea: boolean; onChange: (points: Position[]) => void };

/** An area or a line that is being drawn. The buttons make it possible without a mouse. */
export function Sketch({ points, isArea, onChange }: Props): JSX.Element {
  const { map } = useStage();
  useLayers("sketch", LAYERS, points.length < 2 ? [] : [isArea && points.length > 2 ? polygon(points) : line(points)]);
  useEffect(() => {
    map.doubleClickZoom.disable();
    return () => map.doubleClickZoom.enable();
  }, [map]);
  return (
    <>
      {points.map((at, index) => (
        <Handle key={`${at.lat},${at.lon}`} at={at} onMove={(to) => onChange(points.with(index, to))} />
      ))}
      <div class="map-prompt">
        <div class="crosshair" />
        <Button
          icon={Plus}
          onClick={() => onChange([...points, { lat: map.getCenter().lat, lon: map.getCenter().wrap().lng }])}
        >
          {t("sketch.add")}
        </Button>
        <Button icon={Undo2} disabled={points.length === 0} onClick={() => onChange(points.slice(0, -1))}>
          {t("sketch.undo")}
        </Button>
      </div>
    </>
  );
}
