// Loaded apart from the page, which is usable before it comes and without WebGL.
import { setWorkerUrl } from "maplibre-gl";
import workerUrl from "maplibre-gl/dist/maplibre-gl-worker.mjs?worker&url";

setWorkerUrl(workerUrl);

export { AttributionControl, Map as MapLibre, Marker, NavigationControl } from "maplibre-gl";
