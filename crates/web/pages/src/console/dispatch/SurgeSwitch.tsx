import type { JSX } from "preact";
import { api } from "../../api/client";
import { Failure } from "../../api/failure";
import { useResource } from "../../api/resource";
import { city } from "../../api/site";
import { t } from "../../i18n";
import { useAction } from "../../ui/action";
import { Check } from "../../ui/Field";
import { toast, toastFailure } from "../../ui/Toasts";

const REFRESH_MS = 15_000;

export function SurgeSwitch(): JSX.Element | null {
  const { id } = city();
  const surge = useResource(id, () => api.get("/v1/cities/{id}/surge", { id }), { everyMs: REFRESH_MS }).data;
  const [, run] = useAction(toastFailure);
  const set = async (enabled: boolean): Promise<void> => {
    await api.put("/v1/cities/{id}/surge", { id, body: { enabled } }).catch((thrown: unknown) => {
      throw Failure.of(thrown).code === "invalid_field" ? Failure.local(t("surge.unset")) : thrown;
    });
    toast(enabled ? t("surge.on") : t("surge.off"));
  };
  return surge ? (
    <Check label={t("surge.switch")} isSwitch checked={surge.enabled} onCheck={(enabled) => run(() => set(enabled))} />
  ) : null;
}
