import { session } from "../api/session";

export function isAdmin(): boolean {
  return session.value?.role === "admin";
}
