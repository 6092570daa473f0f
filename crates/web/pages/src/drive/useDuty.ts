import { useEffect, useRef, useState } from "preact/hooks";
import { announceChange, useResource } from "../api/resource";
import { city, site } from "../api/site";
import { listenToSocket } from "../api/streams";
import { t } from "../i18n";
import { boxOf, isInside } from "../map/geometry";
import { locateIfAllowed } from "../map/whereabouts";
import { toast } from "../ui/Toasts";
import { driveItself } from "./autopilot";
import { reportRegularly, watchGps } from "./gps";
import { flush, reportEveryS } from "./outbox";
import { chime } from "./phone";
import { refresh, runningRide, status } from "./shift";

/** The socket brings news at once. This covers one that has silently died. */
const REFRESH_MS = 5000;

type Message = { t: string; every_s?: number; status?: string };

function hear({ t: kind, every_s, status }: Message): void {
  if (kind === "rate" && every_s) reportEveryS.value = every_s;
  if (kind === "rate" || kind === "ack") return;
  if (kind === "snapshot") flush();
  if (kind === "assigned") chime();
  if (kind === "unassigned" || (kind === "ride" && status === "CANCELLED")) {
    chime();
    toast(t("drive.rideGone"), "bad");
  }
  announceChange();
}

function useEditAlert(): void {
  const ride = runningRide.value;
  const [id, terms] = [ride?.ride_id, JSON.stringify([ride?.pickup, ride?.via, ride?.dropoff, ride?.payment])];
  const last = useRef({ id, terms });
  useEffect(() => {
    if (id === last.current.id && terms !== last.current.terms) {
      chime();
      toast(t("alert.drive.edited"));
    }
    last.current = { id, terms };
  }, [id, terms]);
}

/** Keeps the page in step with the server, and the server with the car, whichever tab of the page is showing. */
export function useDuty(): { isOnDuty: boolean; drivesItself: boolean } {
  useResource("shift", refresh, { everyMs: REFRESH_MS });
  useEffect(() => {
    flush();
    return listenToSocket("/v1/driver/socket", hear);
  }, []);

  useEditAlert();
  const messageCount = runningRide.value?.messages.filter(({ from }) => from === "rider").length ?? 0;
  useEffect(() => {
    if (messageCount > 0) chime();
  }, [messageCount]);

  const [source, setSource] = useState<"gps" | "autopilot" | undefined>(site.peek()?.demo ? undefined : "gps");
  useEffect(() => {
    if (!source) locateIfAllowed().then((at) => setSource(at && isInside(at, boxOf(city())) ? "gps" : "autopilot"));
  }, [source]);

  const isOnDuty = (status.value?.state ?? "offline") !== "offline";
  useEffect(() => {
    if (!isOnDuty || !source) return;
    const [stopSource, stopReports] = [source === "gps" ? watchGps() : driveItself(), reportRegularly()];
    return () => {
      stopSource();
      stopReports();
    };
  }, [isOnDuty, source]);
  return { isOnDuty, drivesItself: source === "autopilot" };
}
