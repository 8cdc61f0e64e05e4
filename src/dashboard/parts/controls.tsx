import type { ComponentChildren, VNode } from 'preact';
import { useId, useRef, useState } from 'preact/hooks';
import { useAround } from '../session.ts';

interface FieldProps {
  readonly label: string;
  readonly name: string;
  readonly value?: string | number | null;
  readonly hint?: string;
  readonly placeholder?: string;
  readonly type?: 'text' | 'number' | 'search';
  /** Makes it a box of so many lines. */
  readonly rows?: number;
  /** Makes it a choice, of values and their labels. */
  readonly options?: readonly (readonly [string | number, string])[];
  readonly required?: boolean;
  readonly isWide?: boolean;
}

/** The form holds what is typed. `value` is only where it starts. */
export function Field({
  label,
  name,
  value,
  hint,
  placeholder,
  type = 'text',
  rows,
  options,
  required,
  isWide,
}: FieldProps): VNode {
  const id = useId();
  const common = { id, name, required, 'aria-describedby': hint && `${id}-hint` };
  const typed = { ...common, placeholder, defaultValue: String(value ?? ''), spellcheck: false };
  const choices = options?.map(([one, text]) => (
    <option
      key={one}
      value={one}
      ref={(option) => void (option && Object.assign(option, { defaultSelected: String(one) === String(value) }))}
    >
      {text}
    </option>
  ));
  return (
    <div class={isWide ? 'field wide' : 'field'}>
      <label for={id}>{label}</label>
      {choices ? (
        <select {...common}>{choices}</select>
      ) : rows ? (
        <textarea {...typed} rows={rows} />
      ) : (
        <input {...typed} {...({ type } as object)} min={0} />
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function Tick({ label, name, isOn }: { label: string; name: string; isOn?: boolean }): VNode {
  return (
    <label class="tick">
      <input type="checkbox" name={name} defaultChecked={isOn} /> {label}
    </label>
  );
}

export function Reason({ children }: { children: string | undefined }): VNode | null {
  return children ? <small class="reason">{children}</small> : null;
}

/** Runs a change, and announces what it gives or why it failed. */
export function useChange(): { isBusy: boolean; run(change: () => Promise<string>): Promise<void> } {
  const { announce, refresh } = useAround();
  const [isBusy, setBusy] = useState(false);
  return {
    isBusy,
    async run(change) {
      setBusy(true);
      await change().then(announce, (error) => announce(error.message, true));
      setBusy(false);
      refresh();
    },
  };
}

interface ActionProps {
  readonly children: string;
  /** Why it is disabled. */
  readonly obstacle: string | undefined;
  /** What to ask first, if it is hard to undo. */
  readonly question?: ComponentChildren;
  readonly change: () => Promise<string>;
}

export function Action({ children, obstacle, question, change }: ActionProps): VNode {
  const { isBusy, run } = useChange();
  const dialog = useRef<HTMLDialogElement>(null);
  const go = (): void => {
    dialog.current?.close();
    void run(change);
  };
  return (
    <>
      <button
        type="button"
        disabled={isBusy || Boolean(obstacle)}
        title={obstacle}
        onClick={question ? () => dialog.current?.showModal() : go}
      >
        {children}
      </button>
      {question && (
        <dialog ref={dialog} aria-label={children}>
          <p>{question}</p>
          <div class="buttons">
            <button type="button" onClick={() => dialog.current?.close()}>
              Cancel
            </button>
            <button type="button" class="danger" onClick={go}>
              {children}
            </button>
          </div>
        </dialog>
      )}
    </>
  );
}

export function Command({ children }: { children: string }): VNode {
  const [copied, setCopied] = useState('');
  return (
    <div class="command">
      <code>{children}</code>
      {navigator.clipboard && (
        <button
          type="button"
          onClick={() =>
            navigator.clipboard.writeText(children).then(
              () => setCopied(children),
              () => {},
            )
          }
        >
          {copied === children ? 'Copied' : 'Copy'}
        </button>
      )}
    </div>
  );
}
