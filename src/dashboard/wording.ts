export const number = (value: number): string => Math.round(value).toLocaleString('en');

export function plural(value: number, noun: string): string {
  return `${number(value)} ${noun}${value === 1 ? '' : 's'}`;
}

export function size(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 5);
  return `${power ? (bytes / 1000 ** power).toFixed(1) : bytes} ${['B', 'kB', 'MB', 'GB', 'TB', 'PB'][power]}`;
}

/** From a timestamp, or from a time in a rule. */
export function moment(time: string | number): string {
  return String(time)
    .replace(/\D/g, '')
    .padStart(14, '0')
    .replace(/^(\d{4})(..)(..)(..)(..)(..).*/, '$1-$2-$3 $4:$5:$6');
}

export const shellWord = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
