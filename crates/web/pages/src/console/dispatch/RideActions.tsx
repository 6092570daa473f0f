import type { JSX } from "preact";
import { api } from "../../api/client";
import type { Ride } from "../../api/types";
import { t } from "../../i18n";
import { money } from "../../text/format";
import { EditButton } from "../../trip/EditRide";
import { ReceiptButton } from "../../trip/Receipt";
import { ShareButton } from "../../trip/Share";
import { isActive, isBeforeTrip } from "../../trip/status";
import { Button } from "../../ui/Button";
import { FormButton } from "../../ui/Dialog";
import { AmountField, Check, Choice, Field, labelled } from "../../ui/Field";
import { AssignButton } from "./Assign";
import { onFreshRide } from "./fresh";
import { useStaffWays } from "./ways";

function Steering({ ride }: { ride: Ride }): JSX.Element {
  const { ride_id: id, status, cancellation_fee: fee } = ride;
  return (
    <>
      {isBeforeTrip(ride) && <AssignButton ride={ride} />}
      {isBeforeTrip(ride) && ride.driver && (
        <Button
          action={() =>
            onFreshRide(ride, (id, version) => api.post("/v1/rides/{id}/unassign", { id, body: { version } }))
          }
        >
          {t("desk.unassign")}
        </Button>
      )}
      <EditButton ride={ride} ways={useStaffWays()} />
      <ShareButton id={id} />
      {status === "ARRIVED" && (
        <FormButton title={t("drive.noShow")} onSubmit={() => api.post("/v1/rides/{id}/no-show", { id })}>
          <p>{t("drive.noShowAbout")}</p>
        </FormButton>
      )}
      {status === "ON_TRIP" && (
        <FormButton
          title={t("drive.finish")}
          onSubmit={(form) =>
            onFreshRide(ride, (id, version) =>
              api.post("/v1/rides/{id}/finish", {
                id,
                body: { version, taximeter_fare: form.amount("taximeter"), unpaid: form.flag("unpaid") },
              }),
            )
          }
        >
          <p>{t("desk.finishAbout")}</p>
          {ride.taximeter && <AmountField label={t("drive.taximeter")} name="taximeter" required />}
          {ride.payment === "cash" && <Check label={t("drive.unpaid")} name="unpaid" />}
        </FormButton>
      )}
      <FormButton
        title={t("trip.cancel")}
        look="danger"
        onSubmit={(form) =>
          onFreshRide(ride, (id, version) =>
            api.post("/v1/rides/{id}/cancel", { id, body: { version, charge_fee: form.flag("fee") } }),
          )
        }
      >
        {fee > 0 ? (
          <Check label={t("desk.chargeFee", { amount: money(fee) })} name="fee" />
        ) : (
          <p>{t("trip.cancelFree")}</p>
        )}
      </FormButton>
    </>
  );
}

function Money({ ride }: { ride: Ride }): JSX.Element {
  const id = ride.ride_id;
  const refundable = (ride.fare?.total ?? 0) + ride.tip - ride.refunded;
  return (
    <>
      <ReceiptButton ride={ride} />
      {ride.owed > 0 && (
        <FormButton
          title={t("pay.record")}
          onSubmit={(form) =>
            api.post("/v1/rides/{id}/payments", {
              id,
              body: {
                method: form.text("method") as "cash",
                amount: form.amount("amount"),
                reference: form.optional("reference"),
                received_by: form.text("receiver") as "firm",
              },
            })
          }
        >
          <div class="columns">
            <Choice label={t("field.payment")} name="method" options={labelled("payment", ["cash", "external"])} />
            <Choice label={t("desk.receiver")} name="receiver" options={labelled("role", ["firm", "driver"])} />
          </div>
          <AmountField label={t("field.amount")} name="amount" initial={ride.owed} required />
          <Field label={t("field.reference")} name="reference" />
        </FormButton>
      )}
      {refundable > 0 && (
        <FormButton
          title={t("desk.refund")}
          onSubmit={(form) =>
            api.post("/v1/rides/{id}/refunds", {
              id,
              body: { amount: form.amount("amount"), from_driver: form.amount("driver") },
            })
          }
        >
          <AmountField label={t("field.amount")} name="amount" initial={refundable} required takesFocus />
          <AmountField label={t("desk.fromDriver")} name="driver" hint={t("desk.fromDriverHint")} />
        </FormButton>
      )}
      {ride.payment_status === "refund_due" && (
        <FormButton title={t("desk.repay")} onSubmit={() => api.post("/v1/rides/{id}/repay", { id })}>
          <p>{t("desk.repayAbout")}</p>
        </FormButton>
      )}
    </>
  );
}

export function RideActions({ ride }: { ride: Ride }): JSX.Element {
  return <div class="actions">{isActive(ride) ? <Steering ride={ride} /> : <Money ride={ride} />}</div>;
}
