import { api, urlOf } from "./client";

const LONGEST_PAUSE_MS = 10_000;

type Close = () => void;

/** Keeps a stream open, with a new ticket each time. `open` calls `lost` when its connection ends. */
function keepOpen(path: string, open: (url: string, lost: () => void, heard: () => void) => Close): Close {
  let close: Close | undefined;
  let timer: number | undefined;
  let failures = 0;
  let isStopped = false;
  const lost = (): void => {
    close?.();
    clearTimeout(timer);
    const pauseMs = Math.min(LONGEST_PAUSE_MS, 500 * 2 ** failures++) * (0.5 + Math.random() / 2);
    if (!isStopped) timer = setTimeout(connect, pauseMs);
  };
  const heard = (): void => {
    failures = 0;
  };
  const connect = (): void => {
    api.post("/v1/stream-tickets", { body: { path } }).then(({ ticket }) => {
      close?.();
      if (!isStopped) close = open(urlOf(path, { query: { ticket } }), lost, heard);
    }, lost);
  };
  const restart = (): void => {
    heard();
    lost();
  };
  connect();
  addEventListener("online", restart);
  return () => {
    isStopped = true;
    removeEventListener("online", restart);
    lost();
  };
}

export function listenToEvents(path: string, handlers: Record<string, (data: never) => void>): Close {
  return keepOpen(path, (url, lost, heard) => {
    const source = new EventSource(url);
    source.onerror = lost;
    for (const [name, handle] of Object.entries(handlers)) {
      source.addEventListener(name, (event) => {
        heard();
        handle(JSON.parse(event.data) as never);
      });
    }
    return () => source.close();
  });
}

export function listenToSocket<Message>(path: string, handle: (message: Message) => void): Close {
  return keepOpen(path, (url, lost, heard) => {
    const socket = new WebSocket(location.origin.replace(/^http/, "ws") + url);
    socket.onclose = lost;
    socket.onmessage = (event) => {
      heard();
      handle(JSON.parse(event.data) as Message);
    };
    return () => {
      socket.onclose = null;
      socket.close();
    };
  });
}
