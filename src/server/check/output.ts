// Prints a report for people, for programs, or for GitHub's annotations.
import { counted, type ObjectName, type Report, type Severity } from './finding.ts';
import { STANDARD_INPUT } from './input/files.ts';

type Entry = Report['findings'][number];

/** Files hold whatever anyone wrote. None of it may move a terminal's cursor, reorder its text, or start a line of its own. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/gu;
const spelled = (character: string): string =>
  character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** A GitHub runner also obeys `::` at the start of any line, and `##[` anywhere in it. */
export const printable = (text: string): string =>
  text
    .replace(UNPRINTABLE, spelled)
    .replace(/^(\s*):(?=:)/, '$1\\u003a')
    .replaceAll('##[', '##\\u005b');

const nameOf = ({ kind, namespace, name }: ObjectName): string =>
  name === undefined ? kind : `${kind} ${namespace ? `${namespace}/` : ''}${name}`;

function sentenceOf({ object, field, message, source, releases }: Entry, report: Report): string {
  const said = [object && nameOf(object), field, message].filter(Boolean).join(': ');
  const when = releases.length < report.releases.length && `[${releases.join(', ')}]`;
  return [said, source && `(from ${source})`, when].filter(Boolean).join(' ');
}

function countOf({ findings }: Report, severity: Severity, release?: string): number {
  return findings.filter((each) => each.severity === severity && (!release || each.releases.includes(release))).length;
}

function summaryOf(report: Report): string[] {
  return report.releases.map((release) => {
    const [errors, warnings, skipped] = (['error', 'warning', 'skipped'] as const).map((each) => countOf(report, each, release));
    const outcome = [counted(errors ?? 0, 'error'), counted(warnings ?? 0, 'warning'), skipped ? `${skipped} skipped` : []];
    return `Kubernetes ${release}: ${outcome.flat().join(', ')} in ${counted(report.objects, 'object')}`;
  });
}

const placeOf = ({ file, line, column }: Entry): string => `${file}:${line}:${column}`;

function asText(report: Report): string[] {
  const lines = report.findings.map((entry) => printable(`${placeOf(entry)}: ${entry.severity}: ${sentenceOf(entry, report)}`));
  return [...lines, ...summaryOf(report)];
}

function asJson(report: Report): string[] {
  const { releases, files, objects, findings } = report;
  const counts = { errors: countOf(report, 'error'), warnings: countOf(report, 'warning'), skipped: countOf(report, 'skipped') };
  const text = JSON.stringify({ releases, files, objects, ...counts, findings }, null, 2);
  return text.split('\n').map(printable);
}

const LEVELS: Readonly<Record<Severity, string>> = { error: 'error', warning: 'warning', skipped: 'notice' };

function asAnnotations(report: Report): string[] {
  const data = (text: string): string => printable(text.replace(/[%\r\n]/g, encodeURIComponent));
  const property = (text: string): string => printable(text.replace(/[%\r\n:,]/g, encodeURIComponent));
  const lines = report.findings.map((entry) => {
    const { file, line, column, severity } = entry;
    // An annotation can only be put on a file of the repository.
    const isPiped = file === STANDARD_INPUT;
    const where = isPiped ? '' : `file=${property(file.replace(/^\.\//, ''))},line=${line},col=${column},`;
    const sentence = `${isPiped ? `${placeOf(entry)}: ` : ''}${sentenceOf(entry, report)}`;
    return `::${LEVELS[severity]} ${where}title=pinnace check::${data(sentence)}`;
  });
  return [...lines, ...summaryOf(report)];
}

export const FORMATS = { text: asText, json: asJson, github: asAnnotations } satisfies Record<
  string,
  (report: Report) => string[]
>;
