import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Json } from '../../client/contract/index.ts';
import { submitted } from '../address.ts';
import { ROOT, sendAsWritten, useResource } from '../api.ts';
import { Command, Field } from '../parts/controls.tsx';
import { Await, Badge, Card } from '../parts/states.tsx';
import { Table } from '../parts/table.tsx';
import { shellWord } from '../wording.ts';

const LONGEST_SHOWN = 20_000;

/** An answer may be a whole index, so only its start is read. */
async function tryOut(method: string, path: string, body: string | undefined): Promise<string> {
  const response = await sendAsWritten(path, { method, body, redirect: 'manual' });
  if (response.type === 'opaqueredirect') return 'A redirect, which a browser does not show. Try the curl command.';
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let text = '';
  for (let read = await reader?.read(); read && !read.done; read = await reader?.read()) {
    text += read.value;
    if (text.length > LONGEST_SHOWN) await reader?.cancel();
  }
  return `${response.status} ${response.statusText}\n\n${text.slice(0, LONGEST_SHOWN)}${text.length > LONGEST_SHOWN ? '…' : ''}`;
}

function Route({
  method,
  path,
  operation,
}: {
  method: string;
  path: string;
  operation: Json<'OpenApiOperation'>;
}): VNode {
  const [answer, setAnswer] = useState('');
  const example = Object.values(operation.requestBody?.content ?? {})[0]?.example;
  const body = typeof example === 'object' ? JSON.stringify(example) : (example as string | undefined);
  const curl = [
    'curl',
    method !== 'GET' && `-X ${method}`,
    shellWord(location.origin + ROOT + operation['x-example']),
    body && `--data-binary ${shellWord(body)}`,
  ];
  const sendIt = submitted(({ target, content }) => {
    if (operation.description && method !== 'GET' && !confirm(`Send ${method} ${target}? It may change the index.`))
      return;
    tryOut(method, target.replace(/^\/*/, '/'), content).then(setAnswer, (error) => setAnswer(error.message));
  });
  return (
    <details class="route">
      <summary>
        <Badge tone={method === 'DELETE' ? 'bad' : method === 'POST' ? 'good' : undefined}>{method}</Badge>
        <code>{path}</code>
        <span>{operation.summary}</span>
      </summary>
      <div class="stack">
        {operation.description && <p>{operation.description}</p>}
        {operation.parameters.length > 0 && (
          <Table
            label={`Parameters of ${method} ${path}`}
            rows={operation.parameters}
            columns={[
              ['Parameter', ({ name }) => <code>{name}</code>],
              ['Meaning', ({ description }) => description, 'wide'],
              ['Values', ({ schema }) => schema.enum?.join(', ') ?? schema.type],
            ]}
          />
        )}
        <Command>{curl.filter(Boolean).join(' ')}</Command>
        <form class="row" onSubmit={sendIt}>
          <Field label="Path" name="target" value={operation['x-example']} isWide />
          {body && <Field label="Body" name="content" value={body} rows={2} isWide />}
          <button type="submit">Send</button>
        </form>
        {answer && <pre role="status">{answer}</pre>}
      </div>
    </details>
  );
}

export function ApiDocs(): VNode {
  return (
    <>
      <div class="toolbar">
        <h1>API</h1>
        <a href={`${ROOT}/swagger.json`}>OpenAPI document</a>
      </div>
      <Await of={useResource('getOpenApi', {})}>
        {({ info, tags, paths }) => (
          <>
            <p class="lead">{info.description}</p>
            {tags.map(({ name }) => (
              <Card key={name} title={name}>
                <div>
                  {Object.entries(paths).flatMap(([path, operations]) =>
                    Object.entries(operations)
                      .filter(([, operation]) => operation.tags.includes(name))
                      .map(([method, operation]) => (
                        <Route key={method + path} method={method.toUpperCase()} path={path} operation={operation} />
                      )),
                  )}
                </div>
              </Card>
            ))}
          </>
        )}
      </Await>
    </>
  );
}
