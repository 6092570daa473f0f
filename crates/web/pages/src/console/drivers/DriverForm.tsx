import { Pencil, Plus } from "lucide-preact";
import type { JSX } from "preact";
import { api } from "../../api/client";
import { city } from "../../api/site";
import type { Driver } from "../../api/types";
import { t } from "../../i18n";
import { go } from "../../shell/address";
import { latinDigits } from "../../text/digits";
import { Attributes } from "../../trip/Attributes";
import { FormButton } from "../../ui/Dialog";
import type { Entries } from "../../ui/Entries";
import { Choice, Field, labelled } from "../../ui/Field";

export function DriverButton({ driver }: { driver?: Driver }): JSX.Element {
  const save = async (form: Entries): Promise<void> => {
    const id = form.text("id");
    await api.put("/v1/drivers/{id}", {
      id,
      body: {
        city: driver?.city ?? city().id,
        vehicle: form.text("vehicle"),
        name: form.text("name"),
        plate: form.text("plate"),
        phone: latinDigits(form.text("phone")) || undefined,
        tax_number: form.optional("tax"),
        seats: form.whole("seats"),
        attributes: form.list("attributes"),
        // A working driver's version changes with every offer, so only a new driver's is checked.
        version: driver ? undefined : 0,
      },
    });
    if (!driver) go("drivers", id);
  };
  return (
    <FormButton
      title={driver ? t("action.edit") : t("drivers.add")}
      look={driver ? undefined : "primary"}
      icon={driver ? Pencil : Plus}
      submit={t("action.save")}
      onSubmit={save}
    >
      <Field label={t("field.name")} name="name" initial={driver?.name} required takesFocus />
      <Field
        label={t("field.id")}
        hint={t("field.idHint")}
        name="id"
        initial={driver?.id}
        readOnly={!!driver}
        required
      />
      <div class="columns">
        <Choice
          label={t("field.vehicle")}
          name="vehicle"
          options={labelled("vehicle", city().vehicles)}
          initial={driver?.vehicle ?? "car"}
        />
        <Field label={t("field.plate")} name="plate" initial={driver?.plate} required />
      </div>
      <div class="columns">
        <Field label={t("field.phone")} name="phone" type="tel" initial={driver?.phone} />
        <Field label={t("field.taxNumber")} name="tax" initial={driver?.tax_number} />
      </div>
      <Field label={t("field.seats")} name="seats" inputMode="numeric" initial={driver?.seats} />
      <Attributes title={t("drivers.equipment")} initial={driver?.attributes} />
    </FormButton>
  );
}
