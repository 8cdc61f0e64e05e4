// A timestamp is the number YYYYMMDDhhmmss, in UTC. Real indexes hold impossible ones, such as a day 00.

export const LAST_TIMESTAMP = 99_999_999_999_999;
const DIGITS = 14;
const START_OF_YEAR = '00000101000000';

/** Captures the year, month, day, hour, minute and second, and then the sign, hours and minutes of a time zone. */
const ISO_8601 =
  /^(\d{4})-(\d\d)(?:-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?(?:Z|([+-])(\d\d):?(\d\d)?)?)?)?$/i;

/** The leading digits of a timestamp that is written as digits or in ISO 8601, without fractions of a second. */
function digitsOf(text: string): string | undefined {
  if (/^\d+$/.test(text)) return text.slice(0, DIGITS);
  const iso = ISO_8601.exec(text);
  if (!iso) return undefined;
  const digits = iso.slice(1, 7).join('');
  const [sign, hours, minutes = '0'] = iso.slice(7);
  if (!sign) return digits;
  const zoneSeconds = (Number(hours) * 60 + Number(minutes)) * 60;
  const localSeconds = secondsOf(Number(digits.padEnd(DIGITS, '0')));
  const utcSeconds = sign === '+' ? localSeconds - zoneSeconds : localSeconds + zoneSeconds;
  return formatTimestamp(timestampAt(utcSeconds)).slice(0, digits.length);
}

/** Reads a capture's timestamp. A short one means the start of its period, and must be a possible date. */
export function parseCaptureTimestamp(text: string): number | undefined {
  const digits = digitsOf(text);
  if (digits === undefined || digits.length < 'YYYY'.length) return undefined;
  const timestamp = Number(digits + START_OF_YEAR.slice(digits.length));
  return digits.length === DIGITS || timestampAt(secondsOf(timestamp)) === timestamp ? timestamp : undefined;
}

/** Reads a timestamp of any precision as the start or the end of the period that it names. */
export function parseBound(text: string, edge: 'start' | 'end'): number | undefined {
  const digits = digitsOf(text);
  return digits === undefined ? undefined : Number(digits.padEnd(DIGITS, edge === 'start' ? '0' : '9'));
}

export function formatTimestamp(timestamp: number): string {
  return String(timestamp).padStart(DIGITS, '0');
}

const DAY = 86_400;
const DAYS_BEFORE_MONTH = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
const DAYS_BEFORE_1970 = 719_528;

/** Days from the start of the year 0 to the start of a month, counted from 1. Month 13 starts the next year. */
function daysBefore(year: number, month: number): number {
  // The year's own leap day counts once February is over. Every fourth year has one, except three in 400.
  const years = month > 2 ? year + 1 : year;
  const leapDays = ((years + 3) >> 2) - (((years + 99) / 100) | 0) + (((years + 399) / 400) | 0);
  return year * 365 + leapDays + DAYS_BEFORE_MONTH[month - 1];
}

/**
 * Seconds since 1970. An impossible date counts as the last possible second that sorts before it,
 * so that order by time and order by timestamp never disagree.
 */
export function secondsOf(timestamp: number): number {
  const date = (timestamp / 1e6) | 0;
  const time = (timestamp - date * 1e6) | 0;
  const year = (date / 10_000) | 0;
  const month = ((date / 100) | 0) % 100;
  const day = date % 100;
  if (month < 1 || month > 12) return (daysBefore(year, month < 1 ? 1 : 13) - DAYS_BEFORE_1970) * DAY - 1;
  const monthStart = daysBefore(year, month) - DAYS_BEFORE_1970;
  if (day < 1) return monthStart * DAY - 1;
  const monthEnd = daysBefore(year, month + 1) - DAYS_BEFORE_1970;
  if (monthStart + day > monthEnd) return monthEnd * DAY - 1;
  return (monthStart + day - 1) * DAY + secondOfDay(time);
}

function secondOfDay(time: number): number {
  const hour = (time / 10_000) | 0;
  const minute = ((time / 100) | 0) % 100;
  if (hour > 23) return DAY - 1;
  return hour * 3600 + (minute > 59 ? 3599 : minute * 60 + Math.min(time % 100, 59));
}

/** The timestamp of a second since 1970. Before the year 0 it is zero, and after 9999 it is past the last one. */
export function timestampAt(seconds: number): number {
  const moment = new Date(seconds * 1000);
  const year = moment.getUTCFullYear();
  if (year < 0) return 0;
  if (year > 9999) return LAST_TIMESTAMP + 1;
  const date = year * 10_000 + (moment.getUTCMonth() + 1) * 100 + moment.getUTCDate();
  return date * 1e6 + moment.getUTCHours() * 10_000 + moment.getUTCMinutes() * 100 + moment.getUTCSeconds();
}
