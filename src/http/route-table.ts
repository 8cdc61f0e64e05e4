import { ROLES } from './auth/roles.ts';
import type { Route } from './route.ts';
import { CHECK_ROUTES } from './routes/access-checks.ts';
import { ACCESS_ROUTES } from './routes/access-rules.ts';
import { LOADING_ROUTES } from './routes/loading.ts';
import { QUERY_ROUTES } from './routes/queries.ts';
import { REPLAY_ROUTES } from './routes/replay.ts';
import { REPLICATION_ROUTES } from './routes/replication.ts';
import { REPORT_ROUTES } from './routes/reports.ts';
import { SERVICE_ROUTES } from './routes/service.ts';
import { UPKEEP_ROUTES } from './routes/upkeep.ts';

const AT_POINT = '/:collection/ap/:point';

/** Checks that each route says who may use it, and repeats the filtered ones under an access point. */
export function routeTable(declared: readonly Route[]): Route[] {
  return declared.flatMap((route) => {
    const { method, url, role, exposure } = route;
    const isOpen = role === 'anyone' && (method === 'GET' || route.onlyReads);
    if (!isOpen && (exposure || !ROLES.some((known) => known === role))) {
      throw new Error(`${method} ${url} must be a read that is open to anyone, or else name a role and stay private`);
    }
    if (exposure !== 'filtered' || url.startsWith(AT_POINT)) return [route];
    return [
      route,
      { ...route, url: url.replace('/:collection', AT_POINT), summary: `${route.summary}, at an access point` },
    ];
  });
}

export const ROUTES: readonly Route[] = routeTable([
  ...QUERY_ROUTES,
  ...LOADING_ROUTES,
  ...REPORT_ROUTES,
  ...REPLAY_ROUTES,
  ...CHECK_ROUTES,
  ...ACCESS_ROUTES,
  ...UPKEEP_ROUTES,
  ...REPLICATION_ROUTES,
  ...SERVICE_ROUTES,
]);
