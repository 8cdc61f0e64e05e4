const SESSION_PARAMETER =
  /^(?:jsessionid=[0-9a-z]{10}|(?:sessionid|phpsessid|sid|aspsessionid[a-z]{8})=[0-9a-z]{16})[0-9a-z]*$/;
const COLD_FUSION_SESSION = /(?:^|&)cfid=[0-9a-z]+&cftoken=[0-9a-z-]+/;
const ASP_SESSION_SEGMENT = /\/\([0-9a-z]{24}\)(?=\/)/;
const JAVA_SESSION_SUFFIX = /;jsessionid=[0-9a-z]{32}$/;

/** Whether a lower-case `name=value` is a session id. */
export function isSessionParameter(parameter: string): boolean {
  return SESSION_PARAMETER.test(parameter);
}

/** Quirk, ColdFusion's ampersand: the one after the pair stays, even at the start of the query. */
export function withoutColdFusionSession(query: string): string {
  return query.replace(COLD_FUSION_SESSION, '');
}

/** Drops ASP.NET's cookieless session segment and a final `;jsessionid=` from a lower-case path. */
export function withoutPathSessions(path: string): string {
  return withoutAspSegment(path).replace(JAVA_SESSION_SUFFIX, '');
}

/** Drops the first such segment that has an `.aspx` page after it, with no `?` in between. */
function withoutAspSegment(path: string): string {
  if (!path.includes('.aspx')) return path;
  const stretches = path.split('?');
  for (const [index, stretch] of stretches.entries()) {
    const found = ASP_SESSION_SEGMENT.exec(stretch);
    if (found === null) continue;
    const segmentEnd = found.index + found[0].length;
    // The page's name has a slash and at least one character before its extension.
    if (!stretch.includes('.aspx', segmentEnd + 2)) continue;
    stretches[index] = stretch.slice(0, found.index) + stretch.slice(segmentEnd);
    break;
  }
  return stretches.join('?');
}
