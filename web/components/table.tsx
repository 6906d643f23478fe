import { ChevronDown } from "lucide-react";
import { useState, type ReactNode } from "react";
import { count } from "../format.ts";

const MORE_AT_ONCE = 100;

interface Rows<T> {
  rows: readonly T[];
  /** How many to show until asked for more. */
  first?: number;
}

function useFirst<T>({ rows, first = 12 }: Rows<T>) {
  const [limit, setLimit] = useState(first);
  // A last row takes no more room than the button would.
  const left = rows.length > limit + 1 ? rows.length - limit : 0;
  const more = left > 0 && (
    <div className="more">
      <button className="button quiet" onClick={() => setLimit(limit + MORE_AT_ONCE)}>
        <ChevronDown aria-hidden />
        Show {left > MORE_AT_ONCE ? `${MORE_AT_ONCE} of ${count(left)}` : left} more
      </button>
    </div>
  );
  return [rows.slice(0, rows.length - left), more] as const;
}

/** `children` gives a keyed `li`. */
export function List<T>({
  children,
  className = "list",
  ...all
}: Rows<T> & { className?: string; children: (row: T, index: number) => ReactNode }) {
  const [rows, more] = useFirst(all);
  return (
    <>
      <ol className={className}>{rows.map(children)}</ol>
      {more}
    </>
  );
}

export interface Column<T> {
  name: string;
  cell: (row: T) => ReactNode;
  /** `figure` aligns to the right, `wrap` breaks long names, and `rest` cuts them. */
  kind?: "figure" | "wrap" | "rest";
  width?: string;
  sort?: { direction: "ascending" | "descending" | undefined; control: ReactNode };
}

interface TableProps<T> extends Rows<T> {
  label: string;
  columns: readonly Column<T>[];
  keyOf: (row: T) => string | number;
}

export function Table<T>({ label, columns, keyOf, ...all }: TableProps<T>) {
  const [rows, more] = useFirst(all);
  return (
    <>
      <div className="table-frame">
        <table aria-label={label}>
          <thead>
            <tr>
              {columns.map(({ name, kind, width, sort }) => (
                <th key={name} scope="col" className={kind} style={{ width }} aria-sort={sort?.direction}>
                  {sort?.control ?? name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr key={keyOf(row)}>
                {columns.map(({ name, kind, cell }) => (
                  <td key={name} className={kind}>
                    {cell(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {more}
    </>
  );
}
