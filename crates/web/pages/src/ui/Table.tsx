import type { ComponentChildren, JSX } from "preact";

export type Column<Row> = [heading: string, cell: (row: Row) => ComponentChildren, align?: "end"];
type Props<Row> = { title: string; rows: Row[]; columns: Column<Row>[]; keyOf: (row: Row) => string | number };

export function Table<Row>({ title, rows, columns, keyOf }: Props<Row>): JSX.Element {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which must work from the keyboard
    <section class="table" aria-label={title} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map(([heading, , align]) => (
              <th key={heading} scope="col" class={align}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map(([heading, cell, align]) => (
                <td key={heading} class={align}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

type Fact = [name: string, value: ComponentChildren, look?: "total"];

/** Names and values. One with no value is left out. */
export function Facts({ of }: { of: Fact[] }): JSX.Element {
  return (
    <dl class="facts">
      {of.map(
        ([name, value, look]) =>
          !!value && (
            <div key={name} class={look}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Figures({ of }: { of: [name: string, value: string][] }): JSX.Element {
  return (
    <dl class="figures">
      {of.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
