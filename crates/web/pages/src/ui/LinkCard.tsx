import { Copy, Share2 } from "lucide-preact";
import type { JSX } from "preact";
import { encode } from "uqr";
import { t } from "../i18n";
import { Button } from "./Button";
import { Field } from "./Field";
import { toast } from "./Toasts";

/** A link to hand to somebody: as a QR code, to copy, or through the phone's own sharing. */
export function LinkCard({ url }: { url: string }): JSX.Element {
  const whole = new URL(url, location.href).href;
  const { data, size } = encode(whole, { border: 3, ecc: "M" });
  const squares = data.flatMap((row, y) => row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : ""))).join("");
  return (
    <div class="stack">
      <svg class="qr" viewBox={`0 0 ${size} ${size}`} role="img" aria-label={t("link.qr")}>
        <path d={squares} />
      </svg>
      <Field key={whole} label={t("link.label")} initial={whole} readOnly />
      <div class="columns">
        {"clipboard" in navigator && (
          <Button icon={Copy} action={() => navigator.clipboard.writeText(whole).then(() => toast(t("link.copied")))}>
            {t("link.copy")}
          </Button>
        )}
        {"share" in navigator && (
          // Closing the phone's share sheet counts as an error.
          <Button icon={Share2} onClick={() => navigator.share({ url: whole }).catch(() => undefined)}>
            {t("link.send")}
          </Button>
        )}
      </div>
    </div>
  );
}
