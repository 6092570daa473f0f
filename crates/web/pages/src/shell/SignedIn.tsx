import { type ComponentChildren, Fragment, type JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { api } from "../api/client";
import { page, session, signIn } from "../api/session";
import { site } from "../api/site";
import { label, language, t } from "../i18n";
import { latinDigits } from "../text/digits";
import { duration } from "../text/format";
import { useAction } from "../ui/action";
import { Button } from "../ui/Button";
import { useNowMs } from "../ui/clock";
import { Field } from "../ui/Field";
import { Form } from "../ui/Form";
import { Loading, Notice } from "../ui/States";
import { toastFailure } from "../ui/Toasts";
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
      <Form key="phone" submit={t("signIn.send")} onSubmit={(form) => ask(latinDigits(form.text("phone")))}>
        <Field
          label={t("field.phone")}
          hint={t("signIn.phoneHint")}
          name="phone"
          type="tel"
          autocomplete="tel"
          required
        />
      </Form>
    );
  }
  return (
    <>
      <Form
        key="code"
        submit={t("signIn.enter")}
        onSubmit={(form) => signIn({ phone: sent.phone, code: latinDigits(form.text("code")) })}
      >
        <Field
          label={t("signIn.code", { phone: sent.phone })}
          name="code"
          inputMode="numeric"
          autocomplete="one-time-code"
          required
          takesFocus
        />
      </Form>
      <div class="columns">
        <Button look="quiet" disabled={waitS > 0} action={() => ask(sent.phone)}>
          {waitS > 0 ? t("signIn.resendIn", { time: duration(waitS) }) : t("signIn.resend")}
        </Button>
        <Button look="quiet" onClick={() => setSent(undefined)}>
          {t("signIn.otherNumber")}
        </Button>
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
      submit={t("signIn.accept")}
      onSubmit={() => signIn({ invitation: code }).then(dismiss)}
      extra={session.value && <Button onClick={dismiss}>{t("action.back")}</Button>}
    >
      <p>{t("signIn.invited")}</p>
    </Form>
  );
}

let hasVisited = false;

/** The demo opens without a question, until the visitor signs out. */
function DemoEntrance(): JSX.Element {
  const enter = (): Promise<void> =>
    signIn({ demo: page === "ride" ? "rider" : page === "drive" ? "driver" : "admin" });
  const [isEntering, run] = useAction(toastFailure);
  useLayoutEffect(() => {
    if (!hasVisited) run(enter);
    hasVisited = true;
  }, []);
  if (isEntering) return <Loading />;
  return (
    <>
      <p>{t("signIn.demo")}</p>
      <Button look="primary" action={enter}>
        {label("demo", page)}
      </Button>
      <DemoLinks />
    </>
  );
}

function Entrance(): JSX.Element {
  if (site.value?.demo) return <DemoEntrance />;
  if (page === "console") return <p>{t("signIn.staff")}</p>;
  if (page === "drive") return <p>{t("signIn.driver")}</p>;
  return site.value?.sms ? <PhoneSignIn /> : <Notice tone="warn">{t("signIn.noSms")}</Notice>;
}

export function SignedIn({ children }: { children: ComponentChildren }): JSX.Element {
  if (invitation.value)
    return (
      <Gate>
        <Invited code={invitation.value} />
      </Gate>
    );
  return session.value ? (
    <Fragment key={session.value.sign_in_id}>{children}</Fragment>
  ) : (
    <Gate>
      <Entrance />
    </Gate>
  );
}
