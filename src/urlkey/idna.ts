import tr46 from 'tr46';

/** The ASCII form of an international host name, or the host as it is if IDNA 2003 refuses it. */
export function asciiHost(host: string): string {
  if (!/[^\0-\x7f]/.test(host) || host.length > 1000) return host;
  return tr46.toASCII(host, { transitionalProcessing: true }) ?? host;
}
