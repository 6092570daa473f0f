import { Pencil, Shapes, Trash2 } from "lucide-preact";
import type { JSX } from "preact";
import { api } from "../../api/client";
import { Failure } from "../../api/failure";
import { city } from "../../api/site";
import type { Position, Schemas } from "../../api/types";
import { label, t } from "../../i18n";
import { ZONE_COLOURS } from "../../map/colours";
import { lonLat } from "../../map/geometry";
import type { Zone } from "../../map/Overlays";
import { Button } from "../../ui/Button";
import { FormButton } from "../../ui/Dialog";
import type { Entries } from "../../ui/Entries";
import { Choice, Field, labelled } from "../../ui/Field";
import { Form } from "../../ui/Form";
import { Empty } from "../../ui/States";
import { isAdmin } from "../role";

/** The zones as they were read. A change is refused if somebody else has made one since. */
export type Edition = { version: number; zones: Zone[] };

function store({ version }: Edition, zones: Zone[]): Promise<unknown> {
  return api.put("/v1/cities/{id}/zones", {
    id: city().id,
    query: { version },
    body: { type: "FeatureCollection", features: zones } as Schemas["Zones"],
  });
}

export function outlineOf({ geometry }: Zone): Position[] {
  return (geometry.coordinates[0]?.[0] ?? []).slice(0, -1).map(([lon = 0, lat = 0]) => ({ lat, lon }));
}

type FormProps = { edition: Edition; zone?: Zone; corners: Position[]; onDone: () => void };

export function ZoneForm({ edition, zone, corners, onDone }: FormProps): JSX.Element {
  const save = async (form: Entries): Promise<void> => {
    if (corners.length < 3) throw Failure.local(t("zones.tooFew"));
    // Only the first outline is drawn here. Holes and further parts stay as they are.
    const [[, ...holes] = [], ...parts] = zone?.geometry.coordinates ?? [];
    const drawn: Zone = {
      type: "Feature",
      properties: { name: form.optional("name") ?? null, kind: form.text("kind") as "fare" },
      geometry: {
        type: "MultiPolygon",
        coordinates: [[[...corners, ...corners.slice(0, 1)].map(lonLat), ...holes], ...parts],
      },
    };
    await store(
      edition,
      zone ? edition.zones.map((each) => (each === zone ? drawn : each)) : [...edition.zones, drawn],
    );
    onDone();
  };
  return (
    <Form submit={t("action.save")} onSubmit={save} extra={<Button onClick={onDone}>{t("action.back")}</Button>}>
      <p>{t("zones.how")}</p>
      <Field label={t("field.label")} name="name" initial={zone?.properties.name} takesFocus />
      <Choice
        label={t("zones.kind")}
        name="kind"
        options={labelled("zone", Object.keys(ZONE_COLOURS))}
        initial={zone?.properties.kind ?? "fare"}
      />
      <p class="muted">{t("zones.kinds")}</p>
    </Form>
  );
}

export function ZoneList({
  edition,
  onEdit,
  onShow,
}: {
  edition: Edition;
  onEdit: (zone: Zone) => void;
  onShow: (points: Position[]) => void;
}): JSX.Element {
  if (edition.zones.length === 0) return <Empty icon={Shapes}>{t("zones.none")}</Empty>;
  return (
    <ul class="lines">
      {edition.zones.map((zone) => {
        const { name, kind } = zone.properties;
        const title = name ?? label("zone", kind);
        return (
          <li key={`${kind} ${name} ${zone.geometry.coordinates[0]?.[0]?.[0]}`}>
            <span class="dot" style={{ background: ZONE_COLOURS[kind] }} />
            <button type="button" class="grow" onClick={() => onShow(outlineOf(zone))}>
              <strong>{title}</strong> <small>{label("zone", kind)}</small>
            </button>
            {isAdmin() && (
              <Button look="quiet" icon={Pencil} title={`${t("action.edit")}: ${title}`} onClick={() => onEdit(zone)} />
            )}
            {isAdmin() && (
              <FormButton
                title={`${t("action.remove")}: ${title}`}
                submit={t("action.remove")}
                icon={Trash2}
                isIconOnly
                onSubmit={() =>
                  store(
                    edition,
                    edition.zones.filter((other) => other !== zone),
                  )
                }
              />
            )}
          </li>
        );
      })}
    </ul>
  );
}
