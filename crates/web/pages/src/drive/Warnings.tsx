import type { JSX } from "preact";
import { isOnline } from "../api/http";
import { t } from "../i18n";
import { distance, duration, failureText, number } from "../text/format";
import { Button } from "../ui/Button";
import { Notice } from "../ui/States";
import { gpsTrouble, here } from "./gps";
import { isMuted } from "./phone";
import { memory, trouble } from "./shift";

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
        <Notice tone="bad">{isSecureContext ? t("gps.denied") : t("gps.insecure")}</Notice>
      ) : (
        (gpsTrouble.value || !here.value) && <Notice tone="warn">{t("gps.searching")}</Notice>
      )}
      {accuracyM > WORST_ACCURACY_M && <Notice tone="warn">{t("gps.vague", { distance: distance(accuracyM) })}</Notice>}
      {isOnline.value && trouble.value && <Notice tone="bad">{failureText(trouble.value)}</Notice>}
      {(!isOnline.value || trouble.value) && unsentCount > 0 && (
        <p class="notice warn">{t("drive.unsent", { count: number(unsentCount) })}</p>
      )}
      {absentS > MISSED_AFTER_S && (
        <Notice tone="warn">
          <span>{t("gps.hidden", { time: duration(absentS) })}</span>
          <Button size="small" onClick={dismiss}>
            {t("action.close")}
          </Button>
        </Notice>
      )}
      {isMuted.value && <Notice tone="warn">{t("drive.muted")}</Notice>}
      {!isAwake && <p class="muted">{t("drive.maySleep")}</p>}
    </>
  );
}
