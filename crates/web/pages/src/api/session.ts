import { Failure } from "./failure";
import { type Call, json, send } from "./http";
import { stored } from "./stored";
import type { Schemas } from "./types";

export const page = document.documentElement.dataset.page as "console" | "ride" | "drive" | "share";

type Session = Schemas["Session"] & { renewAtMs: number };

/** One for each page, so that one browser can be staff, rider and driver at once. */
export const session = stored<Session | null>(`${page}.session`, null);

function keep(answer: Schemas["Session"]): void {
  session.value = { ...answer, renewAtMs: Date.now() + answer.expires_in_s * 800 };
}

export async function signIn(body: Schemas["SignInRequest"]): Promise<void> {
  keep(await json(send({ method: "POST", url: "/v1/sign-ins", body })));
}

export async function signOut(): Promise<void> {
  const id = session.peek()?.sign_in_id;
  if (id) await authorised({ method: "DELETE", url: `/v1/sign-ins/${encodeURIComponent(id)}` });
  session.value = null;
}

let renewal: Promise<void> | undefined;

function renew(): Promise<void> {
  const body = { refresh_token: session.peek()?.refresh_token };
  renewal ??= json<Schemas["Session"]>(send({ method: "POST", url: "/v1/sign-ins/refresh", body }))
    .then(keep)
    .finally(() => {
      renewal = undefined;
    });
  return renewal;
}

/** Sends with the session's token, renewing it when due. A sign-in that the server has ended is forgotten. */
export async function authorised(call: Call): Promise<Blob> {
  const attempt = (): Promise<Blob> => send({ ...call, token: session.peek()?.token });
  // A failed renewal is no reason to stop: the old token lasts a while yet, and through any running trip.
  if ((session.peek()?.renewAtMs ?? Infinity) < Date.now()) await renew().catch(() => undefined);
  const isRefused = (thrown: unknown): boolean => Failure.of(thrown).status === 401;
  try {
    return await attempt();
  } catch (thrown) {
    if (!isRefused(thrown) || !session.peek()) throw thrown;
  }
  await renew().catch((thrown: unknown) => {
    if (isRefused(thrown)) session.value = null;
    throw thrown;
  });
  return attempt();
}
