import type { Texts } from ".";
import { en } from "./en";
export const bn: Texts = en;
