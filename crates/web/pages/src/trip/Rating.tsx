import { Star } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api } from "../api/client";
import type { Ride, Schemas } from "../api/types";
import { t } from "../i18n";
import { number } from "../text/format";
import { Field } from "../ui/Field";
import { Form } from "../ui/Form";

export function stars(mean: number | null | undefined): string {
  return mean ? `★ ${number(mean)}` : "";
}

type Props = { ride: Ride; question: string; given: Schemas["Rating"] | null | undefined };

export function Rating({ ride, question, given }: Props): JSX.Element {
  const [chosen, setChosen] = useState(0);
  if (given)
    return (
      <p class="muted" role="status">
        {t("rating.given", { stars: stars(given.stars) })}
      </p>
    );
  return (
    <Form
      submit={chosen ? t("rating.send") : undefined}
      onSubmit={(form) =>
        api.post("/v1/rides/{id}/rating", {
          id: ride.ride_id,
          body: { stars: chosen, comment: form.optional("comment") },
        })
      }
    >
      <fieldset class="stars">
        <legend>{question}</legend>
        {[1, 2, 3, 4, 5].map((count) => (
          <label key={count} class={count <= chosen ? "lit" : undefined}>
            <input
              type="radio"
              name="stars"
              aria-label={t("rating.stars", { count: number(count) })}
              onChange={() => setChosen(count)}
            />
            <Star aria-hidden="true" />
          </label>
        ))}
      </fieldset>
      {chosen > 0 && <Field label={t("rating.comment")} name="comment" maxLength={500} />}
    </Form>
  );
}
