import { Upload } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api } from "../../api/client";
import { city } from "../../api/site";
import type { Schemas } from "../../api/types";
import { t } from "../../i18n";
import { number } from "../../text/format";
import { Button } from "../../ui/Button";
import { DialogButton } from "../../ui/Dialog";
import { Choice, Field, labelled } from "../../ui/Field";
import { Form } from "../../ui/Form";
import { Notice } from "../../ui/States";
import { Table } from "../../ui/Table";

const ROWS_SHOWN = 200;
type Sheet = { file: File; vehicle: string };

function Report({
  report: { imported, refused, ignored_columns, rows },
  isPreview,
}: {
  report: Schemas["ImportReport"];
  isPreview: boolean;
}): JSX.Element {
  const counts = { good: number(imported), bad: number(refused) };
  const refusedFirst = rows
    .toSorted((one, other) => Number(!one.problem) - Number(!other.problem))
    .slice(0, ROWS_SHOWN);
  return (
    <>
      <Notice tone={refused > 0 ? "warn" : "good"}>
        {isPreview ? t("import.checked", counts) : t("import.done", counts)}
      </Notice>
      {ignored_columns.length > 0 && <p class="muted">{t("import.ignored", { names: ignored_columns.join(", ") })}</p>}
      <Table
        title={t("nav.drivers")}
        rows={refusedFirst}
        keyOf={({ line }) => line}
        columns={[
          [t("import.line"), ({ line }) => number(line)],
          [t("field.id"), ({ id }) => id],
          [
            t("field.driver"),
            ({ problem, registration: read }) =>
              problem ? (
                <span class="owing">{problem.detail}</span>
              ) : (
                [read?.name, read?.plate, read?.vehicle, read?.phone].filter(Boolean).join(" · ")
              ),
          ],
        ]}
      />
    </>
  );
}

function Import(): JSX.Element {
  const [last, setLast] = useState<{ sheet: Sheet; report: Schemas["ImportReport"]; isPreview: boolean }>();
  const send = async (sheet: Sheet, preview: boolean): Promise<void> => {
    const report = await api.post("/v1/cities/{id}/driver-imports", {
      id: city().id,
      query: { preview, vehicle: sheet.vehicle },
      body: sheet.file,
    });
    setLast({ sheet, report, isPreview: preview });
  };
  if (last) {
    return (
      <Form
        submit={last.isPreview && last.report.imported > 0 ? t("import.submit") : undefined}
        onSubmit={() => send(last.sheet, false)}
        extra={<Button onClick={() => setLast(undefined)}>{t("action.back")}</Button>}
      >
        <Report {...last} />
      </Form>
    );
  }
  return (
    <Form
      submit={t("import.check")}
      onSubmit={(form) => send({ file: form.file("file"), vehicle: form.text("vehicle") }, true)}
    >
      <Field
        label={t("import.file")}
        hint={t("import.fileHint")}
        name="file"
        type="file"
        accept=".csv,.tsv,.txt"
        required
      />
      <Choice label={t("import.vehicle")} name="vehicle" options={labelled("vehicle", city().vehicles)} initial="car" />
    </Form>
  );
}

export function ImportButton(): JSX.Element {
  return (
    <DialogButton title={t("import.title")} icon={Upload} isWide>
      {() => <Import />}
    </DialogButton>
  );
}
