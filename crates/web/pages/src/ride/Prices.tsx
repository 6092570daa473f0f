import { CarFront, CarTaxiFront, Motorbike } from "lucide-preact";
import type { JSX } from "preact";
import { api } from "../api/client";
import { Failure } from "../api/failure";
import { city } from "../api/site";
import type { Quote, Schemas } from "../api/types";
import { label, t } from "../i18n";
import { number } from "../text/format";
import { outlook, quotedPrice } from "../trip/Fare";

export type Price = { vehicle: string; quote: Quote };

/** A class that cannot make the trip is left out, unless none can. */
export async function loadPrices(request: Omit<Schemas["QuoteRequest"], "vehicle">): Promise<Price[]> {
  const asked = city().vehicles.map(async (vehicle) => ({
    vehicle,
    quote: await api.post("/v1/fare-quotes", { body: { ...request, vehicle } }),
  }));
  const answers = await Promise.allSettled(asked);
  const prices = answers.flatMap((answer) => (answer.status === "fulfilled" ? [answer.value] : []));
  const failures = answers.flatMap((answer) => (answer.status === "rejected" ? [Failure.of(answer.reason)] : []));
  const failure = prices.length === 0 ? failures[0] : failures.find(({ isTemporary }) => isTemporary);
  if (failure) throw failure;
  return prices;
}

export function Prices({
  prices,
  chosen,
  onChoose,
}: {
  prices: Price[];
  chosen?: string;
  onChoose: (vehicle: string) => void;
}): JSX.Element {
  return (
    <fieldset class="prices">
      <legend class="unseen">{t("field.vehicle")}</legend>
      {prices.map(({ vehicle, quote }) => {
        const Icon = { bike: Motorbike, car: CarFront }[vehicle] ?? CarTaxiFront;
        return (
          <label key={vehicle}>
            <input type="radio" name="vehicle" checked={vehicle === chosen} onChange={() => onChoose(vehicle)} />
            <Icon aria-hidden="true" />
            <span class="grow">
              <strong>{label("vehicle", vehicle)}</strong>
              <small>{outlook(quote)}</small>
            </span>
            <span class="end">
              <strong>{quotedPrice(quote)}</strong>
              {quote.surge > 1 && <small>{t("book.surge", { times: number(quote.surge) })}</small>}
            </span>
          </label>
        );
      })}
    </fieldset>
  );
}
