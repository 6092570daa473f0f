import { signal } from "@preact/signals";

/** An invitation's code, which leaves the address bar at once. */
export const invitation = signal<string | null>(null);
/** The parts of the address after `#/`, such as `["rides", "r_1"]`. */
export const route = signal<string[]>([]);

function read(): void {
  const code = new URLSearchParams(location.hash.slice(1)).get("invite");
  if (code) {
    invitation.value = code;
    history.replaceState(null, "", location.pathname);
  }
  // Unlike `decodeURIComponent`, this takes a stray percent sign as it is.
  route.value = location.hash
    .split("/")
    .slice(1)
    .map((part) => new URLSearchParams(`part=${part}`).get("part") ?? "");
}
read();
addEventListener("hashchange", read);

export function link(...parts: string[]): string {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}

export function go(...parts: string[]): void {
  location.hash = link(...parts);
  read();
}
