import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { api } from "../../api/client";
import { Failure } from "../../api/failure";
import { serverNowMs } from "../../api/http";
import { useResource } from "../../api/resource";
import { city } from "../../api/site";
import type { Quote, Schemas } from "../../api/types";
import { t } from "../../i18n";
import { go } from "../../shell/address";
import { latinDigits } from "../../text/digits";
import { fullDate } from "../../text/format";
import { parseWhen } from "../../text/when";
import { Attributes } from "../../trip/Attributes";
import { outlook, quotedPrice } from "../../trip/Fare";
import { Itinerary } from "../../trip/Itinerary";
import { payingOf } from "../../trip/paying";
import { StopsEditor } from "../../trip/StopsEditor";
import { addressesOf, type Stops, spotsOf, wayOf } from "../../trip/stops";
import type { Entries } from "../../ui/Entries";
import { Choice, Field, labelled } from "../../ui/Field";
import { Form } from "../../ui/Form";
import { Loaded } from "../../ui/States";
import { toast } from "../../ui/Toasts";
import { useStaffWays } from "./ways";

const REQUOTE_MS = 45_000;
const SHORTEST_PHONE_DIGITS = 6;

/** A regular's last trip. It shows below the fields, but is tabbed to before them, out of the way of a new address. */
function LastTrip({ phone, onTake }: { phone: string; onTake: (ride: Schemas["Ride"]) => void }): JSX.Element | null {
  const { id } = city();
  const key = phone.replace(/\D/g, "").length < SHORTEST_PHONE_DIGITS ? null : phone;
  const ride = useResource(key, () => api.get("/v1/cities/{id}/history", { id, query: { phone, limit: 1 } }), {
    delayMs: 250,
    isFixed: true,
  }).data?.rides[0];
  return ride ? (
    <button type="button" class="card last-trip" onClick={() => onTake(ride)}>
      <span class="spread">
        <strong>{t("desk.again", { name: ride.contact?.name ?? "" })}</strong> <kbd>Shift+Tab</kbd>
      </span>
      <Itinerary trip={ride} isBrief />
    </button>
  ) : null;
}

type Props = { stops: Stops; vehicle: string; onVehicle: (vehicle: string) => void };

export function PhoneBooking({ stops, vehicle, onVehicle }: Props): JSX.Element {
  const { timezone, vehicles } = city();
  const [phone, setPhone] = useState("");
  const [knownName, setKnownName] = useState("");
  const [when, setWhen] = useState("");
  const [needs, setNeeds] = useState<{ seats?: number; attributes?: string[] }>({});
  const ways = useStaffWays();
  const pickupAt = useMemo(() => parseWhen(when, serverNowMs(), timezone), [when, timezone]);
  const way = when && !pickupAt ? undefined : wayOf(stops);
  const request = way ? { ...way, ...needs, vehicle, pickup_at: pickupAt } : null;
  const ask = (): Promise<Quote> => api.post("/v1/fare-quotes", { body: request as NonNullable<typeof request> });
  const quote = useResource(request, ask, { everyMs: REQUOTE_MS, delayMs: 100, isFixed: true });
  // The quote of a booking whose fate is unknown, so that booking again is a retry and not a second car.
  const unsure = useRef<{ request: string; quote: Quote } | undefined>(undefined);

  const book = async (form: Entries): Promise<void> => {
    if (!request) throw Failure.local(t("desk.badWhen"));
    const asked = JSON.stringify(request);
    const used = unsure.current?.request === asked ? unsure.current.quote : (quote.data ?? (await ask()));
    const contact = { name: form.text("name"), phone: latinDigits(form.text("phone")) };
    try {
      const { ride_id } = await api.post("/v1/rides", {
        body: {
          quote_id: used.quote_id,
          contact,
          note: form.optional("note"),
          ...payingOf(form.text("payment")),
          ...addressesOf(stops),
        },
      });
      toast(t("desk.booked", { name: contact.name }));
      go("rides", ride_id);
    } catch (thrown) {
      unsure.current = Failure.of(thrown).isTemporary ? { request: asked, quote: used } : undefined;
      quote.reload();
      throw thrown;
    }
  };

  return (
    <Form submit={t("desk.submit")} look="primary large" onSubmit={book}>
      {!stops.pickup && (
        <LastTrip
          phone={phone}
          onTake={(ride) => {
            stops.change(() => spotsOf(ride));
            setKnownName(ride.contact?.name ?? "");
          }}
        />
      )}
      <div class="columns">
        <Field
          label={t("field.phone")}
          name="phone"
          type="tel"
          required
          onText={(text) => setPhone(latinDigits(text))}
        />
        <Field
          key={knownName}
          label={t("field.name")}
          name="name"
          initial={knownName}
          takesFocus={knownName !== ""}
          maxLength={100}
          required
        />
      </div>
      <StopsEditor stops={stops} hasMap mayBeOpen>
        <Field
          label={t("book.when")}
          placeholder={t("book.now")}
          hint={quote.data?.pickup_at ? fullDate(quote.data.pickup_at) : t("desk.whenHint")}
          onText={(text) => setWhen(text.trim())}
        />
      </StopsEditor>
      <div class="columns">
        <Choice
          label={t("field.vehicle")}
          options={labelled("vehicle", vehicles)}
          value={vehicle}
          onChoose={onVehicle}
        />
        <Choice label={t("field.payment")} name="payment" options={ways} />
      </div>
      <Field label={t("field.note")} name="note" maxLength={500} />
      <details>
        <summary>{t("desk.needs")}</summary>
        <div class="stack">
          <Field
            label={t("field.seats")}
            type="number"
            min={1}
            placeholder="1"
            onText={(text) => setNeeds({ ...needs, seats: Number(text) || undefined })}
          />
          <Attributes title={t("field.attributes")} onChange={(attributes) => setNeeds({ ...needs, attributes })} />
        </div>
      </details>
      <div role="status">
        {request && (
          <Loaded from={quote}>
            {(loaded) => (
              <p class="quote">
                <strong>{stops.dropoff ? quotedPrice(loaded) : t("fare.byMeter")}</strong>{" "}
                <span class="muted">{outlook(loaded)}</span>
              </p>
            )}
          </Loaded>
        )}
      </div>
    </Form>
  );
}
