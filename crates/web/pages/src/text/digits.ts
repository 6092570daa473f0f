/** Bengali keyboards type their own digits. */
export function latinDigits(text: string): string {
  return text.replace(/[০-৯]/g, (digit) => String("০১২৩৪৫৬৭৮৯".indexOf(digit)));
}

/**
 * A typed number as plain decimal text, with a point or a comma as its mark. Undefined if it is no number, or if the
 * mark could as well be a thousands separator, as in "1,500", and is not `usualMark`.
 */
export function parseDecimal(text: string, usualMark: string): string | undefined {
  const parts = /^(\d{0,12})(?:([.,])(\d{1,6}))?$/.exec(latinDigits(text).replace(/\s/g, ""));
  const [all, whole = "", mark, fraction] = parts ?? [];
  const mayGroup = fraction?.length === 3 && /^[1-9]\d{0,2}$/.test(whole) && mark !== usualMark;
  if (!all || mayGroup) return undefined;
  return (whole || "0") + (fraction ? `.${fraction}` : "");
}

/** A typed amount in minor units. Undefined if it is finer than the currency. */
export function parseAmount(text: string, decimals: number, usualMark: string): number | undefined {
  const [whole, fraction = ""] = parseDecimal(text, usualMark)?.split(".") ?? [];
  return whole === undefined || fraction.length > decimals ? undefined : Number(whole + fraction.padEnd(decimals, "0"));
}
