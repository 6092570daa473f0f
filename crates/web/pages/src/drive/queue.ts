import type { Schemas } from "../api/types";
import type { Step } from "./steps";

export type Fix = Schemas["Point"];
/** A fix that is not `isKept` matters only until the next one. */
export type Item = { fix: Fix; isKept: boolean } | { step: Step };

/** Over five hours of a trip, and far below what a browser lets a page store. */
export const MAX_ITEMS = 5000;
const MAX_FIXES_A_REPORT = 200;

/** When full, every other fix goes, which keeps the trip's shape. A step never does. */
export function withItem(items: Item[], item: Item): Item[] {
  const lasting = items.filter((each) => "step" in each || each.isKept);
  const hasRoom = lasting.length < MAX_ITEMS;
  return [...(hasRoom ? lasting : lasting.filter((each, index) => "step" in each || index % 2 === 0)), item];
}

/** What goes in the next request: one step, or the fixes that come before the next step. */
export function head(items: Item[]): Item[] {
  const first = items.slice(0, MAX_FIXES_A_REPORT);
  const stepAt = first.findIndex((item) => "step" in item);
  return stepAt < 0 ? first : first.slice(0, Math.max(1, stepAt));
}

export function stepsIn(items: Item[]): Step[] {
  return items.flatMap((item) => ("step" in item ? [item.step] : []));
}
