import { json } from "./http";
import type { paths } from "./schema";
import { authorised } from "./session";

type Method = "get" | "post" | "put" | "delete";
type PathsWith<M extends Method> = { [P in keyof paths]: paths[P][M] extends object ? P : never }[keyof paths];
type JsonOf<T> = T extends { content: { "application/json": infer Body } } ? Body : never;
type Answer<Operation> = Operation extends { responses: infer All }
  ? JsonOf<All[keyof All & (200 | 201 | 202)]>
  : never;
type Ids<P> = P extends `${string}{${infer Name}}${infer Rest}` ? Record<Name, string> & Ids<Rest> : unknown;
type Options<P, Operation> = Ids<P> & {
  query?: Operation extends { parameters: { query?: infer Query } } ? Query : never;
  body?: Operation extends { requestBody?: infer Body } ? JsonOf<Body> | Blob : never;
};

type LooseOptions = Record<string, unknown> & { query?: Record<string, unknown> };

export function urlOf(path: string, options: LooseOptions = {}): string {
  const given = Object.entries(options.query ?? {}).filter(([, value]) => value != null && value !== "");
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return path.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(String(options[name]))) + (query && `?${query}`);
}

type Caller<M extends Method> = <P extends PathsWith<M>>(
  path: P,
  ...options: P extends `${string}{${string}` ? [Options<P, paths[P][M]>] : [Options<P, paths[P][M]>?]
) => Promise<Answer<paths[P][M]>>;

function caller<M extends Method>(method: M): Caller<M> {
  const call = (path: string, options?: LooseOptions): Promise<unknown> =>
    json(authorised({ method: method.toUpperCase(), url: urlOf(path, options), body: options?.body }));
  return call as unknown as Caller<M>;
}

/** The public API, typed by its OpenAPI document. */
export const api = { get: caller("get"), post: caller("post"), put: caller("put"), delete: caller("delete") };

const EXPORT_TIMEOUT_MS = 600_000;

export async function saveCsv<P extends PathsWith<"get">>(
  name: string,
  path: P,
  options: Options<P, paths[P]["get"]>,
): Promise<void> {
  const loose = options as LooseOptions;
  const url = urlOf(path, { ...loose, query: { ...loose.query, format: "csv" } });
  const href = URL.createObjectURL(await authorised({ method: "GET", url, timeoutMs: EXPORT_TIMEOUT_MS }));
  Object.assign(document.createElement("a"), { href, download: `${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), EXPORT_TIMEOUT_MS);
}
