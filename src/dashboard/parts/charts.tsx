import type { VNode } from 'preact';
import type { Json } from '../../client/contract/index.ts';
import { number, plural, size } from '../wording.ts';
import { Card } from './states.tsx';

const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');
const WIDEST_SPAN = 60;
const BARS = 4;

function periodsOf({ year, month }: Json<'Summary'>): { date: string; label: string; captures: number }[] {
  const capturesIn = (shares: readonly Json<'Share'>[], value: number): number =>
    shares.find((share) => Number(share.value) === value)?.captures ?? 0;
  const years = year.map(({ value }) => Number(value)).filter(Number.isInteger);
  if (years.length === 1) {
    return MONTHS.map((label, at) => ({
      date: `${years[0]}-${String(at + 1).padStart(2, '0')}`,
      label,
      captures: capturesIn(month, years[0] * 100 + at + 1),
    }));
  }
  // One capture with a wild date must not stretch the axis over centuries.
  const span = years[years.length - 1] - years[0] + 1;
  const shown = span > WIDEST_SPAN ? years : Array.from({ length: span }, (_, at) => years[0] + at);
  return shown.map((one) => ({
    date: String(one).padStart(4, '0'),
    label: String(one),
    captures: capturesIn(year, one),
  }));
}

/** Years, or within one year its months. */
export function Timeline({ summary, narrowTo }: { summary: Json<'Summary'>; narrowTo(date: string): void }): VNode {
  const periods = periodsOf(summary);
  const most = Math.max(...periods.map(({ captures }) => captures), 1);
  const labelEvery = Math.ceil(periods.length / (innerWidth < 700 ? 6 : 16));
  return (
    <div class="timeline">
      {periods.map(({ date, label, captures }, at) => {
        const description = `${date.length > 4 ? `${label} ${date.slice(0, 4)}` : label}: ${plural(captures, 'capture')}`;
        return (
          <button
            key={date}
            type="button"
            disabled={captures === 0}
            aria-label={description}
            title={description}
            onClick={() => narrowTo(date)}
          >
            <span class="column">{captures > 0 && <span style={{ height: `${(100 * captures) / most}%` }} />}</span>
            <span class="label">{at % labelEvery === 0 ? label : ''}</span>
          </button>
        );
      })}
    </div>
  );
}

export function Bars({
  title,
  shares,
  pick,
}: {
  title: string;
  shares: readonly Json<'Share'>[];
  pick(value: string): void;
}): VNode {
  const rest = shares.slice(BARS).reduce((total, { captures }) => total + captures, 0);
  return (
    <Card title={title}>
      <ul class="bars">
        {shares.slice(0, BARS).map(({ value, captures, bytes }) => (
          <li key={value}>
            <button type="button" title={`${value}: ${size(bytes)}`} onClick={() => pick(value)}>
              <span class="bar" style={{ width: `${(100 * captures) / shares[0].captures}%` }} />
              <span class="name">{value === '0' || value === '-' ? 'none' : value}</span>
              <span>{number(captures)}</span>
            </button>
          </li>
        ))}
        {rest > 0 && (
          <li class="rest">
            <span>others</span>
            <span>{number(rest)}</span>
          </li>
        )}
      </ul>
    </Card>
  );
}
