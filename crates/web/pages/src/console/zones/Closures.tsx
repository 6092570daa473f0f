import { Construction } from "lucide-preact";
import type { JSX } from "preact";
import { api } from "../../api/client";
import { Failure } from "../../api/failure";
import { serverNowMs } from "../../api/http";
import { city } from "../../api/site";
import type { Position, Schemas } from "../../api/types";
import { t } from "../../i18n";
import { WAITING_COLOUR } from "../../map/colours";
import { type Layer, line, useLayers } from "../../map/layers";
import { moment } from "../../text/format";
import { instantOf, localTime } from "../../text/when";
import { Button } from "../../ui/Button";
import type { Entries } from "../../ui/Entries";
import { Check, Field } from "../../ui/Field";
import { Form } from "../../ui/Form";
import { Empty } from "../../ui/States";

type Closure = Schemas["Closure"];

const USUAL_LENGTH_MS = 2 * 3_600_000;
const LAYERS: Layer[] = [
  {
    type: "line",
    layout: { "line-cap": "round" },
    paint: { "line-color": WAITING_COLOUR, "line-width": 5, "line-opacity": ["case", ["get", "in_force"], 1, 0.4] },
  },
];

export function ClosedRoads({ closures }: { closures: Closure[] }): null {
  useLayers(
    "closures",
    LAYERS,
    closures.flatMap(({ roads, in_force }) => roads.map(({ shape }) => line(shape, { in_force }))),
  );
  return null;
}

export function ClosureForm({ along, onDone }: { along: Position[]; onDone: () => void }): JSX.Element {
  const { id, timezone } = city();
  const save = async (form: Entries): Promise<void> => {
    if (along.length === 0) throw Failure.local(t("closures.how"));
    const starts_at = form.text("from") ? instantOf(form.text("from"), timezone) : undefined;
    await api.post("/v1/cities/{id}/closures", {
      id,
      body: {
        along,
        starts_at,
        ends_at: instantOf(form.text("until"), timezone),
        both_ways: form.flag("both"),
        reason: form.text("reason"),
      },
    });
    onDone();
  };
  return (
    <Form submit={t("closures.add")} onSubmit={save} extra={<Button onClick={onDone}>{t("action.back")}</Button>}>
      <p>{t("closures.how")}</p>
      <Field label={t("field.reason")} name="reason" maxLength={500} takesFocus />
      <Field label={t("closures.from")} name="from" type="datetime-local" />
      <Field
        label={t("field.until")}
        name="until"
        type="datetime-local"
        initial={localTime(serverNowMs() + USUAL_LENGTH_MS, timezone)}
        required
      />
      <Check label={t("closures.both")} name="both" initial />
    </Form>
  );
}

export function ClosureList({
  closures,
  onShow,
}: {
  closures: Closure[];
  onShow: (points: Position[]) => void;
}): JSX.Element {
  if (closures.length === 0) return <Empty icon={Construction}>{t("closures.none")}</Empty>;
  return (
    <ul class="lines">
      {closures.map(({ closure_id, roads, reason, starts_at, ends_at }) => (
        <li key={closure_id}>
          <button type="button" class="grow" onClick={() => onShow(roads.flatMap(({ shape }) => shape))}>
            <strong>{[roads[0]?.name, reason].filter(Boolean).join(" · ")}</strong>{" "}
            <small>
              {moment(starts_at)} – {moment(ends_at)}
            </small>
          </button>
          <Button
            size="small"
            action={() => api.delete("/v1/cities/{id}/closures/{closure_id}", { id: city().id, closure_id })}
          >
            {t("closures.lift")}
          </Button>
        </li>
      ))}
    </ul>
  );
}
