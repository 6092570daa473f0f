import type { Texts } from ".";
import { en } from "./en";
export const ru: Texts = en;
