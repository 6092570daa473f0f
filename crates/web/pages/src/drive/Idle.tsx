import { Hand, Power } from "lucide-preact";
import type { JSX } from "preact";
import { api } from "../api/client";
import type { DriverStatus } from "../api/types";
import { label, t } from "../i18n";
import { bare } from "../map/geometry";
import { subscribeToPush } from "../shell/background";
import { minutes, money, number } from "../text/format";
import { Address } from "../trip/Itinerary";
import { Button } from "../ui/Button";
import { FormButton } from "../ui/Dialog";
import { Choice, labelled } from "../ui/Field";
import { Notice } from "../ui/States";
import { here } from "./gps";
import { Navigate } from "./Navigate";
import { command } from "./shift";

function hail(payment: string): Promise<void> {
  const fix = here.peek();
  return command(
    api.post("/v1/driver/street-hail", { body: { payment: payment as "cash", pickup: fix && bare(fix) } }),
  );
}

export function OffDuty({ status }: { status: DriverStatus }): JSX.Element {
  const goOnline = (): Promise<void> => {
    subscribeToPush(true).catch(console.warn);
    return command(api.post("/v1/driver/online"));
  };
  return (
    <>
      <div>
        <h2>{t("drive.offline")}</h2>
        <p class="muted">
          {status.name} · {label("vehicle", status.vehicle)} · {status.plate}
        </p>
      </div>
      {status.approval === "approved" ? (
        <Button look="primary" size="large" icon={Power} action={goOnline}>
          {t("drive.goOnline")}
        </Button>
      ) : (
        <Notice tone="warn">{label("standing", status.approval)}</Notice>
      )}
      <p class="muted">{t("drive.keepOpen")}</p>
    </>
  );
}

export function Idle({ status: { queue, move, over_debt_limit, balance } }: { status: DriverStatus }): JSX.Element {
  return (
    <>
      <h2>{t("drive.idle")}</h2>
      {over_debt_limit ? (
        <Notice tone="bad">{t("drive.inDebt", { amount: money(-balance) })}</Notice>
      ) : (
        <div class="searching" />
      )}
      {queue && (
        <Notice tone="good">
          <span>{t("drive.queue", { zone: queue.zone })}</span> <strong class="code">{number(queue.place)}</strong>
        </Notice>
      )}
      {move && (
        <Notice>
          <span>
            {t("drive.move", { time: minutes(move.eta_s) })} <Address at={move.to} />
          </span>
          <Navigate to={move.to} />
        </Notice>
      )}
      <div class="actions">
        <FormButton
          title={t("drive.hail")}
          icon={Hand}
          submit={t("drive.start")}
          onSubmit={(form) => hail(form.text("payment"))}
        >
          <p>{t("drive.hailAbout")}</p>
          <Choice label={t("field.payment")} name="payment" options={labelled("payment", ["cash", "external"])} />
        </FormButton>
        <Button icon={Power} action={() => command(api.post("/v1/driver/offline"))}>
          {t("drive.goOffline")}
        </Button>
      </div>
    </>
  );
}
