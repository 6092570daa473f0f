import { signal } from "@preact/signals";
import { recall, stored } from "../api/stored";
import { en } from "./en";

export type Key = keyof typeof en;
export type Texts = Record<Key, string>;

export const LANGUAGES = { en: "English", bn: "বাংলা", pt: "Português", ru: "Русский" };
export type Language = keyof typeof LANGUAGES;

const LOADERS: Record<Language, () => Promise<Texts>> = {
  en: async () => en,
  bn: async () => (await import("./bn")).bn,
  pt: async () => (await import("./pt")).pt,
  ru: async () => (await import("./ru")).ru,
};

const preferred = stored<Language | null>("language", null);
const texts = signal<Texts>(en);
export const language = signal<Language>("en");

async function show(code: Language): Promise<void> {
  texts.value = await LOADERS[code]();
  language.value = code;
  document.documentElement.lang = code;
}

export async function chooseLanguage(code: Language): Promise<void> {
  await show(code);
  preferred.value = code;
}

/** The reader's own choice, or else their browser's. English stays if that cannot be loaded. */
export async function loadLanguage(): Promise<void> {
  const wanted = [recall<string>("language"), ...navigator.languages.map((tag) => tag.slice(0, 2))];
  await show((wanted.find((code) => code && code in LANGUAGES) ?? "en") as Language).catch(console.warn);
}

export function t(key: Key, values: Record<string, string | number> = {}): string {
  return texts.value[key].replace(/\{(\w+)\}/g, (_, name: string) => String(values[name]));
}

export function isKnown(key: string): key is Key {
  return Object.hasOwn(en, key);
}

/** The word for one of the API's values. One that is newer than this page, or the operator's own, shows as it is. */
export function label(family: string, value: string): string {
  const key = `${family}.${value}`;
  return isKnown(key) ? t(key) : value.replaceAll("_", " ");
}
