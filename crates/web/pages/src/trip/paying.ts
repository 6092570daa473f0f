import type { Ride, Schemas } from "../api/types";

export type Paying = Pick<Schemas["Booking"], "payment" | "card_id" | "account_id">;

/** A way to pay as one value for a list to choose from: `cash`, `card:ID` or `account:ID`. */
export function payingOf(choice: string): Paying {
  const [, payment, id] = /^([^:]*):?(.+)?$/.exec(choice) ?? [];
  return { payment, [payment === "card" ? "card_id" : "account_id"]: id } as Paying;
}

export function choiceOf({ payment, account_id }: Ride): string {
  return account_id ? `account:${account_id}` : payment;
}
