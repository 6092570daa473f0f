import { MessageSquare, Phone } from "lucide-preact";
import type { JSX } from "preact";
import { api } from "../api/client";
import { city, site } from "../api/site";
import type { Ride } from "../api/types";
import { label, t } from "../i18n";
import { clock } from "../text/format";
import { Button } from "../ui/Button";
import { DialogButton } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { Form } from "../ui/Form";
import { Empty } from "../ui/States";
import { toast } from "../ui/Toasts";

type Props = { ride: Ride; me: "rider" | "driver" };

function Messages({ ride, me }: Props): JSX.Element {
  const send = (text: string): Promise<unknown> =>
    api.post("/v1/rides/{id}/messages", { id: ride.ride_id, body: { text } });
  const ready = me === "rider" ? [t("chat.coming"), t("chat.where")] : [t("chat.here"), t("chat.traffic")];
  return (
    <div class="stack">
      <div class="chat" role="log">
        {ride.messages.length === 0 && <Empty icon={MessageSquare}>{t("chat.none")}</Empty>}
        {ride.messages.map(({ sequence, from, text, at }) => (
          <p key={sequence} class={from === me ? "mine" : undefined}>
            {text}{" "}
            <small>
              {label("role", from)} · {clock(at, {}, city(ride.city))}
            </small>
          </p>
        ))}
      </div>
      <div class="row wrap">
        {ready.map((text) => (
          <Button key={text} size="small" action={() => send(text)}>
            {text}
          </Button>
        ))}
      </div>
      <Form submit={t("chat.send")} onSubmit={(form) => send(form.text("text")).then(() => form.element.reset())}>
        <Field label={t("chat.message")} name="text" maxLength={500} required />
      </Form>
    </div>
  );
}

/** The other person's last word, until it is answered. */
export function LastMessage({ ride, me }: Props): JSX.Element {
  const last = ride.messages.at(-1);
  return (
    <div class="chat" role="status">
      {last && last.from !== me && <p>{last.text}</p>}
    </div>
  );
}

export function CallButton({ ride }: Pick<Props, "ride">): JSX.Element | null {
  const call = async (): Promise<void> => {
    const { dial } = await api.post("/v1/rides/{id}/call", { id: ride.ride_id });
    if (dial) location.href = `tel:${dial}`;
    else toast(t("chat.ringing"));
  };
  return site.value?.calls ? (
    <Button icon={Phone} action={call}>
      {t("chat.call")}
    </Button>
  ) : null;
}

export function ContactButtons(props: Props): JSX.Element {
  return (
    <>
      <DialogButton title={t("chat.title")} icon={MessageSquare}>
        {() => <Messages {...props} />}
      </DialogButton>
      <CallButton ride={props.ride} />
    </>
  );
}
