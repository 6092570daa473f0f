import type { JSX } from "preact";
import { t } from "../../i18n";
import { Empty } from "../../ui/States";

/** `part` is drawn darker, inside its bar. */
export type Bar = { name: string; tick?: string; value: number | null | undefined; part?: number | null; text: string };
type Props = {
  title: string;
  legend?: [whole: string, part: string];
  bars: Bar[];
  format: (value: number) => string /** The scale is a round multiple of it. */;
  unit?: number;
  top?: number;
};

function roundTop(highest: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, highest)));
  return ([2, 4, 6, 8, 10].find((step) => step * power >= highest) ?? 10) * power;
}

/** The table below the charts says the same to a screen reader. */
export function Chart({ title, legend, bars, format, unit = 1, top: fixedTop }: Props): JSX.Element {
  const top =
    fixedTop ?? roundTop(Math.max(...bars.map(({ value, part }) => Math.max(value ?? 0, part ?? 0))) / unit) * unit;
  const height = (value: number | null | undefined): { height: string } => ({
    height: `${((value ?? 0) / top) * 100}%`,
  });
  return (
    <figure class="card chart">
      <figcaption class="spread wrap">
        <strong>{title}</strong>
        {legend && (
          <small>
            <span class="dot part" /> {legend[1]} <span class="dot whole" /> {legend[0]}
          </small>
        )}
      </figcaption>
      {bars.some(({ value }) => value) ? (
        <div class="plot" aria-hidden="true">
          <div class="scale">
            {[top, top / 2, 0].map((value) => (
              <span key={value}>{format(value)}</span>
            ))}
          </div>
          <div class="bars">
            {bars.map(({ name, tick, value, part, text }) => (
              <div key={name} title={text}>
                <i class="whole" style={height(value)} />
                <i class="part" style={height(legend ? part : value)} />
                {tick && <span>{tick}</span>}
              </div>
            ))}
          </div>
        </div>
      ) : (
        <Empty>{t("today.nothing")}</Empty>
      )}
    </figure>
  );
}
