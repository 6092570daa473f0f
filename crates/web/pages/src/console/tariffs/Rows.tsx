import { Plus, Trash2 } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { t } from "../../i18n";
import { Button } from "../../ui/Button";
import type { Entries } from "../../ui/Entries";

type Props<Row> = {
  title: string;
  about: string;
  name: string;
  initial: Row[];
  children: (row: Partial<Row>, prefix: string) => ComponentChildren;
};

/** A list within a form. Each row's fields have names that start with its `prefix`. */
export function Rows<Row>({ title, about, name, initial, children }: Props<Row>): JSX.Element {
  const [numbers, setNumbers] = useState(initial.map((_, index) => index));
  const add = (): void => setNumbers([...numbers, Math.max(initial.length - 1, ...numbers) + 1]);
  return (
    <fieldset class="stack tight">
      <legend>{title}</legend>
      <p class="muted">{about}</p>
      <input type="hidden" name={name} value={numbers.join()} />
      {numbers.map((each) => (
        <div key={each} class="card list-row">
          <div class="stack tight grow">{children(initial[each] ?? {}, `${name}.${each}.`)}</div>
          <Button
            look="quiet"
            icon={Trash2}
            title={t("action.remove")}
            onClick={() => setNumbers(numbers.filter((other) => other !== each))}
          />
        </div>
      ))}
      <div>
        <Button size="small" icon={Plus} onClick={add}>
          {t("action.add")}
        </Button>
      </div>
    </fieldset>
  );
}

export function prefixesOf(form: Entries, name: string): string[] {
  return form.list(name).map((each) => `${name}.${each}.`);
}
