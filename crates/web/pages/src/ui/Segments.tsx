import type { JSX } from "preact";
import type { Option } from "./Field";

type Props = { options: Option<string>[]; value: string; onChoose: (value: string) => void };

/** Chooses which of a few parts is showing. */
export function Segments({ options, value, onChoose }: Props): JSX.Element {
  return (
    <div class="segments">
      {options.map(([each, text]) => (
        <button key={each} type="button" aria-pressed={each === value} onClick={() => onChoose(each)}>
          {text}
        </button>
      ))}
    </div>
  );
}
