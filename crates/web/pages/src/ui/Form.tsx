import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { Failure } from "../api/failure";
import { failureText } from "../text/format";
import { useAction } from "./action";
import { Entries } from "./Entries";
import { Notice } from "./States";

type Props = {
  children?: ComponentChildren;
  /** The button's text. Without it the form can only be read. */
  submit: string | undefined;
  look?: "primary" | "danger" | "primary large";
  onSubmit: (form: Entries) => unknown;
  /** Further buttons. */
  extra?: ComponentChildren;
};

export function Form({ children, submit, look = "primary", onSubmit, extra }: Props): JSX.Element {
  const [failure, setFailure] = useState<Failure>();
  const [isBusy, run] = useAction(setFailure);
  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        const form = new Entries(event.currentTarget);
        setFailure(undefined);
        run(() => onSubmit(form));
      }}
    >
      {children}
      <div class="form-end stack">
        {failure && <Notice tone="bad">{failureText(failure)}</Notice>}
        <div class="form-buttons">
          {extra}
          {submit && (
            <button type="submit" class={`button ${look}`} aria-busy={isBusy}>
              {submit}
            </button>
          )}
        </div>
      </div>
    </form>
  );
}
