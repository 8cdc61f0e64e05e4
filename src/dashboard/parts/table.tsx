import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Empty } from './states.tsx';

type Column<T> = readonly [heading: string, cell: (row: T) => ComponentChildren, kind?: 'number' | 'wide' | 'actions'];

interface TableProps<T> {
  readonly label: string;
  readonly rows: readonly T[];
  readonly columns: readonly Column<T>[];
  readonly empty?: ComponentChildren;
}

export function Table<T>({ label, rows, columns, empty }: TableProps<T>): VNode {
  if (rows.length === 0) return <Empty>{empty}</Empty>;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: on a narrow screen it scrolls, which must work by keyboard
    <section class="scroller" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map(([heading, , kind]) => (
              <th key={heading} scope="col" class={kind}>
                {kind === 'actions' ? <span class="unseen">{heading}</span> : heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={JSON.stringify(row)}>
              {columns.map(([heading, cell, kind]) => (
                <td key={heading} class={kind}>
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

export const PAGE_ROWS = 50;

export interface Paging {
  /** Where this page starts. Undefined on the first. */
  readonly cursor: string | undefined;
  readonly cursors: readonly string[];
  setCursors(cursors: readonly string[]): void;
}

/** Remembers where each page so far began, and starts again when the listing changes. */
export function usePaging(listing: string): Paging {
  const [state, setState] = useState({ listing, cursors: [] as readonly string[] });
  const cursors = state.listing === listing ? state.cursors : [];
  return { cursor: cursors.at(-1), cursors, setCursors: (next) => setState({ listing, cursors: next }) };
}

export function Pager({
  paging: { cursors, setCursors },
  next,
}: {
  paging: Paging;
  next: string | undefined;
}): VNode | null {
  if (cursors.length === 0 && next === undefined) return null;
  return (
    <nav class="pager" aria-label="Pages">
      <button type="button" disabled={cursors.length === 0} onClick={() => setCursors(cursors.slice(0, -1))}>
        Previous
      </button>
      <span role="status">Page {cursors.length + 1}</span>
      <button type="button" disabled={next === undefined} onClick={() => setCursors([...cursors, next ?? ''])}>
        Next
      </button>
    </nav>
  );
}
