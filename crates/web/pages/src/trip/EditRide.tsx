import { Pencil } from "lucide-preact";
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { api } from "../api/client";
import { Failure } from "../api/failure";
import { useResource } from "../api/resource";
import { page } from "../api/session";
import { city } from "../api/site";
import type { Ride, Schemas } from "../api/types";
import { label, t } from "../i18n";
import { latinDigits } from "../text/digits";
import { localTime } from "../text/when";
import { DialogButton } from "../ui/Dialog";
import type { Entries } from "../ui/Entries";
import { Check, Choice, Field, labelled, type Option } from "../ui/Field";
import { Form } from "../ui/Form";
import { Loaded } from "../ui/States";
import { Facts } from "../ui/Table";
import { Attributes } from "./Attributes";
import { priceOf } from "./Fare";
import { choiceOf, payingOf } from "./paying";
import { StopsEditor } from "./StopsEditor";
import { spotsOf, useStops, wayOf } from "./stops";

type Edit = Schemas["EditRequest"];
type Props = { ride: Ride; ways: Option<string>[] };

/** Only what differs is sent, so that what somebody else changed meanwhile stays. */
function differences(before: Edit, after: Edit): Edit {
  const isChanged = ([key, value]: [string, unknown]): boolean =>
    value !== undefined && JSON.stringify(value) !== JSON.stringify(before[key as keyof Edit]);
  return Object.fromEntries(Object.entries(after).filter(isChanged));
}

function editable(ride: Ride): Edit {
  const {
    pickup,
    via,
    vehicle,
    seats,
    attributes,
    dropoff,
    note,
    contact,
    pickup_at,
    pickup_address,
    dropoff_address,
  } = ride;
  return {
    pickup,
    via,
    vehicle,
    seats,
    attributes: attributes.toSorted(),
    dropoff: dropoff ?? undefined,
    note: note ?? "",
    pickup_address: pickup_address ?? "",
    dropoff_address: dropoff_address ?? "",
    contact: contact ? { name: contact.name, phone: contact.phone ?? undefined } : undefined,
    pickup_at: pickup_at ? localTime(Date.parse(pickup_at), city(ride.city).timezone) : undefined,
  };
}

function EditForm({ ride, ways, onDone }: Props & { onDone: () => void }): JSX.Element {
  const opened = useRef(ride).current;
  const before = editable(opened);
  const stops = useStops(spotsOf(opened));
  const [more, setMore] = useState<Edit>({});
  const [isStaff, isDriver] = [page === "console", page === "drive"];
  const isFree = ride.status === "REQUESTED" || (isStaff && ride.stops_reached === 0);
  const priced = differences(before, { ...wayOf(stops), ...more });
  const send = async (body: Edit): Promise<Ride> => {
    // Every offer raises the version, so what counts is whether somebody else has edited the ride.
    const fresh = await api.get("/v1/rides/{id}", { id: ride.ride_id });
    if (JSON.stringify(editable(fresh)) !== JSON.stringify(before)) throw new Failure("version_conflict");
    return api.post("/v1/rides/{id}/edit", {
      id: ride.ride_id,
      body: { ...body, version: isStaff ? fresh.version : undefined },
    });
  };
  const preview = useResource(
    Object.keys(priced).length > 0 ? priced : null,
    () => send({ ...priced, preview: true }),
    { delayMs: 300, isFixed: true },
  );

  const save = async (form: Entries): Promise<void> => {
    const name = form.optional("name");
    const details = isDriver
      ? {}
      : differences(before, {
          note: form.text("note"),
          pickup_address: stops.pickup?.name ?? "",
          dropoff_address: stops.dropoff?.name ?? "",
          seats: form.whole("seats"),
          attributes: isFree ? form.list("attributes") : undefined,
          contact: name ? { name, phone: latinDigits(form.text("phone")) || undefined } : undefined,
          waive_start_code: form.flag("waive") || undefined,
        });
    const paying = form.text("payment") === choiceOf(opened) ? {} : payingOf(form.text("payment"));
    const newAddress = priced.dropoff && { dropoff_address: stops.dropoff?.name ?? "" };
    await send({ ...priced, ...details, ...paying, ...newAddress });
    onDone();
  };

  const current: Option<string>[] = ways.some(([way]) => way === choiceOf(opened))
    ? []
    : [[choiceOf(opened), label("payment", opened.payment)]];
  return (
    <Form submit={t("action.save")} onSubmit={save}>
      {(!isDriver || ride.pricing !== "upfront") && (
        <StopsEditor stops={stops} mayBeOpen={!opened.dropoff} fixed={isFree ? 0 : Math.max(1, ride.stops_reached)} />
      )}
      {isFree && (
        <>
          <Choice
            label={t("field.vehicle")}
            options={labelled("vehicle", city(ride.city).vehicles)}
            initial={opened.vehicle}
            onChoose={(vehicle) => setMore({ ...more, vehicle })}
          />
          <Field
            label={t("trip.time")}
            type="datetime-local"
            initial={before.pickup_at}
            required={!!before.pickup_at}
            onText={(text) => setMore({ ...more, pickup_at: text || undefined })}
          />
        </>
      )}
      <Choice label={t("field.payment")} name="payment" options={[...current, ...ways]} initial={choiceOf(opened)} />
      {isStaff && (
        <div class="columns">
          <Field label={t("field.name")} name="name" initial={opened.contact?.name} required={!!opened.contact} />
          <Field label={t("field.phone")} name="phone" type="tel" initial={opened.contact?.phone} />
        </div>
      )}
      {!isDriver && (
        <>
          <Field label={t("field.note")} name="note" initial={opened.note} maxLength={500} />
          {isFree && <Field label={t("field.seats")} name="seats" inputMode="numeric" initial={opened.seats} />}
          {isFree && <Attributes title={t("field.attributes")} initial={opened.attributes} />}
          {ride.needs_start_code && <Check label={t("trip.waive")} name="waive" />}
        </>
      )}
      {Object.keys(priced).length > 0 && (
        <Loaded from={preview}>{(changed) => <Facts of={[[t("trip.newPrice"), priceOf(changed), "total"]]} />}</Loaded>
      )}
    </Form>
  );
}

export function EditButton(props: Props): JSX.Element {
  return (
    <DialogButton title={t("trip.edit")} icon={Pencil}>
      {(close) => <EditForm {...props} onDone={close} />}
    </DialogButton>
  );
}
