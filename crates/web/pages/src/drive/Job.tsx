import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { api } from "../api/client";
import { city } from "../api/site";
import type { Ride } from "../api/types";
import { label, t } from "../i18n";
import { stopsAhead } from "../map/Route";
import { latinDigits } from "../text/digits";
import { number, stopwatch } from "../text/format";
import { CallButton, ContactButtons, LastMessage } from "../trip/Contact";
import { EditButton } from "../trip/EditRide";
import { priceOf } from "../trip/Fare";
import { Address, needsOf } from "../trip/Itinerary";
import { stars } from "../trip/Rating";
import { useNowMs } from "../ui/clock";
import { FormButton } from "../ui/Dialog";
import type { Entries } from "../ui/Entries";
import { AmountField, Check, Field, labelled } from "../ui/Field";
import { Form } from "../ui/Form";
import { Notice } from "../ui/States";
import { takeStep } from "./gps";
import { Navigate } from "./Navigate";
import { command, memory } from "./shift";
import { nextStep, type StepName } from "./steps";

/** Each step's button appears where the last one was, so a double tap must not take two. */
const DOUBLE_TAP_MS = 700;

function Ending({ ride }: { ride: Ride }): JSX.Element {
  return (
    <>
      {ride.taximeter && <AmountField label={t("drive.taximeter")} name="taximeter" required />}
      {ride.payment === "cash" && ride.channel !== "street" && <Check label={t("drive.unpaid")} name="unpaid" />}
    </>
  );
}

function NoShow({ ride }: { ride: Ride }): JSX.Element {
  const waitS = (Date.parse(ride.no_show_from ?? "") - useNowMs()) / 1000;
  if (waitS > 0)
    return (
      <button type="button" class="button" disabled>
        {t("drive.noShowIn", { time: stopwatch(waitS) })}
      </button>
    );
  return (
    <FormButton
      title={t("drive.noShow")}
      look="danger"
      onSubmit={() => command(api.post("/v1/rides/{id}/no-show", { id: ride.ride_id }))}
    >
      <p>{t("drive.noShowAbout")}</p>
    </FormButton>
  );
}

export function GiveUpButton({ id }: { id: string }): JSX.Element {
  return (
    <FormButton
      title={t("drive.giveUp")}
      look="danger"
      onSubmit={() => command(api.post("/v1/rides/{id}/cancel", { id, body: {} }))}
    >
      <p>{t("drive.giveUpAbout")}</p>
    </FormButton>
  );
}

export function NextPickup({ isDue }: { isDue?: boolean }): JSX.Element | null {
  const next = memory.value.known?.next;
  return next ? (
    <Notice>
      <span>
        {t("drive.next")} <Address text={next.pickup_address} at={next.pickup} />
      </span>
      {isDue && <Navigate to={next.pickup} />}
    </Notice>
  ) : null;
}

export function Job({ ride }: { ride: Ride }): JSX.Element {
  const { ride_id: id, status, contact, note } = ride;
  const { name, stop } = nextStep(ride);
  const lastTapAtMs = useRef(0);
  const asksCode = name === "start" && stop === 0 && ride.needs_start_code;
  const take = (step: StepName, form: Entries): void => {
    if (Date.now() - lastTapAtMs.current < DOUBLE_TAP_MS) return;
    const ending = {
      taximeter_fare: form.amount("taximeter", city(ride.city)),
      unpaid: form.flag("unpaid") || undefined,
    };
    takeStep(
      id,
      step,
      step === "complete" ? ending : { stop, start_code: latinDigits(form.text("code")) || undefined },
    );
    lastTapAtMs.current = Date.now();
  };
  const [goal] = stopsAhead(ride);
  const [heading, button] = {
    arrive: stop
      ? [t("trip.via", { number: number(stop) }), t("drive.atStop")]
      : [t("drive.toPickup"), t("drive.arrive")],
    start: [t("drive.waiting"), stop ? t("drive.goOn") : t("drive.start")],
    complete: [t("drive.toDropoff"), t("drive.finish")],
  }[name];
  const text =
    status === "ACCEPTED"
      ? ride.pickup_address
      : ride.stops_reached > ride.via.length
        ? ride.dropoff_address
        : undefined;
  const about = [contact?.name, stars(ride.rider_rating), needsOf(ride), label("payment", ride.payment), priceOf(ride)];
  return (
    <>
      <div>
        <h2 aria-live="polite">{goal || name === "start" ? heading : label("status", status)}</h2>
        <p class="goal">
          {name === "start" && "→ "}
          <Address text={text} at={goal} />
        </p>
        <p class="muted">{about.filter(Boolean).join(" · ")}</p>
      </div>
      {note && status !== "ON_TRIP" && <Notice>{note}</Notice>}
      <LastMessage ride={ride} me="driver" />
      <Form submit={button} look="primary large" onSubmit={(form) => take(name, form)}>
        {asksCode && <Field label={t("drive.code")} name="code" inputMode="numeric" maxLength={4} required />}
        {name === "complete" && <Ending ride={ride} />}
      </Form>
      <div class="actions">
        {goal && <Navigate to={goal} />}
        {ride.channel === "app" && <ContactButtons ride={ride} me="driver" />}
        {ride.channel === "phone" && <CallButton ride={ride} />}
        {status === "ARRIVED" && ride.no_show_from && <NoShow ride={ride} />}
        {status !== "ON_TRIP" && <GiveUpButton id={id} />}
        {status === "ON_TRIP" && (ride.payment === "cash" || ride.payment === "external") && (
          <EditButton ride={ride} ways={labelled("payment", ["cash", "external"])} />
        )}
        {status === "ON_TRIP" && name !== "complete" && (
          <FormButton title={t("drive.finishHere")} onSubmit={(form) => take("complete", form)}>
            <Ending ride={ride} />
          </FormButton>
        )}
      </div>
      <NextPickup />
    </>
  );
}
