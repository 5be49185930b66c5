const UNIT_MS: Readonly<Record<string, number>> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
};

/** Reads Go's duration syntax (`1h30m`, `-1.5s`) as milliseconds. Undefined when the text is not a duration. */
export function parseDuration(text: string): number | undefined {
  const unsigned = text.replace(/^[+-]/, '');
  if (unsigned === '0') return 0;
  let total = 0;
  let consumed = 0;
  for (const [whole, amount, unit = ''] of unsigned.matchAll(/(\d+(?:\.\d*)?|\.\d+)(ns|[u\u00b5\u03bcm]?s|m|h)/gy)) {
    total += Number(amount) * (UNIT_MS[unit] ?? 0);
    consumed += whole.length;
  }
  if (consumed === 0 || consumed < unsigned.length) return undefined;
  return text.startsWith('-') ? -total : total;
}

/** Writes milliseconds as Go does: `1h0m0s`, `1.5s`, `250ms`. */
export function formatDuration(ms: number): string {
  const round = (value: number): number => Number(value.toFixed(6));
  if (ms === 0) return '0s';
  if (ms < 1) return `${round(ms * 1000)}µs`;
  if (ms < 1000) return `${round(ms)}ms`;
  const hours = Math.floor(ms / 3_600_000);
  const minutes = Math.floor(ms / 60_000) % 60;
  return `${hours ? `${hours}h` : ''}${hours || minutes ? `${minutes}m` : ''}${round((ms % 60_000) / 1000)}s`;
}
