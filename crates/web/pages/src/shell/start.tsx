import "../styles/base.css";
import "../styles/controls.css";
import "../styles/parts.css";
import "../styles/map.css";
import "../styles/trip.css";
import "../styles/frame.css";
import "./theme";
import { type ComponentType, type JSX, render } from "preact";
import { useEffect, useErrorBoundary } from "preact/hooks";
import { isOnline } from "../api/http";
import { useResource } from "../api/resource";
import { page } from "../api/session";
import { loadSite, site } from "../api/site";
import { label, loadLanguage, t } from "../i18n";
import { Button } from "../ui/Button";
import { Loaded, Notice } from "../ui/States";
import { Toasts } from "../ui/Toasts";
import { Gate } from "./Gate";

const SITE_REFRESH_MS = 60_000;

function Root({ Page }: { Page: ComponentType }): JSX.Element {
  const [crash] = useErrorBoundary(console.error);
  const loading = useResource("site", loadSite, { everyMs: SITE_REFRESH_MS, isFixed: true });
  const title = `${label("page", page)} · ${site.value?.name ?? "Pothik"}`;
  useEffect(() => {
    document.title = title;
  }, [title]);
  if (crash) {
    return (
      <Gate>
        <Notice tone="bad">{t("app.crashed")}</Notice>
        <Button look="primary" onClick={() => location.reload()}>
          {t("app.reload")}
        </Button>
      </Gate>
    );
  }
  return (
    <>
      <div role="status">{!isOnline.value && <p class="offline-bar">{t("app.offline")}</p>}</div>
      {site.value ? (
        <Page />
      ) : (
        <Gate>
          <Loaded from={loading}>{() => null}</Loaded>
        </Gate>
      )}
      <Toasts />
    </>
  );
}

export async function start(Page: ComponentType): Promise<void> {
  await loadLanguage();
  render(<Root Page={Page} />, document.getElementById("app") as HTMLElement);
}
