import { Failure } from "../api/failure";
import { language } from "../i18n";

export type CardInput = { mount: (place: HTMLElement) => void; destroy: () => void };
type Outcome = { error?: { message: string }; setupIntent?: { payment_method: string } };

export type Stripe = {
  elements: () => { create: (kind: "card") => CardInput };
  confirmCardSetup: (secret: string, data: { payment_method: { card: CardInput } }) => Promise<Outcome>;
  handleNextAction: (options: { clientSecret: string }) => Promise<Outcome>;
};

declare global {
  interface Window {
    Stripe?: (key: string, options: { locale: string }) => Stripe;
  }
}

/** Stripe's script is fetched only when a card is about to be used, and must come from Stripe itself. */
export async function loadStripe(publishableKey: string): Promise<Stripe> {
  if (!window.Stripe) {
    await new Promise((done) =>
      document.head.append(
        Object.assign(document.createElement("script"), {
          src: "https://js.stripe.com/v3/",
          onload: done,
          onerror: done,
        }),
      ),
    );
  }
  if (!window.Stripe) throw new Failure("provider_unavailable");
  return window.Stripe(publishableKey, { locale: language.value === "bn" ? "en" : language.value });
}

export function orThrow(outcome: Outcome): Outcome {
  if (outcome.error) throw Failure.local(outcome.error.message);
  return outcome;
}
