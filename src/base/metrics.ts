// One server's metrics, and Prometheus' text format. Recording is arithmetic on a series that the caller may keep.
//
//   const calls = core.use(metrics).counter('thing_calls_total', 'Calls of the thing.', ['result']);
//   calls.with('success').add();

/** Some label values come from users. Past this many series of one metric, new ones are counted together. */
const MAX_SERIES = 10_000;
const OVERFLOW_LABEL = 'other';

interface Series {
  /** `labels` is the text between the braces. */
  render(name: string, labels: string): string;
}

const sample = (name: string, labels: string, value: number): string => `${name}${labels && `{${labels}}`} ${value}\n`;

/** The series of a counter or a gauge. */
export class Value implements Series {
  value = 0;

  add(amount = 1): void {
    this.value += amount;
  }

  set(value: number): void {
    this.value = value;
  }

  render(name: string, labels: string): string {
    return sample(name, labels, this.value);
  }
}

export class Histogram implements Series {
  readonly #bounds: readonly number[];
  readonly #counts: number[];
  #sum = 0;

  constructor(bounds: readonly number[]) {
    this.#bounds = bounds;
    this.#counts = new Array(bounds.length + 1).fill(0);
  }

  observe(value: number): void {
    let bucket = 0;
    while (bucket < this.#bounds.length && value > (this.#bounds[bucket] as number)) bucket++;
    (this.#counts[bucket] as number)++;
    this.#sum += value;
  }

  render(name: string, labels: string): string {
    let total = 0;
    const buckets = this.#counts.map((count, bucket) => {
      total += count;
      return sample(`${name}_bucket`, `${labels && `${labels},`}le="${boundText(this.#bounds[bucket])}"`, total);
    });
    return buckets.join('') + sample(`${name}_sum`, labels, this.#sum) + sample(`${name}_count`, labels, total);
  }
}

/** Rules match `le` as text, so large bounds are written as Go writes them: `1e+06`. */
function boundText(bound: number | undefined): string {
  if (bound === undefined) return '+Inf';
  return bound < 1e6 ? String(bound) : bound.toExponential().replace(/\+(\d)$/, '+0$1');
}

const escapeLabel = (value: string): string => value.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n');

/** A metric: one series for each combination of label values. */
export class Family<S extends Series> {
  readonly #series = new Map<string, { readonly labels: string; readonly series: S }>();

  constructor(
    readonly name: string,
    private readonly header: string,
    private readonly labelNames: readonly string[],
    private readonly create: () => S,
  ) {}

  /** The series with these label values, in the order of the label names. */
  with(...values: string[]): S {
    const known = this.#series.get(values.join('\0'));
    if (known) return known.series;
    if (this.#series.size >= MAX_SERIES && values.some((value) => value !== OVERFLOW_LABEL))
      return this.with(...values.fill(OVERFLOW_LABEL));
    const pairs = this.labelNames.map((label, position) => `${label}="${escapeLabel(values[position] ?? '')}"`);
    const labels = pairs.sort().join(',');
    const series = this.create();
    this.#series.set(values.join('\0'), { labels, series });
    return series;
  }

  clear(): void {
    this.#series.clear();
  }

  /** Its text in pieces, so that a long scrape can yield between them. */
  *render(): Generator<string> {
    if (this.#series.size > 0) yield this.header;
    for (const { labels, series } of this.#series.values()) yield series.render(this.name, labels);
  }
}

/** Declaring a name again gives the same metric. */
export class Registry {
  readonly #families = new Map<string, Family<Series>>();
  readonly #collectors: (() => void)[] = [];

  counter(name: string, help: string, labels: readonly string[] = []): Family<Value> {
    return this.#declare('counter', name, help, labels, () => new Value());
  }

  gauge(name: string, help: string, labels: readonly string[] = []): Family<Value> {
    return this.#declare('gauge', name, help, labels, () => new Value());
  }

  histogram(name: string, help: string, labels: readonly string[], bounds: readonly number[]): Family<Histogram> {
    return this.#declare('histogram', name, help, labels, () => new Histogram(bounds));
  }

  /** Runs before each scrape, to set the gauges that cost nothing until they are asked for. */
  onScrape(collect: () => void): void {
    this.#collectors.push(collect);
  }

  scrape(): Family<Series>[] {
    for (const collect of this.#collectors) collect();
    return [...this.#families.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  #declare<S extends Series>(type: string, name: string, help: string, labels: readonly string[], create: () => S): Family<S> {
    const family =
      this.#families.get(name) ?? new Family(name, `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n`, labels, create);
    this.#families.set(name, family);
    return family as Family<S>;
  }
}

/** For `core.use`. */
export const metrics = (): Registry => new Registry();
