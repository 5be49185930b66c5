// Turns the figures of both servers into ratios, tables and a verdict.

const geometricMean = (values) =>
  values.length > 0 ? Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length) : undefined;
const ratiosOf = (rows) => rows.filter(({ ratio, isPart }) => ratio !== undefined && !isPart).map(({ ratio }) => ratio);

/** One row for each metric. A ratio above 1 means that the product is better. */
export function compare(workload, { reference = {}, product = {} }) {
  return Object.entries({ ...reference, ...product }).map(([metric, { unit, isPart }]) => {
    const [theirs, ours] = [reference[metric]?.value, product[metric]?.value];
    const ratio = unit === '/s' ? ours / theirs : theirs / ours;
    return {
      workload,
      name: `${workload}.${metric}`,
      unit,
      isPart,
      reference: theirs,
      product: ours,
      ratio: Number.isFinite(ratio) ? ratio : undefined,
    };
  });
}

/** Each workload weighs the same, however many metrics it has. */
export function overallMean(rows) {
  const workloads = [...new Set(rows.map(({ workload }) => workload))];
  const means = workloads.map((name) => geometricMean(ratiosOf(rows.filter(({ workload }) => workload === name))));
  return geometricMean(means.filter((mean) => mean !== undefined));
}

/** Parses "NAME=RATIO", where `*` in NAME stands for anything. */
export function parseMinimum(text) {
  const [, name, ratio] = /^([\w.*-]+)=(\d+(?:\.\d+)?)$/.exec(text) ?? [];
  if (!name) throw new Error(`--min ${text}: expected WORKLOAD.METRIC=RATIO`);
  return { name, ratio: Number(ratio), pattern: new RegExp(`^${name.replaceAll('.', '\\.').replaceAll('*', '.*')}$`) };
}

/** A line for each missed minimum. One that names nothing measured is missed too. */
export function misses(minimums, rows) {
  const scored = [...rows, { name: 'mean', ratio: overallMean(rows) }];
  return minimums.flatMap((minimum) => {
    const matched = scored.filter(({ name }) => minimum.pattern.test(name));
    if (matched.length === 0) return `${minimum.name} was not measured`;
    return matched
      .filter(({ ratio }) => !(ratio >= minimum.ratio))
      .map(({ name, ratio }) => `${name} is ${figure(ratio)}, and must reach ${minimum.ratio}`);
  });
}

export function figure(value) {
  if (value === undefined) return '-';
  return value >= 100 ? Math.round(value).toLocaleString('en-US') : value.toPrecision(3);
}

const line = (name, unit, ...cells) => name.padEnd(40) + unit.padEnd(6) + cells.map((cell) => cell.padStart(12)).join('');
export const HEADING = line('metric', 'unit', 'reference', 'product', 'ratio');
export const formatRow = ({ name, unit, reference, product, ratio }) =>
  line(name, unit, ...[reference, product, ratio].map(figure));
