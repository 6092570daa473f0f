import type { JSX } from "preact";
import { isOnline } from "../api/http";
import { t } from "../i18n";
import { distance, duration, number } from "../text/format";
import { Button } from "../ui/Button";
import { Notice } from "../ui/States";
import { gpsTrouble, here } from "./gps";
import { memory } from "./shift";

const MISSED_AFTER_S = 10;
/** The server's default: it does not use a vaguer fix. */
const WORST_ACCURACY_M = 100;

type Props = { isAwake: boolean; absence: [seconds: number, dismiss: () => void] };

export function Warnings({ isAwake, absence: [absentS, dismiss] }: Props): JSX.Element {
  const unsentCount = memory.value.unsent.filter((item) => "step" in item || item.isKept).length;
  const accuracyM = here.value?.acc ?? 0;
  return (
    <>
      {gpsTrouble.value === "denied" ? (
        <Notice tone="bad">{isSecureContext ? t("gps.denied|This page may not use your position. Allow it in the browser's settings, and reload.") : t("gps.insecure|Browsers give a position only to pages served over HTTPS. Tell the office.")}</Notice>
      ) : (gpsTrouble.value || !here.value) && <Notice tone="warn">{t("gps.searching|Looking for your position…")}</Notice>}
      {accuracyM > WORST_ACCURACY_M && <Notice tone="warn">{t("gps.vague|Your position is known only to {distance}. Turn on precise location.", { distance: distance(accuracyM) })}</Notice>}
      {!isOnline.value && unsentCount > 0 && <p class="notice warn">{t("drive.unsent|Saved on this phone, to be sent in order: {count}", { count: number(unsentCount) })}</p>}
      {absentS > MISSED_AFTER_S && (
        <Notice tone="warn">
          <span>{t("gps.hidden|This page was hidden for {time}. A hidden page gets no GPS. To use other apps, pair a tracker in Settings.", { time: duration(absentS) })}</span>
          <Button size="small" onClick={dismiss}>{t("action.close")}</Button>
        </Notice>
      )}
      {!isAwake && <p class="muted">{t("drive.maySleep|This browser will not keep the screen on. Turn off the phone's auto-lock.")}</p>}
    </>
  );
}
