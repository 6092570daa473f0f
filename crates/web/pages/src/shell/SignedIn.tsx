import { type ComponentChildren, Fragment, type JSX } from "preact";
import { useState } from "preact/hooks";
import { api } from "../api/client";
import { page, session, signIn } from "../api/session";
import { site } from "../api/site";
import { label, language, t } from "../i18n";
import { latinDigits } from "../text/digits";
import { duration } from "../text/format";
import { Button } from "../ui/Button";
import { useNowMs } from "../ui/clock";
import { Field } from "../ui/Field";
import { Form } from "../ui/Form";
import { Notice } from "../ui/States";
import { invitation } from "./address";
import { Gate } from "./Gate";
import { DemoLinks } from "./Preferences";

function PhoneSignIn(): JSX.Element {
  const [sent, setSent] = useState<{ phone: string; resendAtMs: number }>();
  const waitS = ((sent?.resendAtMs ?? 0) - useNowMs(Date.now)) / 1000;
  const ask = async (phone: string): Promise<void> => {
    const { resend_in_s } = await api.post("/v1/sign-in-codes", { body: { phone, language: language.value } });
    setSent({ phone, resendAtMs: Date.now() + resend_in_s * 1000 });
  };
  if (!sent) {
    return (
      <Form key="phone" submit={t("signIn.send|Text me a code")} onSubmit={(form) => ask(latinDigits(form.text("phone")))}>
        <Field label={t("field.phone|Phone number")} hint={t("signIn.phoneHint|With the country code, starting with +")} name="phone" type="tel" autocomplete="tel" required />
      </Form>
    );
  }
  return (
    <>
      <Form key="code" submit={t("signIn.enter|Sign in")} onSubmit={(form) => signIn({ phone: sent.phone, code: latinDigits(form.text("code")) })}>
        <Field label={t("signIn.code|The code sent to {phone}", { phone: sent.phone })} name="code" inputMode="numeric" autocomplete="one-time-code" required takesFocus />
      </Form>
      <div class="columns">
        <Button look="quiet" disabled={waitS > 0} action={() => ask(sent.phone)}>
          {waitS > 0 ? t("signIn.resendIn|Send again in {time}", { time: duration(waitS) }) : t("signIn.resend|Send again")}
        </Button>
        <Button look="quiet" onClick={() => setSent(undefined)}>{t("signIn.otherNumber|Another number")}</Button>
      </div>
    </>
  );
}

/** It takes a tap, so that a messenger's preview of the link cannot use it up. */
function Invited({ code }: { code: string }): JSX.Element {
  const dismiss = (): void => {
    invitation.value = null;
  };
  return (
    <Form
      submit={t("signIn.accept|Accept the invitation")}
      onSubmit={() => signIn({ invitation: code }).then(dismiss)}
      extra={session.value && <Button onClick={dismiss}>{t("action.back|Back")}</Button>}
    >
      <p>{t("signIn.invited|This link signs you in on this device. It works once.")}</p>
    </Form>
  );
}

function Entrance(): JSX.Element {
  if (site.value?.demo) {
    const role = page === "ride" ? "rider" : page === "drive" ? "driver" : "admin";
    return (
      <>
        <p>{t("signIn.demo|This is a demo. Its drivers and riders are simulated, and nothing is kept.")}</p>
        <Button look="primary" action={() => signIn({ demo: role })}>{label("demo", page)}</Button>
        <DemoLinks />
      </>
    );
  }
  if (page === "console") return <p>{t("signIn.staff|Open your invitation link on this device. An admin can make one, or run “pothik invite” on the server.")}</p>;
  if (page === "drive") return <p>{t("signIn.driver|Ask the office for your invitation, and open its link or scan its QR code with this phone.")}</p>;
  return site.value?.sms ? <PhoneSignIn /> : <Notice tone="warn">{t("signIn.noSms|Signing in by text message is not set up yet. Please ring the office to book.")}</Notice>;
}

export function SignedIn({ children }: { children: ComponentChildren }): JSX.Element {
  if (invitation.value) return <Gate><Invited code={invitation.value} /></Gate>;
  return session.value ? <Fragment key={session.value.sign_in_id}>{children}</Fragment> : <Gate><Entrance /></Gate>;
}
