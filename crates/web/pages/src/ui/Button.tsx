import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useAction } from "./action";
import { toastFailure } from "./Toasts";

export type ButtonProps = {
  children?: ComponentChildren;
  look?: "primary" | "danger" | "quiet";
  size?: "small" | "large";
  icon?: LucideIcon;
  /** The name of a button that shows only its icon. */
  title?: string;
  disabled?: boolean;
  isPressed?: boolean;
  onClick?: () => void;
  /** A command: the button is busy until it ends, and says why if it fails. */
  action?: () => unknown;
};

export function Button({
  children,
  look,
  size,
  icon: Icon,
  title,
  disabled,
  isPressed,
  onClick,
  action,
}: ButtonProps): JSX.Element {
  const [isBusy, run] = useAction(toastFailure);
  return (
    <button
      type="button"
      class={["button", look, size, !children && "icon-only"].filter(Boolean).join(" ")}
      title={title}
      aria-label={title}
      aria-busy={isBusy}
      aria-pressed={isPressed}
      disabled={disabled}
      onClick={action ? () => run(action) : onClick}
    >
      {Icon && <Icon aria-hidden="true" />}
      {children}
    </button>
  );
}
