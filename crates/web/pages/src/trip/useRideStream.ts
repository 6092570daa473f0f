import { useEffect, useState } from "preact/hooks";
import { listenToEvents } from "../api/streams";
import type { Schemas } from "../api/types";
import { type News, newsOf } from "./Approach";

/** Follows a ride while `subject`, which names its driver too, is not null. `onChange` must not change. */
export function useRideStream(id: string, subject: string | null, onChange: () => void): News {
  const [news, setNews] = useState<News>({});
  useEffect(() => {
    setNews({});
    if (subject === null) return;
    const position = (event: Schemas["PositionEvent"]): void => setNews(newsOf(event));
    return listenToEvents(`/v1/rides/${encodeURIComponent(id)}/events`, {
      snapshot: onChange,
      status: onChange,
      message: onChange,
      position,
    });
  }, [id, subject, onChange]);
  return news;
}
