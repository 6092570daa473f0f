import { computed, effect, signal } from "@preact/signals";
import { stored } from "../api/stored";

export const THEMES = ["auto", "light", "dark"] as const;
export const chosenTheme = stored<(typeof THEMES)[number]>("theme", "auto");

const darkQuery = matchMedia("(prefers-color-scheme: dark)");
const prefersDark = signal(darkQuery.matches);
darkQuery.addEventListener("change", ({ matches }) => {
  prefersDark.value = matches;
});

export const theme = computed(() =>
  chosenTheme.value !== "auto" ? chosenTheme.value : prefersDark.value ? "dark" : "light",
);

effect(() => {
  document.documentElement.dataset.theme = theme.value;
});
