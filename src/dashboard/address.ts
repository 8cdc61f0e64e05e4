// The address bar holds the page and its search, after the `#`.
import { useEffect, useState } from 'preact/hooks';
import { type Values, withQuery } from './api.ts';

export interface Address {
  readonly collection: string;
  readonly page: string;
  readonly item: string;
  readonly query: URLSearchParams;
}

export const linkTo = (path: string, values: Values = {}): string => withQuery(`#/${path}`, values);

export function goTo(path: string, values?: Values): void {
  location.hash = linkTo(path, values);
}

export function useAddress(): Address {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => setHash(location.hash);
    follow();
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  const [path, query] = hash.replace(/^#\/?/, '').split(/\?(.*)/s);
  const [collection = '', page = '', item = ''] = path.split('/');
  return { collection: /^[\w-]+$/.test(collection) ? collection : '', page, item, query: new URLSearchParams(query) };
}

/** Handles a form's submission with its values. */
export function submitted(
  use: (values: Record<string, string>, form: HTMLFormElement) => unknown,
): (event: Event) => void {
  return (event) => {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    use(Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value).trim()])), form);
  };
}
