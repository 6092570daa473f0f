import type { JSX } from "preact";
import { useResource } from "../../api/resource";
import { city } from "../../api/site";
import type { Schemas } from "../../api/types";
import { label, language, t } from "../../i18n";
import { loadZones } from "../../map/Overlays";
import { typedDecimal } from "../../text/format";
import type { Entries } from "../../ui/Entries";
import { Check, Choice, Field, labelled, type Option } from "../../ui/Field";
import { Form } from "../../ui/Form";
import { Loaded } from "../../ui/States";
import { prefixesOf, Rows } from "./Rows";

type Tariff = Schemas["Tariff"];

const RATES = ["base", "per_km", "per_minute", "minimum"] as const;
const WINDOW_RATES = [...RATES, "waiting_per_minute", "surcharge"] as const;
const OTHER_PRICES = [
  "waiting_per_minute",
  "cancellation_fee",
  "no_show_fee",
  "tax_percent",
  "commission_percent",
  "commission_per_ride",
  "cash_rounding",
] as const;
const SECONDS = ["free_waiting_s", "free_cancellation_s", "no_show_after_s"] as const;
const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun", "holiday"];

export function dayName(day: string): string {
  // 1 January 2024 was a Monday.
  const date = new Date(2024, 0, 1 + DAYS.indexOf(day.slice(0, 3)));
  return day === "holiday" ? t("tariff.holiday") : date.toLocaleDateString(language.value, { weekday: "short" });
}

function read(form: Entries): Schemas["NewTariff"] {
  const decimals = (names: readonly string[], prefix = ""): object =>
    Object.fromEntries(names.map((name) => [name, form.decimal(prefix + name)]));
  return {
    ...decimals([...RATES, ...OTHER_PRICES]),
    ...Object.fromEntries(SECONDS.map((name) => [name, form.whole(name)])),
    pricing: form.text("pricing"),
    tax_on_top: form.flag("tax_on_top"),
    holidays: form.list("holidays"),
    windows: prefixesOf(form, "windows").map((row) => ({
      name: form.text(`${row}name`),
      from: form.optional(`${row}from`),
      until: form.optional(`${row}until`),
      days: DAYS.filter((day) => form.flag(row + day)),
      ...decimals(WINDOW_RATES, row),
    })),
    fixed_fares: prefixesOf(form, "fixed").map((row) => ({
      from: form.text(`${row}from`),
      to: form.text(`${row}to`),
      amount: form.decimal(`${row}amount`),
      one_way: form.flag(`${row}one_way`),
    })),
    surcharges: prefixesOf(form, "surcharges").map((row) => ({
      zone: form.text(`${row}zone`),
      at: form.text(`${row}at`),
      amount: form.decimal(`${row}amount`),
    })),
  } as Schemas["NewTariff"];
}

function Price({
  name,
  prefix = "",
  initial,
  required,
}: {
  name: string;
  prefix?: string;
  initial: string | null | undefined;
  required?: boolean;
}): JSX.Element {
  return (
    <Field
      label={label("rate", name)}
      name={prefix + name}
      inputMode="decimal"
      initial={typedDecimal(initial)}
      required={required}
    />
  );
}

function Fields({ tariff, zones }: { tariff: Tariff; zones: Option<string>[] }): JSX.Element {
  return (
    <>
      <p class="muted">{t("tariff.about", { currency: city().currency })}</p>
      <div class="fields">
        <Choice
          label={t("tariff.pricing")}
          name="pricing"
          options={labelled("pricing", ["upfront", "metered", "taximeter"])}
          initial={tariff.pricing}
        />
        {RATES.map((name) => (
          <Price key={name} name={name} initial={tariff[name]} required />
        ))}
        {OTHER_PRICES.map((name) => (
          <Price key={name} name={name} initial={tariff[name]} />
        ))}
        {SECONDS.map((name) => (
          <Field
            key={name}
            label={label("rate", name)}
            name={name}
            inputMode="numeric"
            initial={tariff[name]}
            required
          />
        ))}
      </div>
      <Check label={t("tariff.taxOnTop")} name="tax_on_top" initial={tariff.tax_on_top} />
      <Field
        label={t("tariff.holidays")}
        hint={t("tariff.holidaysHint")}
        name="holidays"
        initial={tariff.holidays.join(", ")}
      />
      <Rows title={t("tariff.windows")} about={t("tariff.windowsAbout")} name="windows" initial={tariff.windows}>
        {(window, row) => (
          <>
            <div class="fields">
              <Field label={t("field.label")} name={`${row}name`} initial={window.name} required />
              <Field label={t("period.from")} name={`${row}from`} type="time" initial={window.from} />
              <Field label={t("field.until")} name={`${row}until`} type="time" initial={window.until} />
              {WINDOW_RATES.map((name) => (
                <Price key={name} name={name} prefix={row} initial={window[name]} />
              ))}
            </div>
            <div class="row wrap">
              {DAYS.map((day) => (
                <Check
                  key={day}
                  label={dayName(day)}
                  name={row + day}
                  initial={window.days?.some((each) => each.startsWith(day))}
                />
              ))}
            </div>
          </>
        )}
      </Rows>
      <Rows title={t("tariff.fixed")} about={t("tariff.fixedAbout")} name="fixed" initial={tariff.fixed_fares}>
        {(fare, row) => (
          <div class="fields">
            <Choice label={t("trip.pickup")} name={`${row}from`} options={zones} initial={fare.from} />
            <Choice label={t("trip.dropoff")} name={`${row}to`} options={zones} initial={fare.to} />
            <Price name="amount" prefix={row} initial={fare.amount} required />
            <Check label={t("tariff.oneWay")} name={`${row}one_way`} initial={fare.one_way} />
          </div>
        )}
      </Rows>
      <Rows
        title={t("tariff.surcharges")}
        about={t("tariff.surchargesAbout")}
        name="surcharges"
        initial={tariff.surcharges}
      >
        {(surcharge, row) => (
          <div class="fields">
            <Choice label={t("field.zone")} name={`${row}zone`} options={zones} initial={surcharge.zone} />
            <Choice
              label={t("tariff.end")}
              name={`${row}at`}
              options={[
                ["either", t("tariff.either")],
                ["pickup", t("trip.pickup")],
                ["dropoff", t("trip.dropoff")],
              ]}
              initial={surcharge.at}
            />
            <Price name="amount" prefix={row} initial={surcharge.amount} required />
          </div>
        )}
      </Rows>
    </>
  );
}

/** Without `onSave` it can only be read. */
export function TariffForm({
  tariff,
  onSave,
}: {
  tariff: Tariff;
  onSave?: (tariff: Schemas["NewTariff"]) => Promise<unknown>;
}): JSX.Element {
  const { id } = city();
  const named = [
    ...tariff.fixed_fares.flatMap(({ from, to }) => [from, to]),
    ...tariff.surcharges.map(({ zone }) => zone),
  ];
  return (
    <Loaded from={useResource(id, () => loadZones(id))}>
      {({ zones }) => {
        const usable = zones.flatMap(({ properties: { name, kind } }) =>
          name && kind !== "waiting_area" ? [name] : [],
        );
        return (
          <Form submit={onSave && t("action.save")} onSubmit={(form) => onSave?.(read(form))}>
            <fieldset class="stack" disabled={!onSave}>
              <Fields tariff={tariff} zones={[...new Set([...usable, ...named])].map((name) => [name, name])} />
            </fieldset>
          </Form>
        );
      }}
    </Loaded>
  );
}
