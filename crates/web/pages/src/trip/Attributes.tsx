import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { page } from "../api/session";
import { label, t } from "../i18n";
import { Check, Field } from "../ui/Field";

const COMMON = ["wheelchair", "child_seat"];

type Props = { title: string; initial?: string[]; onChange?: (attributes: string[]) => void };

function typedAttributes(text: string): string[] {
  return text
    .split(/[,;]/)
    .map((each) => each.trim().toLowerCase().replace(/\s+/g, "_"))
    .filter(Boolean);
}

/** What a ride needs or a vehicle has, as the form's list `attributes`. Staff can type the firm's own kinds. */
export function Attributes({ title, initial = [], onChange }: Props): JSX.Element {
  const [chosen, setChosen] = useState({
    common: initial.filter((each) => COMMON.includes(each)),
    own: initial.filter((each) => !COMMON.includes(each)),
  });
  const all = ({ common, own }: typeof chosen): string[] => [...new Set([...common, ...own])].sort();
  const change = (next: typeof chosen): void => {
    setChosen(next);
    onChange?.(all(next));
  };
  return (
    <fieldset class="attributes">
      <legend>{title}</legend>
      {COMMON.map((name) => (
        <Check
          key={name}
          label={label("attribute", name)}
          checked={chosen.common.includes(name)}
          onCheck={(isOn) =>
            change({
              ...chosen,
              common: COMMON.filter((each) => (each === name ? isOn : chosen.common.includes(each))),
            })
          }
        />
      ))}
      {page === "console" && (
        <Field
          label={t("field.otherAttributes")}
          initial={chosen.own.join(", ")}
          onText={(text) => change({ ...chosen, own: typedAttributes(text) })}
        />
      )}
      <input type="hidden" name="attributes" value={all(chosen).join()} />
    </fieldset>
  );
}
