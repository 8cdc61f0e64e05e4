import { UserManager } from 'oidc-client-ts';
import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Json } from '../client/contract/index.ts';
import type { Role } from '../client/contract/operation.ts';
import { call, ROOT, setToken } from './api.ts';

export interface Session extends Json<'Config'> {
  readonly isSignedIn: boolean;
  readonly problem?: string;
  signIn?(): Promise<void>;
  signOut?(): Promise<void>;
}

/** Signs in with PKCE. It is the server that says which roles a token gives. */
export async function startSession(onChange: (session: Session) => void): Promise<void> {
  const config = await call('getConfig');
  if (!config.openId) return onChange({ ...config, isSignedIn: false });
  const home = `${location.origin}${ROOT}/`;
  const { authority, clientId } = config.openId;
  const provider = new UserManager({
    authority,
    client_id: clientId,
    redirect_uri: home,
    scope: 'openid profile',
    automaticSilentRenew: false,
  });
  const actions = {
    signIn: () => provider.signinRedirect({ state: location.hash }),
    signOut: () =>
      provider
        .signoutRedirect({ post_logout_redirect_uri: home })
        .catch(() => provider.removeUser().then(() => refresh())),
  };

  async function refresh(problem?: string): Promise<void> {
    const account = problem ? null : await provider.getUser();
    const token = account && !account.expired ? account.access_token : undefined;
    setToken(token);
    try {
      onChange({ ...(token ? await call('getConfig') : config), ...actions, isSignedIn: token !== undefined, problem });
    } catch (error) {
      await refresh(`The server did not accept your sign-in. ${(error as Error).message}`);
    }
  }

  provider.events.addAccessTokenExpired(() => refresh('Your sign-in has expired.'));
  provider.events.addAccessTokenExpiring(async () => {
    if ((await provider.getUser())?.refresh_token)
      await provider.signinSilent().then(
        () => refresh(),
        () => {},
      );
  });
  if (!new URLSearchParams(location.search).has('state')) return refresh();
  const outcome = await provider.signinRedirectCallback().catch((error: Error) => error);
  history.replaceState(null, '', home + (outcome instanceof Error ? '' : String(outcome.state)));
  return refresh(outcome instanceof Error ? `Signing in failed: ${outcome.message}` : undefined);
}

export interface Surroundings {
  readonly session: Session;
  readonly status: Json<'ServerStatus'> | undefined;
  /** The collection that the page is about, if any. */
  readonly collection: string;
  refresh(): void;
  announce(message: string, isError?: boolean): void;
}

export const Around = createContext(undefined as unknown as Surroundings);
export const useAround = (): Surroundings => useContext(Around);

/** Why the user cannot do something, if they cannot. Upkeep and reading work on a secondary too. */
export function useObstacle(role: Role, kind: 'write' | 'upkeep' | 'read' = 'write'): string | undefined {
  const { session, status, collection } = useAround();
  const concerned = status?.collections.filter(({ name }) => !collection || name === collection) ?? [];
  if (kind !== 'read' && concerned.length > 0 && concerned.every(({ isInPlace }) => isInPlace))
    return "OutbackCDX's data is read-only until it is migrated.";
  if (kind === 'write' && session.featureFlags.secondaryMode && !session.featureFlags.acceptsWrites)
    return 'This is a secondary. Make changes on its primary.';
  if (session.user.roles.includes(role)) return undefined;
  return session.isSignedIn
    ? `You lack the role ${role}.`
    : `${session.signIn ? 'Sign in with' : 'This needs a token with'} the role ${role}.`;
}
