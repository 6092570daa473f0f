import { useEffect } from "preact/hooks";
import { api } from "../api/client";
import { page } from "../api/session";
import { isKnown, language, t } from "../i18n";

const ALERT_KINDS =
  "offer assigned queued unassigned cancelled message_sent arrived no_driver payment_action_required payment_declined reserved unreserved edited";

/** The service worker lets the page reload offline, and shows push messages. Browsers give one only over HTTPS. */
async function startWorker(): Promise<void> {
  if (!("serviceWorker" in navigator) || import.meta.env.DEV) return;
  await navigator.serviceWorker.register("/worker.js", { scope: `/${page}`, type: "module" });
  const { active } = await navigator.serviceWorker.ready;
  const loaded = performance.getEntriesByType("resource").map(({ name }) => name);
  const assets = loaded.filter((url) => url.startsWith(`${location.origin}/assets/`));
  const keys = ALERT_KINDS.split(" ").map((kind) => [kind, `alert.${page}.${kind}`] as const);
  const alerts = Object.fromEntries(keys.flatMap(([kind, key]) => (isKnown(key) ? [[kind, t(key)]] : [])));
  active?.postMessage({ assets, alerts });
}

/** Registers this browser for push, where the server offers it. `mayAsk` needs a tap to have just happened. */
export async function subscribeToPush(mayAsk: boolean): Promise<void> {
  if (!("PushManager" in window) || (!mayAsk && Notification.permission !== "granted")) return;
  const { web_push_key } = await api.get("/v1/push");
  if (!web_push_key || (await Notification.requestPermission()) !== "granted") return;
  const { pushManager } = await navigator.serviceWorker.ready;
  const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: web_push_key });
  const { endpoint, keys: { p256dh = "", auth = "" } = {} } = subscription.toJSON();
  await api.post("/v1/devices", { body: { endpoint, keys: { p256dh, auth } } });
}

/** Waits for the map's code to have come, so that it is kept too. */
const SETTLED_MS = 4000;

export function useBackground(): void {
  useEffect(() => {
    const timer = setTimeout(
      () =>
        startWorker()
          .then(() => subscribeToPush(false))
          .catch(console.warn),
      SETTLED_MS,
    );
    return () => clearTimeout(timer);
  }, [language.value]);
}
