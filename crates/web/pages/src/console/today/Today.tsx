import { Download } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api, saveCsv } from "../../api/client";
import { serverNowMs } from "../../api/http";
import { useResource } from "../../api/resource";
import { city } from "../../api/site";
import type { Schemas } from "../../api/types";
import { label, t } from "../../i18n";
import { clock, money, number, percent, stopwatch, today } from "../../text/format";
import { Button } from "../../ui/Button";
import { Field } from "../../ui/Field";
import { Loaded } from "../../ui/States";
import { Facts, Figures, Table } from "../../ui/Table";
import { Sheet } from "../Sheet";
import { type Bar, Chart } from "./Chart";

const REFRESH_MS = 15_000;
const FEWEST_BARS = 12;
const MOST_BARS = 30;
type Period = Schemas["ServicePeriod"];

const orDash = (value: number | null | undefined, format: (value: number) => string): string =>
  value == null ? "–" : format(value);

function busyPart(periods: Period[]): Period[] {
  const first = Math.max(
    0,
    periods.findIndex(({ booked }) => booked > 0),
  );
  const last = periods.findLastIndex(({ booked, from }) => booked > 0 && Date.parse(from) <= serverNowMs());
  const start = Math.max(0, Math.min(first, periods.length - FEWEST_BARS));
  return periods.slice(start, Math.max(last + 1, start + FEWEST_BARS));
}

/** By the hour, or finer while the day's rides span only an hour or two. */
async function loadLevels(id: string, date: string): Promise<{ total: Period; periods: Period[] }> {
  const load = (every_min: number): Promise<Schemas["ServiceLevels"]> =>
    api.get("/v1/cities/{id}/service-levels", { id, query: { date, every_min } });
  const fine = await load(5);
  const { total, periods } = busyPart(fine.periods).length <= MOST_BARS ? fine : await load(60);
  return { total, periods: busyPart(periods) };
}

function Levels({ total, periods }: { total: Period; periods: Period[] }): JSX.Element {
  const tickEvery = Math.ceil(periods.length / 4);
  const bars = (
    format: (value: number) => string,
    whole: keyof Omit<Period, "from">,
    part?: keyof Omit<Period, "from">,
  ): Bar[] =>
    periods.map((period, index) => ({
      name: period.from,
      tick: index % tickEvery === 0 ? clock(period.from) : undefined,
      value: period[whole],
      part: part && period[part],
      text: `${clock(period.from)}: ${[...(part ? [part] : []), whole].map((key) => orDash(period[key], format)).join(" / ")}`,
    }));
  const [booked, served, rate, mean, slow, fares] = [
    t("today.booked"),
    t("today.served"),
    t("today.matchRate"),
    t("today.meanWait"),
    t("today.slowWait"),
    t("money.fares"),
  ];
  return (
    <>
      <Figures
        of={[
          [booked, number(total.booked)],
          [served, number(total.served)],
          [rate, orDash(total.match_rate, percent)],
          [mean, orDash(total.wait_mean_s, stopwatch)],
          [slow, orDash(total.wait_p90_s, stopwatch)],
          [fares, money(total.fares)],
        ]}
      />
      <div class="charts">
        <Chart
          title={t("today.waits")}
          legend={[slow, mean]}
          bars={bars(stopwatch, "wait_p90_s", "wait_mean_s")}
          format={stopwatch}
          unit={60}
        />
        <Chart title={rate} bars={bars(percent, "match_rate")} format={percent} top={1} />
        <Chart
          title={t("rides.title")}
          legend={[booked, served]}
          bars={bars(number, "booked", "served")}
          format={number}
        />
        <Chart title={fares} bars={bars(money, "fares")} format={money} />
      </div>
      <details>
        <summary>{t("today.table")}</summary>
        <Table
          title={t("today.table")}
          rows={periods}
          keyOf={({ from }) => from}
          columns={[
            [t("field.time"), ({ from }) => clock(from)],
            [booked, (period) => number(period.booked), "end"],
            [served, (period) => number(period.served), "end"],
            [rate, (period) => orDash(period.match_rate, percent), "end"],
            [mean, (period) => orDash(period.wait_mean_s, stopwatch), "end"],
            [slow, (period) => orDash(period.wait_p90_s, stopwatch), "end"],
            [fares, (period) => money(period.fares), "end"],
          ]}
        />
      </details>
    </>
  );
}

const MONEY_GROUPS = [
  ["fares", "fees", "tips", "refunds"],
  ["cash", "external", "card", "on_account"],
  ["commission", "tax", "repaid", "settled"],
] as const;

export function Today(): JSX.Element {
  const { id } = city();
  const [date, setDate] = useState(today());
  const levels = useResource(date, () => loadLevels(id, date), { everyMs: REFRESH_MS });
  const summary = useResource(date, () => api.get("/v1/cities/{id}/summary", { id, query: { date } }), {
    everyMs: REFRESH_MS,
  });
  const tools = (
    <>
      <Field
        label={t("field.date")}
        type="date"
        initial={date}
        onText={(text) => /^[12]\d{3}-/.test(text) && setDate(text)}
      />
      <Button
        icon={Download}
        action={() => saveCsv(`summary-${date}`, "/v1/cities/{id}/summary", { id, query: { date } })}
      >
        {t("action.csv")}
      </Button>
    </>
  );
  return (
    <Sheet title={date === today() ? t("nav.today") : date} tools={tools}>
      <Loaded from={levels}>{(loaded) => <Levels {...loaded} />}</Loaded>
      <h3>{t("today.money")}</h3>
      <Loaded from={summary}>
        {(loaded) => (
          <div class="cards">
            {MONEY_GROUPS.map((group) => (
              <div key={group[0]} class="card">
                <Facts of={group.map((name) => [label("money", name), money(loaded.money[name])])} />
              </div>
            ))}
          </div>
        )}
      </Loaded>
    </Sheet>
  );
}
