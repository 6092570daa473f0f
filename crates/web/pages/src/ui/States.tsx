import { ChevronLeft, ChevronRight, Inbox, type LucideIcon } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import type { Paged, Resource } from "../api/resource";
import { t } from "../i18n";
import { failureText } from "../text/format";
import { Button } from "./Button";

export type Tone = "good" | "warn" | "bad" | "info" | "plain";

export function Notice({ tone = "info", children }: { tone?: Tone; children: ComponentChildren }): JSX.Element {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </div>
  );
}

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ComponentChildren }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Empty({
  icon: Icon = Inbox,
  children,
}: {
  icon?: LucideIcon;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <div class="empty">
      <Icon aria-hidden="true" />
      <p>{children}</p>
    </div>
  );
}

export function Loading(): JSX.Element {
  return (
    <p class="loading" role="status">
      {t("app.loading")}
    </p>
  );
}

/** Data once it has come, and until then why not. Data that has come stays through a lost connection. */
export function Loaded<T>({
  from,
  children,
}: {
  from: Resource<T>;
  children: (data: T) => ComponentChildren;
}): JSX.Element {
  const { data, failure, reload } = from;
  if (data === undefined && !failure) return <Loading />;
  return (
    <>
      {failure && (data === undefined || failure.code !== "offline") && (
        <Notice tone="bad">
          <span>{failureText(failure)}</span>
          <Button size="small" onClick={reload}>
            {t("action.retry")}
          </Button>
        </Notice>
      )}
      {data !== undefined && children(data)}
    </>
  );
}

export function Pager({ of: { previous, next } }: { of: Paged<unknown> }): JSX.Element | null {
  return previous || next ? (
    <div class="spread">
      <Button size="small" icon={ChevronLeft} disabled={!previous} onClick={previous}>
        {t("action.previous")}
      </Button>
      <Button size="small" icon={ChevronRight} disabled={!next} onClick={next}>
        {t("action.next")}
      </Button>
    </div>
  ) : null;
}
