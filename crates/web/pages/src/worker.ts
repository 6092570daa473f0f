// The service worker of the rider's or the driver's page. It never stores an answer of the API.
export {};

declare const self: ServiceWorkerGlobalScope;

const pageUrl = self.registration.scope;
const alertsUrl = `${pageUrl}/alerts`;
const PAGE_TIMEOUT_MS = 5000;

type Greeting = { assets: string[]; alerts: Record<string, string> };

/** Keeps exactly what the page now uses, so that earlier builds do not pile up. */
async function keep({ assets, alerts }: Greeting): Promise<void> {
  const cache = await caches.open(pageUrl);
  await cache.addAll([pageUrl, "/icon.svg", ...new Set(assets)]);
  await cache.put(alertsUrl, Response.json(alerts));
  for (const { url } of await cache.keys())
    if (url.includes("/assets/") && !assets.includes(url)) await cache.delete(url);
}

async function kept(url: string): Promise<Response | undefined> {
  return caches.match(url, { cacheName: pageUrl, ignoreVary: true });
}

async function pageOrKept(): Promise<Response> {
  const fresh = await fetch(pageUrl, { signal: AbortSignal.timeout(PAGE_TIMEOUT_MS) }).catch(() => Response.error());
  return fresh.ok ? fresh : ((await kept(pageUrl)) ?? fresh);
}

async function alert({ kind, ride_id }: { kind: string; ride_id: string }): Promise<void> {
  const alerts: Greeting["alerts"] = (await (await kept(alertsUrl))?.json()) ?? {};
  await self.registration.showNotification(alerts[kind] ?? "Pothik", { icon: "/icon.svg", tag: `${ride_id} ${kind}` });
}

async function showPage(): Promise<void> {
  const [open] = await self.clients.matchAll({ type: "window" });
  await (open ? open.focus() : self.clients.openWindow(pageUrl));
}

self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));
self.addEventListener("message", (event) => event.waitUntil(keep(event.data)));
self.addEventListener("push", (event) => event.waitUntil(alert(event.data?.json() ?? {})));
self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(showPage());
});
self.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  if (origin + pathname === pageUrl) event.respondWith(pageOrKept());
  else if (origin === self.origin && /^\/(assets\/|icon\.svg)/.test(pathname)) {
    event.respondWith(kept(event.request.url).then((found) => found ?? fetch(event.request)));
  }
});
