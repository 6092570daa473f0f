import { CalendarClock, CarFront, History, Wallet } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { api } from "../api/client";
import { Failure } from "../api/failure";
import { usePages } from "../api/resource";
import type { DriverStatus } from "../api/types";
import { label, t } from "../i18n";
import { go, route } from "../shell/address";
import { useBackground } from "../shell/background";
import { Gate } from "../shell/Gate";
import { Paper, Tabs, TopBar } from "../shell/PhoneLayout";
import { Preferences } from "../shell/Preferences";
import { SignedIn } from "../shell/SignedIn";
import { start } from "../shell/start";
import { RideList } from "../trip/RideList";
import { Badge, Loaded, Loading, Notice } from "../ui/States";
import { Bookings } from "./Bookings";
import { Earnings } from "./Earnings";
import { NavigatorChoice } from "./Navigate";
import { useAbsence, useOnlyTab, useWakeLock } from "./phone";
import { stepsIn } from "./queue";
import { memory, offer, refresh, runningRide, status, trouble } from "./shift";
import { Takings } from "./Takings";
import { TrackerButton } from "./Tracker";
import { useDuty } from "./useDuty";
import { Warnings } from "./Warnings";
import { Wheel } from "./Wheel";
import "../styles/drive.css";

function Rides(): JSX.Element {
  const pages = usePages("rides", (cursor) => api.get("/v1/driver/rides", { query: { cursor } }));
  return (
    <Paper title={t("rides.title")}>
      <RideList pages={pages} />
    </Paper>
  );
}

function Section({ known, warnings }: { known: DriverStatus; warnings: JSX.Element }): JSX.Element {
  const [section, id] = route.value;
  if (section === "bookings") return <Bookings claimedIds={known.claimed_ride_ids} />;
  if (section === "earnings") return <Earnings balance={known.balance} />;
  if (section === "rides")
    return id ? (
      <Paper title={t("trip.title")}>
        <Takings id={id} detail="whole" />
      </Paper>
    ) : (
      <Rides />
    );
  return <Wheel status={known}>{warnings}</Wheel>;
}

async function endShift(): Promise<void> {
  if (stepsIn(memory.peek().unsent).length > 0) throw new Failure("offline");
  if (status.peek()?.state !== "offline") await api.post("/v1/driver/offline");
}

function DriverPage(): JSX.Element {
  const { isOnDuty, drivesItself } = useDuty();
  const [isAwake, absence] = [useWakeLock(isOnDuty), useAbsence(isOnDuty && !drivesItself)];
  useBackground();
  const [offerId, rideId] = [offer.value?.offer_id, runningRide.value?.ride_id];
  useEffect(() => {
    if (offerId || rideId) go("");
  }, [offerId, rideId]);
  const known = status.value;
  const warnings = (
    <>
      {isOnDuty && <Warnings isAwake={isAwake || drivesItself} absence={absence} />}
      {isOnDuty && drivesItself && <small class="muted">{t("drive.autopilot")}</small>}
    </>
  );
  return (
    <>
      <TopBar>
        {known && <Badge tone={isOnDuty ? "good" : "plain"}>{label("state", known.state)}</Badge>}
        <Preferences beforeSignOut={known && endShift}>
          <NavigatorChoice />
          <TrackerButton />
        </Preferences>
      </TopBar>
      {known ? (
        <Section known={known} warnings={warnings} />
      ) : (
        <Paper title={t("drive.tab")}>
          <Loaded from={{ failure: trouble.value, isLoading: true, reload: refresh }}>{() => null}</Loaded>
        </Paper>
      )}
      <Tabs
        tabs={[
          { path: "", title: t("drive.tab"), icon: CarFront },
          { path: "bookings", title: t("bookings.title"), icon: CalendarClock },
          { path: "rides", title: t("rides.title"), icon: History },
          { path: "earnings", title: t("earnings.title"), icon: Wallet },
        ]}
      />
    </>
  );
}

function InOneTab(): JSX.Element {
  const isOnly = useOnlyTab();
  if (isOnly) return <DriverPage />;
  return isOnly === undefined ? (
    <Loading />
  ) : (
    <Gate>
      <Notice>{t("drive.otherTab")}</Notice>
    </Gate>
  );
}

start(() => (
  <SignedIn>
    <InOneTab />
  </SignedIn>
));
