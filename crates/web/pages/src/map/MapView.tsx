import "maplibre-gl/dist/maplibre-gl.css";
import type { Map as MapLibre } from "maplibre-gl";
import { type ComponentChildren, createContext, type JSX } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { city } from "../api/site";
import type { Position } from "../api/types";
import { t } from "../i18n";
import { theme } from "../shell/theme";
import { type Box, boxOf } from "./geometry";

type Library = typeof import("./library");
/** A new style wipes every layer, so `styles` counts them. It is 0 while none is ready. */
type Stage = { map: MapLibre; library: Library; styles: number };

const StageContext = createContext<Stage | undefined>(undefined);

export function useStage(): Stage {
  const stage = useContext(StageContext);
  if (!stage) throw new Error("this belongs inside a MapView");
  return stage;
}

export type View = { centre: Position; box: Box };

type Props = {
  children?: ComponentChildren;
  onView?: (view: View) => void;
  onClick?: (at: Position) => void;
};

function viewOf(map: MapLibre): View {
  const [{ lat, lng }, bounds] = [map.getCenter().wrap(), map.getBounds()];
  const within = (degrees: number, limit: number): number =>
    Number(Math.max(-limit, Math.min(limit, degrees)).toFixed(5));
  return {
    centre: { lat, lon: lng },
    box: [
      within(bounds.getWest(), 180),
      within(bounds.getSouth(), 85),
      within(bounds.getEast(), 180),
      within(bounds.getNorth(), 85),
    ],
  };
}

function createMap(library: Library, container: HTMLElement): MapLibre {
  const map = new library.MapLibre({
    container,
    bounds: boxOf(city()),
    attributionControl: false,
    dragRotate: false,
    touchPitch: false,
    maxZoom: 19,
    minZoom: 6,
    transformRequest: (url) => ({ url: url.startsWith("/") ? location.origin + url : url }),
    locale: {
      "Map.Title": t("map.title"),
      "NavigationControl.ZoomIn": t("map.zoomIn"),
      "NavigationControl.ZoomOut": t("map.zoomOut"),
    },
  });
  map.touchZoomRotate.disableRotation();
  map.keyboard.disableRotation();
  map.addControl(new library.AttributionControl({ compact: false }));
  map.addControl(new library.NavigationControl({ showCompass: false }), "bottom-right");
  return map;
}

const STYLE_RETRY_MS = 5000;

export function MapView(props: Props): JSX.Element {
  const container = useRef<HTMLDivElement>(null);
  const latest = useRef(props);
  latest.current = props;
  const [stage, setStage] = useState<Stage>();
  const [isBroken, setBroken] = useState(false);
  const { id, light_style, dark_style } = city();
  const style = theme.value === "dark" ? dark_style : light_style;
  const map = stage?.map;

  useEffect(() => {
    let made: MapLibre | undefined;
    const start = (library: Library): void => {
      if (!container.current) return;
      const map = createMap(library, container.current);
      made = map;
      const report = (): void => latest.current.onView?.(viewOf(map));
      let styles = 0;
      map.on("style.load", () => setStage({ map, library, styles: ++styles }));
      map.on("moveend", report);
      map.on("click", ({ lngLat }) => latest.current.onClick?.({ lat: lngLat.lat, lon: lngLat.wrap().lng }));
      // A tile that fails offline is no fault of the page.
      map.on("error", ({ error }) => console.warn(error.message));
      setStage({ map, library, styles });
      report();
    };
    import("./library").then(start).catch(() => setBroken(true));
    return () => {
      // After the layers inside have removed themselves.
      setTimeout(() => made?.remove());
    };
  }, []);

  useEffect(() => {
    if (!map) return;
    const load = (): void => {
      setStage((before) => before && { ...before, styles: 0 });
      map.setStyle(style, { diff: false });
    };
    const retry = setInterval(load, STYLE_RETRY_MS * 3);
    const loaded = map.on("style.load", () => clearInterval(retry));
    load();
    return () => {
      clearInterval(retry);
      loaded.unsubscribe();
    };
  }, [map, style]);

  const shownCity = useRef(id);
  useEffect(() => {
    if (shownCity.current !== id) map?.fitBounds(boxOf(city(id)), { animate: false });
    shownCity.current = id;
  }, [map, id]);

  return (
    <div class={props.onClick ? "map pointing" : "map"}>
      <div class="map-canvas" ref={container} />
      {stage && <StageContext.Provider value={stage}>{props.children}</StageContext.Provider>}
      {isBroken && <p class="map-note">{t("map.broken")}</p>}
    </div>
  );
}
