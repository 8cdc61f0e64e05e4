import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { type Address, linkTo, useAddress } from './address.ts';
import { ROOT, useResource } from './api.ts';
import { Aliases } from './pages/aliases.tsx';
import { ApiDocs } from './pages/api-docs.tsx';
import { Collections, Overview } from './pages/collections.tsx';
import { Files } from './pages/files.tsx';
import { History } from './pages/history.tsx';
import { Policies } from './pages/policies.tsx';
import { RuleEditor } from './pages/rule-editor.tsx';
import { Rules } from './pages/rules.tsx';
import { SearchPage } from './pages/search.tsx';
import { Tester } from './pages/tester.tsx';
import { Traps } from './pages/traps.tsx';
import { Await, Empty, Problem } from './parts/states.tsx';
import { Around, type Session, useAround } from './session.ts';

const PAGES = new Map<string, { title: string; Page: (address: Address) => VNode }>([
  ['', { title: 'Overview', Page: Overview }],
  ['search', { title: 'Search', Page: SearchPage }],
  [
    'rules',
    { title: 'Rules', Page: (address) => (address.item ? <RuleEditor {...address} /> : <Rules {...address} />) },
  ],
  ['policies', { title: 'Policies', Page: Policies }],
  ['test', { title: 'Test a URL', Page: Tester }],
  ['history', { title: 'History', Page: History }],
  ['files', { title: 'Files', Page: Files }],
  ['aliases', { title: 'Aliases', Page: Aliases }],
  ['traps', { title: 'Traps', Page: Traps }],
]);

const isApiDocs = location.pathname.replace(/\/$/, '') === `${ROOT}/api`;
const POLL_MS = 3000;
const NOTICE_MS = 6000;

export function App({ session }: { session: Session }): VNode {
  const address = useAddress();
  const { page, item } = address;
  const collection = isApiDocs ? '' : address.collection;
  const status = useResource('getStatus', {});
  const [notice, setNotice] = useState<{ message: string; isError?: boolean }>();
  const main = useRef<HTMLElement>(null);
  const latest = useRef(status);
  latest.current = status;
  const place = `${collection}/${page}/${item}`;

  useEffect(() => {
    const timer = setInterval(() => document.hidden || latest.current.isLoading || latest.current.reload(), POLL_MS);
    return () => clearInterval(timer);
  }, []);
  useEffect(() => {
    const timer = setTimeout(() => notice?.isError || setNotice(undefined), NOTICE_MS);
    return () => clearTimeout(timer);
  }, [notice]);
  useEffect(() => {
    document.title = [isApiDocs ? 'API' : collection && PAGES.get(page)?.title, collection, 'Spinifex']
      .filter(Boolean)
      .join(' · ');
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [place]);

  // A poll that fails must not take away a form that is being filled in.
  const known = useRef(status.data);
  known.current = status.data ?? known.current;
  const announce = (message: string, isError?: boolean): void => setNotice({ message, isError });
  const problem = session.problem ?? (known.current && status.error);
  return (
    <Around.Provider value={{ session, status: known.current, collection, refresh: status.reload, announce }}>
      <Masthead page={page} />
      <main ref={main} tabIndex={-1}>
        {problem && <Problem>{problem}</Problem>}
        <Await of={{ ...status, data: known.current, isLoading: !known.current && status.isLoading }}>
          {() => <Content key={place} {...address} />}
        </Await>
      </main>
      <div role="status" class="notices">
        {notice && (
          <div class={notice.isError ? 'problem' : 'done'}>
            <span>{notice.message}</span>
            <button type="button" onClick={() => setNotice(undefined)}>
              Dismiss
            </button>
          </div>
        )}
      </div>
    </Around.Provider>
  );
}

function Content(address: Address): VNode {
  const { collection, status } = useAround();
  if (isApiDocs) return <ApiDocs />;
  if (!collection) return <Collections />;
  const Page = PAGES.get(address.page)?.Page;
  const exists = [...(status?.collections ?? []), ...(status?.replication ?? [])].some(
    ({ name }) => name === collection,
  );
  if (Page && exists) return <Page {...address} />;
  return (
    <>
      <h1>Not found</h1>
      <Empty>
        There is no such {exists ? 'page' : 'collection'}. <a href={linkTo('')}>See the collections</a>.
      </Empty>
    </>
  );
}

function Masthead({ page }: { page: string }): VNode {
  const { collection, session, announce } = useAround();
  const { isSignedIn, user, signIn, signOut } = session;
  const toggle = (): unknown =>
    (isSignedIn ? signOut : signIn)?.().catch((error) =>
      announce(`Cannot reach the sign-in provider: ${error.message}`, true),
    );
  return (
    <header class="masthead">
      <div class="toolbar">
        <nav aria-label="Server" class="trail">
          <a href={`${ROOT}/#/`} class="brand">
            <img src={`${ROOT}/favicon.svg`} alt="" width="24" height="24" /> Spinifex
          </a>
          {collection && <a href={linkTo(collection)}>{collection}</a>}
        </nav>
        <div class="buttons">
          <a href={`${ROOT}/api`}>API</a>
          {isSignedIn && <span>{user.name}</span>}
          {signIn && (
            <button type="button" onClick={toggle}>
              {isSignedIn ? 'Sign out' : 'Sign in'}
            </button>
          )}
        </div>
      </div>
      {collection && (
        <nav aria-label="Collection" class="tabs">
          {[...PAGES].map(([name, { title }]) => (
            <a key={name} href={linkTo(`${collection}/${name}`)} aria-current={name === page ? 'page' : undefined}>
              {title}
            </a>
          ))}
        </nav>
      )}
    </header>
  );
}
