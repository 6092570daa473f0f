import { CarFront, History, Wallet } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { api } from "../api/client";
import { usePages, useResource } from "../api/resource";
import { t } from "../i18n";
import { link, route } from "../shell/address";
import { useBackground } from "../shell/background";
import { CityChoice } from "../shell/CityChoice";
import { Paper, Tabs, TopBar } from "../shell/PhoneLayout";
import { Preferences } from "../shell/Preferences";
import { SignedIn } from "../shell/SignedIn";
import { start } from "../shell/start";
import { RideList } from "../trip/RideList";
import { Notice } from "../ui/States";
import { Booking } from "./Booking";
import { RideView } from "./RideView";
import { WalletView } from "./WalletView";

const ACTIVE_RIDE_CHECK_MS = 30_000;

let lastShownId: string | undefined;

/** A rider with a ride under way is taken to it, once, so that they can come back to book for later. */
function Home(): JSX.Element {
  const id = useResource("rider", () => api.get("/v1/rider"), { everyMs: ACTIVE_RIDE_CHECK_MS }).data?.ride_id;
  useEffect(() => {
    if (id && id !== lastShownId) location.replace(link("rides", id));
  }, [id]);
  return (
    <Booking>
      {id && (
        <Notice>
          <span>{t("error.active_ride_exists")}</span> <a href={link("rides", id)}>{t("action.open")}</a>
        </Notice>
      )}
    </Booking>
  );
}

function Rides(): JSX.Element {
  const pages = usePages("rides", (cursor) => api.get("/v1/rider/rides", { query: { cursor } }));
  return (
    <Paper title={t("rides.title")}>
      <RideList pages={pages} />
    </Paper>
  );
}

function RiderPage(): JSX.Element {
  const [section, id] = route.value;
  useBackground();
  if (section === "rides" && id) lastShownId = id;
  return (
    <>
      <TopBar>
        <CityChoice />
        <Preferences />
      </TopBar>
      {section === "rides" ? (
        id ? (
          <RideView key={id} id={id} />
        ) : (
          <Rides />
        )
      ) : section === "wallet" ? (
        <WalletView />
      ) : (
        <Home />
      )}
      <Tabs
        tabs={[
          { path: "", title: t("book.tab"), icon: CarFront },
          { path: "rides", title: t("rides.title"), icon: History },
          { path: "wallet", title: t("field.payment"), icon: Wallet },
        ]}
      />
    </>
  );
}

start(() => (
  <SignedIn>
    <RiderPage />
  </SignedIn>
));
