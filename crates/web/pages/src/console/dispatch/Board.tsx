import { CircleCheck } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api } from "../../api/client";
import { Failure } from "../../api/failure";
import { useResource } from "../../api/resource";
import { city } from "../../api/site";
import type { Ride, Schemas } from "../../api/types";
import { label, t } from "../../i18n";
import { link, route } from "../../shell/address";
import { failureText, moment, number, stopwatch } from "../../text/format";
import { Itinerary, Status } from "../../trip/Itinerary";
import { isActive, wantedAt } from "../../trip/status";
import { useNowMs } from "../../ui/clock";
import { FormButton } from "../../ui/Dialog";
import { Badge, Empty, Loaded } from "../../ui/States";
import { toast } from "../../ui/Toasts";
import { isAsSeen } from "./fresh";

const REFRESH_MS = 2500;
const COLUMNS = ["waiting", "later", "running", "attention"] as const;
type Entry = { ride: Ride; reason?: string };

function entriesOf(board: Schemas["Board"], column: (typeof COLUMNS)[number]): Entry[] {
  return column === "attention" ? board.attention.rides : board[column].rides.map((ride) => ({ ride }));
}

function Waited({ since }: { since: string }): JSX.Element {
  const waitedS = (useNowMs() - Date.parse(since)) / 1000;
  return <>{waitedS < 0 ? moment(since) : stopwatch(waitedS)}</>;
}

function Job({
  entry: { ride, reason },
  isTicked,
  onTick,
}: {
  entry: Entry;
  isTicked: boolean;
  onTick: () => void;
}): JSX.Element {
  const name = ride.contact?.name ?? label("channel", ride.channel);
  return (
    <li class="job">
      <input
        type="checkbox"
        aria-label={t("board.select", { name })}
        checked={isTicked}
        disabled={!isActive(ride)}
        onChange={onTick}
      />
      <a href={link("rides", ride.ride_id)} aria-current={route.value[1] === ride.ride_id}>
        <span class="spread">
          <strong>{name}</strong>
          <span class="muted">
            {ride.status === "MATCHING" ? <Waited since={wantedAt(ride)} /> : moment(wantedAt(ride))}
          </span>
        </span>
        <Itinerary trip={ride} isBrief />
        <span class="row">
          {reason ? (
            <Badge tone="bad">{ride.risk ? label("detail", ride.risk) : label("concern", reason)}</Badge>
          ) : (
            <Status of={ride} />
          )}
          <small>{ride.driver ? `${ride.driver.name} · ${ride.driver.plate}` : label("vehicle", ride.vehicle)}</small>
        </span>
      </a>
    </li>
  );
}

function Bulk({ rides, onDone }: { rides: Ride[]; onDone: () => void }): JSX.Element {
  const act = async (action: "cancel" | "unassign"): Promise<void> => {
    const board = await api.get("/v1/cities/{id}/board", { id: city().id });
    const listed = COLUMNS.flatMap((column) => entriesOf(board, column)).map(({ ride }) => ride);
    const latest = rides.map(
      (seen) => listed.find((ride) => ride.ride_id === seen.ride_id && isAsSeen(ride, seen)) ?? seen,
    );
    const { results } = await api.post("/v1/ride-actions", {
      body: { actions: latest.map(({ ride_id, version }) => ({ ride_id, version, action })) },
    });
    const problems = results.flatMap(({ problem }) =>
      problem ? [failureText(new Failure(problem.code, problem.detail))] : [],
    );
    toast(
      [
        t("board.done", { done: number(results.length - problems.length), all: number(results.length) }),
        ...new Set(problems),
      ].join(" "),
      problems.length > 0 ? "bad" : "good",
    );
    onDone();
  };
  const count = t("board.selected", { count: number(rides.length) });
  return (
    <div class="bulk row wrap">
      <span class="grow">{count}</span>
      <FormButton title={t("desk.unassign")} size="small" onSubmit={() => act("unassign")}>
        <p>{count}</p>
      </FormButton>
      <FormButton title={t("board.cancel")} size="small" look="danger" onSubmit={() => act("cancel")}>
        <p>{count}</p>
      </FormButton>
    </div>
  );
}

export function Board(): JSX.Element {
  const { id } = city();
  const board = useResource(id, () => api.get("/v1/cities/{id}/board", { id }), { everyMs: REFRESH_MS });
  const [chosen, setChosen] = useState<(typeof COLUMNS)[number]>();
  const [ticked, setTicked] = useState<string[]>([]);
  // It opens on the most pressing column that has anything in it, and then stays put.
  if (!chosen && board.data)
    setChosen(
      (["attention", "running", "waiting", "later"] as const).find((name) => board.data?.[name].count) ?? "waiting",
    );
  const column = chosen ?? "waiting";
  const entries = board.data ? entriesOf(board.data, column) : [];
  const selected = entries.map(({ ride }) => ride).filter(({ ride_id }) => ticked.includes(ride_id));
  const toggle = (rideId: string): void =>
    setTicked(ticked.includes(rideId) ? ticked.filter((other) => other !== rideId) : [...ticked, rideId]);
  return (
    <section class="board" aria-label={t("board.title")}>
      <div class="board-tabs">
        {COLUMNS.map((name) => (
          <button
            key={name}
            type="button"
            aria-pressed={name === column}
            aria-live={name === "attention" ? "polite" : undefined}
            aria-atomic
            class={name === "attention" && board.data?.attention.count ? "alarm" : undefined}
            onClick={() => {
              setChosen(name);
              setTicked([]);
            }}
          >
            <strong>{board.data ? number(board.data[name].count) : "–"}</strong> {label("column", name)}
          </button>
        ))}
      </div>
      <div class="jobs">
        <Loaded from={board}>
          {(loaded) =>
            entries.length === 0 ? (
              <Empty icon={CircleCheck}>{label("emptyColumn", column)}</Empty>
            ) : (
              <>
                <ul>
                  {entries.map((entry) => (
                    <Job
                      key={entry.ride.ride_id}
                      entry={entry}
                      isTicked={ticked.includes(entry.ride.ride_id)}
                      onTick={() => toggle(entry.ride.ride_id)}
                    />
                  ))}
                </ul>
                {loaded[column].count > entries.length && (
                  <a class="more" href={link("history")}>
                    {t("board.more", { count: number(loaded[column].count - entries.length) })}
                  </a>
                )}
              </>
            )
          }
        </Loaded>
      </div>
      {selected.length > 0 && <Bulk rides={selected} onDone={() => setTicked([])} />}
    </section>
  );
}
