import { ROLES } from '../http/auth/roles.ts';
import type { Sections } from '../http/openapi/document.ts';
import type { Route } from '../http/route.ts';
import { CHECK_ROUTES } from './access-checks.ts';
import { ACCESS_ROUTES } from './access-rules.ts';
import { BACKUP_ROUTES } from './backups.ts';
import { dashboardRoutes } from './dashboard.ts';
import { LOADING_ROUTES } from './loading.ts';
import { QUERY_ROUTES } from './queries.ts';
import { REPLAY_ROUTES } from './replay.ts';
import { REPLICATION_ROUTES } from './replication.ts';
import { REPORT_ROUTES } from './reports.ts';
import { SERVICE_ROUTES } from './service.ts';
import { UPKEEP_ROUTES } from './upkeep.ts';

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

const SECTIONS: Sections = {
  Queries: routeTable(QUERY_ROUTES),
  Loading: routeTable(LOADING_ROUTES),
  'Crawls and files': routeTable(REPORT_ROUTES),
  'Memento and replay': routeTable(REPLAY_ROUTES),
  'Access control': routeTable([...ACCESS_ROUTES, ...CHECK_ROUTES]),
  Upkeep: routeTable(UPKEEP_ROUTES),
  Backups: routeTable(BACKUP_ROUTES),
  Replication: routeTable(REPLICATION_ROUTES),
  Service: routeTable([...SERVICE_ROUTES, ...dashboardRoutes(() => SECTIONS)]),
};

export const ROUTES: readonly Route[] = Object.values(SECTIONS).flat();
