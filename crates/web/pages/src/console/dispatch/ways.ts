import { api } from "../../api/client";
import { useResource } from "../../api/resource";
import { city } from "../../api/site";
import { labelled, type Option } from "../../ui/Field";

const MOST_ACCOUNTS = 500;

/** The ways to pay that staff can choose. */
export function useStaffWays(): Option<string>[] {
  const { id } = city();
  const accounts =
    useResource(id, () => api.get("/v1/cities/{id}/accounts", { id, query: { limit: MOST_ACCOUNTS } }), {
      isFixed: true,
    }).data?.accounts ?? [];
  const open = accounts
    .filter(({ closed }) => !closed)
    .map(({ account_id, name }): Option<string> => [`account:${account_id}`, name]);
  return [...labelled("payment", ["cash", "external"]), ...open];
}
