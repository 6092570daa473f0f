import { LocateFixed } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { api } from "../api/client";
import { Failure } from "../api/failure";
import { serverNowMs } from "../api/http";
import { useResource } from "../api/resource";
import { session } from "../api/session";
import { chosenCityId, cities, city, site } from "../api/site";
import { stored } from "../api/stored";
import type { Position } from "../api/types";
import { label, t } from "../i18n";
import { Cars } from "../map/Cars";
import { bare, boxOf, centreOf, isInside } from "../map/geometry";
import { MapView } from "../map/MapView";
import { locate, locateIfAllowed } from "../map/whereabouts";
import { go } from "../shell/address";
import { subscribeToPush } from "../shell/background";
import { MapAndSheet } from "../shell/PhoneLayout";
import { parseAmount } from "../text/digits";
import { localTime } from "../text/when";
import { Attributes } from "../trip/Attributes";
import { quotedPrice } from "../trip/Fare";
import { Plan } from "../trip/Plan";
import { payingOf } from "../trip/paying";
import { StopsEditor } from "../trip/StopsEditor";
import { addressesOf, useStops, wayOf } from "../trip/stops";
import { Button } from "../ui/Button";
import type { Entries } from "../ui/Entries";
import { Check, Choice, Field } from "../ui/Field";
import { Form } from "../ui/Form";
import { Loaded } from "../ui/States";
import { loadPrices, Prices } from "./Prices";
import { useWallet, waysToPay } from "./wallet";

const NEARBY_EVERY_MS = 4000;
const REQUOTE_MS = 45_000;
const usual = stored("ride.usual", { vehicle: "car", payment: "cash", name: "" });

function NearbyCars({ near }: { near: Position }): JSX.Element {
  const query = bare(near);
  return (
    <Cars
      cars={
        useResource(query, () => api.get("/v1/nearby-drivers", { query }), { everyMs: NEARBY_EVERY_MS, keep: true })
          .data?.drivers
      }
    />
  );
}

export function Booking({ children }: { children: ComponentChildren }): JSX.Element {
  const stops = useStops();
  const { pinning, pickup, dropoff } = stops;
  const [vehicle, setVehicle] = useState(usual.peek().vehicle);
  const [pickupAt, setPickupAt] = useState<string>();
  const [needs, setNeeds] = useState({ seats: 1, attributes: [] as string[] });
  // While a booking's fate is unknown its quote must stay, so that pressing again is a retry and not a second ride.
  const [isUnsure, setUnsure] = useState(false);
  const way = dropoff && pickupAt !== "" ? wayOf(stops) : undefined;
  const request = way ? { ...way, ...needs, pickup_at: pickupAt } : null;
  const prices = useResource(request, () => loadPrices(request as NonNullable<typeof request>), {
    everyMs: REQUOTE_MS,
    delayMs: 150,
    isPaused: isUnsure && !!request,
    isFixed: true,
  });
  const price = prices.data?.find((each) => each.vehicle === vehicle) ?? prices.data?.[0];
  const ways = waysToPay(useWallet(city().id).data);

  const startAt = (at: Position): boolean => {
    const found = cities().find((each) => isInside(at, boxOf(each)));
    if (!found) return false;
    chosenCityId.value = found.id;
    stops.pin(0, at);
    return true;
  };
  // A fix can take many seconds, and must not replace a pickup that the rider has chosen meanwhile.
  const isPickupTaken = useRef(false);
  isPickupTaken.current ||= pickup !== undefined;
  useEffect(() => {
    const orCentre = (at?: Position): unknown =>
      isPickupTaken.current || (at && startAt(at)) || (site.peek()?.demo && startAt(centreOf(city())));
    locateIfAllowed().then(orCentre, () => orCentre());
  }, []);
  useEffect(() => setUnsure(false), [JSON.stringify(request)]);

  const book = async (form: Entries): Promise<void> => {
    if (!price) return;
    const [name, payment] = [form.text("name"), form.text("payment")];
    usual.value = { vehicle: price.vehicle, payment, name };
    const phone = session.peek()?.phone ?? undefined;
    const contact = name || phone ? { name: name || t("role.rider"), phone } : undefined;
    const body = {
      quote_id: price.quote.quote_id,
      ...payingOf(payment),
      ...addressesOf(stops),
      contact,
      note: form.optional("note"),
      start_code: form.flag("code") || undefined,
    };
    subscribeToPush(true).catch(console.warn);
    setUnsure(true);
    try {
      go("rides", (await api.post("/v1/rides", { body })).ride_id);
    } catch (thrown) {
      setUnsure(Failure.of(thrown).isTemporary);
      setTimeout(prices.reload, 100);
      throw thrown;
    }
  };

  const soon = localTime(serverNowMs() + 3_600_000, city().timezone);
  const map = (
    <MapView
      onClick={
        pinning === undefined && dropoff
          ? undefined
          : (at) => stops.pin(pinning ?? (pickup ? stops.all.length - 1 : 0), at)
      }
    >
      <NearbyCars near={pickup ?? centreOf(city())} />
      <Plan stops={stops} vehicle={price?.vehicle ?? city().vehicles[0] ?? vehicle} />
      <div class="map-tools">
        <Button
          icon={LocateFixed}
          title={t("book.locate")}
          action={async () => {
            if (!startAt(await locate())) throw new Failure("outside_service_area");
          }}
        />
      </div>
    </MapView>
  );
  return (
    <MapAndSheet map={map} isMapFirst={pinning !== undefined}>
      {children}
      <h2 class={dropoff ? "unseen" : undefined}>{t("book.title")}</h2>
      <Form
        look="primary large"
        onSubmit={book}
        submit={
          price && t("book.submit", { vehicle: label("vehicle", price.vehicle), price: quotedPrice(price.quote) })
        }
      >
        <StopsEditor stops={stops} hasMap />
        <div class="stack" hidden={!pickup || !dropoff}>
          {request && (
            <Loaded from={prices}>
              {(all) => <Prices prices={all} chosen={price?.vehicle} onChoose={setVehicle} />}
            </Loaded>
          )}
          <div class="columns">
            <Choice
              label={t("book.when")}
              options={[
                ["now", t("book.now")],
                ["later", t("book.later")],
              ]}
              onChoose={(when) => setPickupAt(when === "now" ? undefined : soon)}
            />
            <Choice label={t("field.payment")} name="payment" options={ways} initial={usual.peek().payment} />
          </div>
          {pickupAt !== undefined && (
            <Field label={t("trip.time")} type="datetime-local" initial={pickupAt} required onText={setPickupAt} />
          )}
          <details>
            <summary>{t("book.more")}</summary>
            <div class="stack">
              <Field
                label={t("book.name")}
                name="name"
                initial={usual.peek().name}
                autocomplete="given-name"
                maxLength={100}
              />
              <Field label={t("field.note")} name="note" maxLength={500} />
              <Field
                label={t("field.seats")}
                type="number"
                min={1}
                max={60}
                initial={1}
                onText={(text) => setNeeds({ ...needs, seats: parseAmount(text, 0, ".") || 1 })}
              />
              <Attributes title={t("field.attributes")} onChange={(attributes) => setNeeds({ ...needs, attributes })} />
              <Check label={t("book.code")} name="code" />
            </div>
          </details>
        </div>
      </Form>
    </MapAndSheet>
  );
}
