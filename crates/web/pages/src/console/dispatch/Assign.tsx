import { UserCheck } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api } from "../../api/client";
import { useResource } from "../../api/resource";
import type { Driver, Ride } from "../../api/types";
import { label, t } from "../../i18n";
import { bare } from "../../map/geometry";
import { distance } from "../../text/format";
import { Button } from "../../ui/Button";
import { DialogButton } from "../../ui/Dialog";
import { Field } from "../../ui/Field";
import { Empty, Loaded } from "../../ui/States";
import { useRideGuard } from "./fresh";

const LISTED = 8;
const WIDEST_RADIUS_M = 100_000;
type Choice = Driver & { distanceM?: number | null };

async function findDrivers({ city: id, pickup, vehicle }: Ride, q: string): Promise<Choice[]> {
  if (!q) {
    const { drivers } = await api.get("/v1/nearby-drivers", {
      query: { ...bare(pickup), vehicle, limit: LISTED, radius_m: WIDEST_RADIUS_M },
    });
    const nearest = drivers.map(async (near) => ({
      ...(await api.get("/v1/drivers/{id}", { id: near.id ?? "" })),
      distanceM: near.distance_m,
    }));
    if (nearest.length > 0) return Promise.all(nearest);
  }
  const { drivers } = await api.get("/v1/cities/{id}/drivers", { id, query: { q, approval: "approved" } });
  return drivers.filter((driver) => driver.vehicle === vehicle).slice(0, LISTED);
}

function DriverChooser({ ride, onDone }: { ride: Ride; onDone: () => void }): JSX.Element {
  const [q, setQ] = useState("");
  const found = useResource([q], () => findDrivers(ride, q), { delayMs: 150, keep: true });
  const guard = useRideGuard(ride);
  const assign = (driver_id: string): Promise<void> =>
    guard.send((id, version) => api.post("/v1/rides/{id}/assign", { id, body: { driver_id, version } })).then(onDone);
  return (
    <div class="stack">
      <Field label={t("drivers.search")} type="search" takesFocus onText={(text) => setQ(text.trim())} />
      <Loaded from={found}>
        {(drivers) =>
          drivers.length === 0 ? (
            <Empty>{t("drivers.noMatch")}</Empty>
          ) : (
            <div class="choices">
              {drivers.map(({ id, name, plate, state, distanceM }) => (
                <Button key={id} action={() => assign(id)}>
                  <span class={`dot ${state}`} />{" "}
                  <span class="grow">
                    {name} <small>{plate}</small>
                  </span>{" "}
                  <small>{distanceM == null ? label("state", state) : distance(distanceM)}</small>
                </Button>
              ))}
            </div>
          )
        }
      </Loaded>
    </div>
  );
}

export function AssignButton({ ride }: { ride: Ride }): JSX.Element {
  return (
    <DialogButton
      title={ride.driver ? t("desk.reassign") : t("desk.assign")}
      icon={UserCheck}
      look={ride.driver ? undefined : "primary"}
    >
      {(close) => <DriverChooser ride={ride} onDone={close} />}
    </DialogButton>
  );
}
