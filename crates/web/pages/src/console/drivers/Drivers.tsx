import { Users } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api } from "../../api/client";
import { usePages } from "../../api/resource";
import { city } from "../../api/site";
import type { Driver } from "../../api/types";
import { label, t } from "../../i18n";
import { go, link, route } from "../../shell/address";
import { stars } from "../../trip/Rating";
import { Dialog } from "../../ui/Dialog";
import { Choice, Field, labelled } from "../../ui/Field";
import { Empty, Loaded, Pager } from "../../ui/States";
import { Table } from "../../ui/Table";
import { Balance } from "../books/Settle";
import { isAdmin } from "../role";
import { Sheet } from "../Sheet";
import { DriverDetails, Standing } from "./DriverDetails";
import { DriverButton } from "./DriverForm";
import { ImportButton } from "./Import";

const REFRESH_MS = 10_000;

export function Drivers(): JSX.Element {
  const { id } = city();
  const [query, setQuery] = useState<{ q?: string; approval?: Driver["approval"] }>({});
  const pages = usePages(
    query,
    (cursor) => api.get("/v1/cities/{id}/drivers", { id, query: { ...query, cursor, limit: 50 } }),
    { delayMs: 150, keep: true, everyMs: REFRESH_MS },
  );
  const openId = route.value[1];
  return (
    <Sheet
      title={t("nav.drivers")}
      tools={
        isAdmin() && (
          <>
            <ImportButton />
            <DriverButton />
          </>
        )
      }
    >
      <div class="filters">
        <Field label={t("drivers.search")} type="search" onText={(text) => setQuery({ ...query, q: text.trim() })} />
        <Choice
          label={t("drivers.approval")}
          options={[["", t("filter.any")], ...labelled("approval", ["pending", "approved", "suspended"])]}
          onChoose={(approval) => setQuery({ ...query, approval: approval || undefined })}
        />
      </div>
      <Loaded from={pages}>
        {({ drivers }) =>
          drivers.length === 0 ? (
            <Empty icon={Users}>{query.q || query.approval ? t("drivers.noMatch") : t("drivers.none")}</Empty>
          ) : (
            <Table
              title={t("nav.drivers")}
              rows={drivers}
              keyOf={(driver) => driver.id}
              columns={[
                [t("field.name"), (driver) => <a href={link("drivers", driver.id)}>{driver.name}</a>],
                [t("field.status"), (driver) => <Standing driver={driver} />],
                [t("field.plate"), ({ plate }) => plate],
                [t("field.vehicle"), ({ vehicle }) => label("vehicle", vehicle)],
                [t("field.rating"), ({ rating }) => stars(rating)],
                [t("field.balance"), ({ balance }) => <Balance amount={balance} />, "end"],
              ]}
            />
          )
        }
      </Loaded>
      <Pager of={pages} />
      <p class="muted">{t("statement.signs")}</p>
      {openId && (
        <Dialog
          key={openId}
          title={t("field.driver")}
          onClose={() => location.hash === link("drivers", openId) && go("drivers")}
        >
          {() => (
            <div class="stack">
              <DriverDetails id={openId} />
            </div>
          )}
        </Dialog>
      )}
    </Sheet>
  );
}
