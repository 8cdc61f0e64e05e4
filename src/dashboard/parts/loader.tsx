import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { clientOf } from '../api.ts';
import { useAround, useObstacle } from '../session.ts';
import { Field, Reason, Tick } from './controls.tsx';
import { Card, Problem } from './states.tsx';

interface Outcome {
  readonly file: string;
  readonly text: string;
  readonly isError?: boolean;
}

export function Loader(): VNode {
  const { collection, status, refresh } = useAround();
  const obstacle = useObstacle('index_edit');
  const form = useRef<HTMLFormElement>(null);
  const [sending, setSending] = useState<{ file: string; fraction: number }>();
  const [outcomes, setOutcomes] = useState<readonly Outcome[]>([]);
  const [isOver, setOver] = useState(false);
  const isDisabled = Boolean(obstacle || sending);

  async function load(files: readonly File[]): Promise<void> {
    if (isDisabled || !form.current?.reportValidity()) return;
    const values = new FormData(form.current);
    const into = collection || String(values.get('collection')).trim();
    async function upload(file: File): Promise<string> {
      const onProgress = (bytes: number): void => setSending({ file: file.name, fraction: bytes / file.size });
      const { message } = await clientOf(into).load(file, { skipBadLines: values.has('skip'), onProgress });
      return message;
    }
    setOutcomes([]);
    for (const file of files) {
      setSending({ file: file.name, fraction: 0 });
      const outcome = await upload(file).then(
        (text) => ({ text }),
        (error) => ({
          text: `${error.message}\nA file is stored whole or not at all, so it is safe to send it again.`,
          isError: true,
        }),
      );
      setOutcomes((earlier) => [...earlier, { file: file.name, ...outcome }]);
      refresh();
    }
    setSending(undefined);
  }

  const hover = (event: DragEvent): void => {
    event.preventDefault();
    setOver(event.type === 'dragover');
    if (event.type === 'drop') void load([...(event.dataTransfer?.files ?? [])]);
  };
  const choose = ({ currentTarget: input }: { currentTarget: HTMLInputElement }): void => {
    void load([...(input.files ?? [])]);
    input.value = '';
  };
  return (
    <Card title="Load index files">
      <form ref={form} class="stack" onSubmit={(event) => event.preventDefault()}>
        {!collection && (
          <Field
            label="Into collection"
            name="collection"
            value={status?.collections.length ? '' : 'demo'}
            required
            hint="Letters, digits, - and _. It is made if it does not exist."
          />
        )}
        <label class={`drop ${isOver ? 'over' : ''}`} onDragOver={hover} onDragLeave={hover} onDrop={hover}>
          <input type="file" class="unseen" multiple disabled={isDisabled} onChange={choose} />
          <strong>Drop files here, or choose them</strong>
          <span>CDX or CDXJ, plain or gzipped</span>
        </label>
        <Tick label="Skip bad lines, rather than refuse their file" name="skip" />
        <Reason>{obstacle}</Reason>
      </form>
      {sending && (
        <label class="field">
          {sending.fraction < 1 ? 'Sending' : 'Storing'} {sending.file}
          <progress value={sending.fraction} />
        </label>
      )}
      <div class="stack" aria-live="polite">
        {outcomes.map(({ file, text, isError }) =>
          isError ? (
            <Problem key={file}>{`${file}: ${text}`}</Problem>
          ) : (
            <p key={file} class="done">{`${file}: ${text.trim()}`}</p>
          ),
        )}
      </div>
    </Card>
  );
}
