import { api } from "../api/client";
import { type Resource, useResource } from "../api/resource";
import { site } from "../api/site";
import type { Schemas } from "../api/types";
import { label } from "../i18n";
import type { Option } from "../ui/Field";

export type Wallet = Schemas["Wallet"] & Schemas["CardList"];

export function useWallet(cityId: string): Resource<Wallet> {
  return useResource(cityId, async () => {
    const cards = site.value?.cards ? api.get("/v1/rider/cards") : { cards: [] };
    const [wallet, saved] = await Promise.all([api.get("/v1/cities/{id}/wallet", { id: cityId }), cards]);
    return { ...wallet, ...saved };
  });
}

export function cardName({ brand, last4 }: Schemas["Card"]): string {
  return `${brand.toUpperCase()} •••• ${last4}`;
}

export function waysToPay(wallet: Wallet | undefined): Option<string>[] {
  return (wallet?.methods ?? ["cash"]).flatMap((method): Option<string>[] => {
    if (method === "card") return wallet?.cards.map((card) => [`card:${card.card_id}`, cardName(card)]) ?? [];
    if (method === "account")
      return wallet?.accounts.map(({ account_id, name }) => [`account:${account_id}`, name]) ?? [];
    return [[method, label("payment", method)]];
  });
}
