// Holds the output of a parity run against the list of known differences.

/** By the end of a scenario file's path. Without `cases`, Pinnace cannot start with the file's flags, and all of it differs. */
export type KnownDifferences = Readonly<Record<string, { readonly why: string; readonly cases?: readonly string[] }>>;

interface FileResult {
  readonly path: string;
  readonly differing: number;
  /** Why the file did not run, if it did not. */
  readonly failure: string | undefined;
  /** The lines that explain each differing case, by its name. */
  readonly cases: Map<string, string[]>;
}

function parse(lines: readonly string[]): FileResult[] {
  const files: FileResult[] = [];
  let explanation: string[] = [];
  for (const line of lines) {
    const [, matched, total, path, failure] = /^(\d+)\/(\d+) (.+?\.mjs)(?:: (.*))?$/.exec(line) ?? [];
    if (path) files.push({ path, differing: Number(total) - Number(matched), failure, cases: new Map() });
    else if (line.startsWith('  x ')) {
      explanation = [];
      files.at(-1)?.cases.set(line.slice('  x '.length), explanation);
    } else if (line.startsWith(' ')) explanation.push(line);
  }
  return files;
}

function judgeFile({ path, differing, failure, cases }: FileResult, known: KnownDifferences): string[] {
  const entry = Object.entries(known).find(([end]) => `/${path}`.endsWith(`/${end}`))?.[1];
  if (failure !== undefined) return entry && !entry.cases ? [] : [`${path} did not run: ${failure}`];
  if (entry && !entry.cases) return [`${path} runs now: take it off the list of known differences`];
  const names = new Set(entry?.cases);
  return [
    ...(cases.size === differing ? [] : [`${path}: ${differing} cases differ, but ${cases.size} were named`]),
    ...[...cases].flatMap(([name, explanation]) =>
      names.has(name) ? [] : [`new difference in ${path}: ${name}`, ...explanation],
    ),
    ...[...names].flatMap((name) => (cases.has(name) ? [] : `${path}: "${name}" no longer differs: take it off the list`)),
  ];
}

/** What is wrong with a run, line by line. Empty when it differs exactly where the list says. */
export function judge(lines: readonly string[], known: KnownDifferences): string[] {
  const files = parse(lines);
  const isWhole = files.length > 0 && lines.some((line) => line.startsWith('parity: '));
  return [...files.flatMap((file) => judgeFile(file, known)), ...(isWhole ? [] : ['the comparison did not finish'])];
}
