import { Download } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { usePages } from "../api/resource";
import type { Schemas } from "../api/types";
import { label, t } from "../i18n";
import { link } from "../shell/address";
import { moment, money, today } from "../text/format";
import { addDays } from "../text/when";
import { Button } from "../ui/Button";
import { Field } from "../ui/Field";
import { Empty, Loaded, Pager } from "../ui/States";
import { type Column, Facts, Table } from "../ui/Table";

export type Period = { from: string; until: string };

/** Two dates, both included, as the API's period. */
export function usePeriod(firstDay: string, lastDay: string = today()): [Period, JSX.Element] {
  const [from, setFrom] = useState(firstDay);
  const [last, setLast] = useState(lastDay);
  // A year that is still being typed is no date yet.
  const whenWhole = (set: (date: string) => void) => (date: string) => /^[12]\d{3}-/.test(date) && set(date);
  return [
    { from, until: addDays(last, 1) },
    <>
      <Field label={t("period.from")} type="date" initial={from} onText={whenWhole(setFrom)} />
      <Field label={t("period.to")} type="date" initial={last} onText={whenWhole(setLast)} />
    </>,
  ];
}

export function Postings({
  postings,
  showsAccount,
}: {
  postings: Schemas["Posting"][];
  showsAccount?: boolean;
}): JSX.Element {
  if (postings.length === 0) return <Empty>{t("statement.none")}</Empty>;
  const account: Column<Schemas["Posting"]> = [t("field.account"), (posting) => posting.account];
  return (
    <Table
      title={t("statement.entries")}
      rows={postings}
      keyOf={({ source, number, account }) => `${source} ${number} ${account}`}
      columns={[
        [t("field.time"), ({ at }) => moment(at)],
        [
          t("statement.entry"),
          ({ kind, source, reference }) => (
            <>
              {kind === "settlement" ? (
                label("entry", kind)
              ) : (
                <a href={link("rides", source)}>{label("entry", kind)}</a>
              )}{" "}
              {reference}
            </>
          ),
        ],
        ...(showsAccount ? [account] : []),
        [t("field.amount"), ({ amount }) => money(amount), "end"],
      ]}
    />
  );
}

type Props = {
  load: (query: Period & { cursor?: string }) => Promise<Schemas["Statement"]>;
  save: (query: Period) => Promise<void>;
};

export function Statement({ load, save }: Props): JSX.Element {
  const [period, dates] = usePeriod(`${today().slice(0, 8)}01`);
  const pages = usePages(period, (cursor) => load({ ...period, cursor }));
  return (
    <div class="stack">
      <div class="columns">{dates}</div>
      <Loaded from={pages}>
        {({ opening_balance, totals, closing_balance, postings }) => (
          <>
            <Facts
              of={[
                [t("statement.opening"), money(opening_balance)],
                ...Object.entries(totals).map(([kind, amount]): [string, string] => [
                  label("entry", kind),
                  money(amount),
                ]),
                [t("statement.closing"), money(closing_balance), "total"],
              ]}
            />
            <p class="muted">{t("statement.signs")}</p>
            <Postings postings={postings} />
          </>
        )}
      </Loaded>
      <Pager of={pages} />
      <Button icon={Download} action={() => save(period)}>
        {t("action.csv")}
      </Button>
    </div>
  );
}
