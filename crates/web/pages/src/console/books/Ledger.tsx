import { Download } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api, saveCsv } from "../../api/client";
import { usePages } from "../../api/resource";
import { city } from "../../api/site";
import { t } from "../../i18n";
import { today } from "../../text/format";
import { Postings, usePeriod } from "../../trip/Statement";
import { Button } from "../../ui/Button";
import { Field } from "../../ui/Field";
import { Loaded, Pager } from "../../ui/States";
import { Sheet } from "../Sheet";

export function Ledger(): JSX.Element {
  const { id } = city();
  const [period, dates] = usePeriod(today());
  const [account, setAccount] = useState("");
  const query = { ...period, account };
  const pages = usePages(query, (cursor) => api.get("/v1/cities/{id}/ledger", { id, query: { ...query, cursor } }), {
    delayMs: 300,
    keep: true,
  });
  return (
    <Sheet
      title={t("nav.ledger")}
      tools={
        <Button
          icon={Download}
          action={() => saveCsv(`ledger-${period.from}`, "/v1/cities/{id}/ledger", { id, query })}
        >
          {t("action.csv")}
        </Button>
      }
    >
      <div class="filters">
        {dates}
        <Field
          label={t("field.account")}
          placeholder="commission, driver:karim"
          onText={(text) => setAccount(text.trim())}
        />
      </div>
      <Loaded from={pages}>{({ postings }) => <Postings postings={postings} showsAccount />}</Loaded>
      <Pager of={pages} />
    </Sheet>
  );
}
