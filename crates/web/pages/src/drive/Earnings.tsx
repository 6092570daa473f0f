import type { JSX } from "preact";
import { api, saveCsv } from "../api/client";
import { useResource } from "../api/resource";
import { t } from "../i18n";
import { Paper } from "../shell/PhoneLayout";
import { money, today } from "../text/format";
import { Statement } from "../trip/Statement";
import { Loaded } from "../ui/States";
import { Figures } from "../ui/Table";

/** The entries that make a driver richer or poorer. The others only move money that is already theirs or the firm's. */
const EARNED_KINDS = ["fare", "fee", "tip", "tax", "commission", "refund"];

export function Earnings({ balance }: { balance: number }): JSX.Element {
  const date = today();
  return (
    <Paper title={t("earnings.title")}>
      <Loaded from={useResource(date, () => api.get("/v1/driver/statement", { query: { date, limit: 1 } }))}>
        {({ totals }) => (
          <Figures
            of={[
              [
                t("earnings.today"),
                money(
                  Object.entries(totals).reduce(
                    (sum, [kind, amount]) => sum + (EARNED_KINDS.includes(kind) ? amount : 0),
                    0,
                  ),
                ),
              ],
              [balance < 0 ? t("earnings.owing") : t("earnings.owed"), money(Math.abs(balance))],
            ]}
          />
        )}
      </Loaded>
      <h3>{t("statement.title")}</h3>
      <Statement
        load={(query) => api.get("/v1/driver/statement", { query })}
        save={(query) => saveCsv(`statement-${query.from}`, "/v1/driver/statement", { query })}
      />
    </Paper>
  );
}
