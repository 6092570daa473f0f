import { MapPin, Plus, X } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { city } from "../api/site";
import { t } from "../i18n";
import { centreOf } from "../map/geometry";
import { number } from "../text/format";
import { Button } from "../ui/Button";
import { PlaceSearch } from "./PlaceSearch";
import type { Stops } from "./stops";

const MAX_VIA = 8;

type Props = {
  stops: Stops;
  hasMap?: boolean;
  mayBeOpen?: boolean /** How many, from the pickup on, cannot change. */;
  fixed?: number;
  children?: ComponentChildren;
};

export function StopsEditor({ stops, hasMap, mayBeOpen, fixed = 0, children }: Props): JSX.Element {
  const { all, change, pinning, setPinning } = stops;
  const last = all.length - 1;
  const labels = all.map((_, index) =>
    index === 0 ? t("trip.pickup") : index === last ? t("trip.dropoff") : t("trip.via", { number: number(index) }),
  );
  // The buttons come after all the fields, so that Tab goes from one address straight to the next.
  return (
    <div class="stops-editor">
      <div class="stops-fields">
        {labels.map((label, index) => (
          <PlaceSearch
            key={label}
            label={label}
            value={all[index]}
            near={stops.pickup ?? centreOf(city())}
            isRequired={index < last || !mayBeOpen}
            isFixed={index < fixed}
            onChoose={(spot) => change((before) => before.with(index, spot))}
          />
        ))}
        {children}
      </div>
      <div class="stops-buttons">
        {labels.map((label, index) => (
          <div key={label}>
            {hasMap && (
              <Button
                look="quiet"
                icon={MapPin}
                title={t("trip.pin", { stop: label })}
                isPressed={pinning === index}
                onClick={() => setPinning(pinning === index ? undefined : index)}
              />
            )}
            {index === last && last <= MAX_VIA && (
              <Button
                look="quiet"
                icon={Plus}
                title={t("trip.addStop")}
                onClick={() => change((before) => before.toSpliced(last, 0, undefined))}
              />
            )}
            {index >= Math.max(1, fixed) && index < last && (
              <Button
                look="quiet"
                icon={X}
                title={t("trip.removeStop", { stop: label })}
                onClick={() => {
                  setPinning(undefined);
                  change((before) => before.toSpliced(index, 1));
                }}
              />
            )}
          </div>
        ))}
      </div>
    </div>
  );
}
