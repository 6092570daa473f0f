import { Plus } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api } from "../../api/client";
import { usePages, useResource } from "../../api/resource";
import { city } from "../../api/site";
import type { Position } from "../../api/types";
import { t } from "../../i18n";
import { Frame } from "../../map/Frame";
import { MapView } from "../../map/MapView";
import { loadZones, type Zone, Zones } from "../../map/Overlays";
import { MapAndSheet } from "../../shell/PhoneLayout";
import { Button } from "../../ui/Button";
import { Loaded, Pager } from "../../ui/States";
import { isAdmin } from "../role";
import { ClosedRoads, ClosureForm, ClosureList } from "./Closures";
import { Sketch } from "./Sketch";
import { type Edition, outlineOf, ZoneForm, ZoneList } from "./ZoneList";

/** With an `edition` it is a zone, and without one a closure. */
type Drawing = { points: Position[]; edition?: Edition; zone?: Zone };

/** Zones and closed roads. */
export function Areas(): JSX.Element {
  const { id } = city();
  const zones = useResource(id, () => loadZones(id));
  const closures = usePages(id, (cursor) => api.get("/v1/cities/{id}/closures", { id, query: { cursor } }));
  const [drawing, setDrawing] = useState<Drawing>();
  const [framed, setFramed] = useState<Position[]>([]);
  const stop = (): void => setDrawing(undefined);
  const map = (
    <MapView onClick={drawing && ((at) => setDrawing({ ...drawing, points: [...drawing.points, at] }))}>
      <Zones />
      <ClosedRoads closures={closures.data?.closures ?? []} />
      {drawing ? (
        <Sketch
          points={drawing.points}
          isArea={!!drawing.edition}
          onChange={(points) => setDrawing({ ...drawing, points })}
        />
      ) : (
        <Frame points={framed} subject={framed[0]} />
      )}
    </MapView>
  );
  if (drawing) {
    return (
      <MapAndSheet map={map}>
        <h2>{drawing.edition ? t("field.zone") : t("closures.add")}</h2>
        {drawing.edition ? (
          <ZoneForm edition={drawing.edition} zone={drawing.zone} corners={drawing.points} onDone={stop} />
        ) : (
          <ClosureForm along={drawing.points} onDone={stop} />
        )}
      </MapAndSheet>
    );
  }
  return (
    <MapAndSheet map={map}>
      <div class="spread">
        <h2>{t("nav.zones")}</h2>
        {isAdmin() && (
          <Button
            look="primary"
            icon={Plus}
            disabled={!zones.data}
            onClick={() => setDrawing({ points: [], edition: zones.data })}
          >
            {t("zones.add")}
          </Button>
        )}
      </div>
      <Loaded from={zones}>
        {(edition) => (
          <ZoneList
            edition={edition}
            onShow={setFramed}
            onEdit={(zone) => setDrawing({ points: outlineOf(zone), edition, zone })}
          />
        )}
      </Loaded>
      <div class="spread">
        <h2>{t("closures.title")}</h2>
        <Button icon={Plus} onClick={() => setDrawing({ points: [] })}>
          {t("closures.add")}
        </Button>
      </div>
      <Loaded from={closures}>{(page) => <ClosureList closures={page.closures} onShow={setFramed} />}</Loaded>
      <Pager of={closures} />
    </MapAndSheet>
  );
}
