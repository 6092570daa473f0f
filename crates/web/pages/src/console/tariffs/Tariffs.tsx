import { History, Pencil } from "lucide-preact";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { api } from "../../api/client";
import { usePages, useResource } from "../../api/resource";
import { city } from "../../api/site";
import type { Schemas } from "../../api/types";
import { label, t } from "../../i18n";
import { moment, number, percent, rate } from "../../text/format";
import { DialogButton } from "../../ui/Dialog";
import { Badge, Loaded, Pager } from "../../ui/States";
import { Facts, Table } from "../../ui/Table";
import { isAdmin } from "../role";
import { Sheet } from "../Sheet";
import { TariffForm } from "./TariffForm";

type Edition = Schemas["TariffEdition"];

function Editor({ edition, onDone }: { edition: Edition; onDone: () => void }): JSX.Element {
  // The version that was opened, so that a colleague's change meanwhile is not overwritten.
  const { vehicle, version, tariff } = useRef(edition).current;
  const save = (body: Schemas["NewTariff"]): Promise<void> =>
    api.put("/v1/cities/{id}/tariffs/{vehicle}", { id: city().id, vehicle, query: { version }, body }).then(onDone);
  return <TariffForm tariff={tariff} onSave={isAdmin() ? save : undefined} />;
}

function Versions({ vehicle }: { vehicle: string }): JSX.Element {
  const pages = usePages(vehicle, (cursor) =>
    api.get("/v1/cities/{id}/tariffs/{vehicle}", { id: city().id, vehicle, query: { cursor } }),
  );
  return (
    <div class="stack">
      <Loaded from={pages}>
        {({ tariffs }) => (
          <Table
            title={t("tariff.versions")}
            rows={tariffs}
            keyOf={({ version }) => version}
            columns={[
              [t("tariff.version"), ({ version }) => number(version)],
              [t("period.from"), ({ since }) => moment(since)],
              [t("tariff.author"), ({ author }) => author],
              [
                t("field.action"),
                ({ tariff }) => (
                  <DialogButton title={label("vehicle", vehicle)} text={t("action.open")} size="small" isWide>
                    {() => <TariffForm tariff={tariff} />}
                  </DialogButton>
                ),
                "end",
              ],
            ]}
          />
        )}
      </Loaded>
      <Pager of={pages} />
    </div>
  );
}

function Card({ edition }: { edition: Edition }): JSX.Element {
  const { vehicle, tariff } = edition;
  const prices = (
    ["base", "per_km", "per_minute", "minimum", "waiting_per_minute", "cancellation_fee", "no_show_fee"] as const
  ).map((name): [string, string] => [label("rate", name), rate(tariff[name])]);
  const name = label("vehicle", vehicle);
  return (
    <article class="card stack">
      <div class="spread">
        <h3>{name}</h3>
        <Badge tone="info">{label("pricing", tariff.pricing)}</Badge>
      </div>
      <Facts
        of={[
          ...prices,
          [t("entry.tax"), percent(Number(tariff.tax_percent) / 100, 2)],
          [t("entry.commission"), percent(Number(tariff.commission_percent) / 100, 2)],
          [t("tariff.windows"), tariff.windows.map((window) => window.name).join(", ")],
          [t("tariff.fixed"), tariff.fixed_fares.map(({ from, to }) => `${from}–${to}`).join(", ")],
          [t("tariff.surcharges"), tariff.surcharges.map(({ zone }) => zone).join(", ")],
        ]}
      />
      <div class="actions">
        <DialogButton
          title={`${t("nav.tariffs")} · ${name}`}
          text={isAdmin() ? t("action.edit") : t("action.open")}
          icon={Pencil}
          isWide
        >
          {(close) => <Editor edition={edition} onDone={close} />}
        </DialogButton>
        <DialogButton title={t("tariff.versions")} icon={History}>
          {() => <Versions vehicle={vehicle} />}
        </DialogButton>
      </div>
    </article>
  );
}

export function Tariffs(): JSX.Element {
  const { id } = city();
  return (
    <Sheet title={t("nav.tariffs")}>
      <Loaded from={useResource(id, () => api.get("/v1/cities/{id}/tariffs", { id }))}>
        {({ tariffs }) => (
          <div class="cards">
            {tariffs.map((edition) => (
              <Card key={edition.vehicle} edition={edition} />
            ))}
          </div>
        )}
      </Loaded>
    </Sheet>
  );
}
