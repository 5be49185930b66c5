// Reports as a person reads them in a terminal.
import { qualifiedName } from '../../base/errors.ts';
import type { Json } from '../../base/json.ts';
import type { Flow } from '../../base/trail.ts';
import { stringifyJson } from '../../model/codec/json.ts';
import { stringifyYaml } from '../../model/codec/yaml.ts';
import type { Change } from '../../model/patch/diff.ts';
import type {
  AccessReport,
  Identity,
  Link,
  Mismatch,
  NearMiss,
  Reference,
  RequestReport,
  StepReport,
  Target,
} from './protocol.ts';

const LABEL_WIDTH = 15;

/** Names and messages come from other users, and must not be able to steer the terminal or forge a line. */
export const printable = (text: string): string =>
  text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

const joined = (lines: readonly string[]): string => lines.map(printable).join('\n');
const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);
const section = (title: string, lines: readonly string[]): string[] => (lines.length > 0 ? ['', title, ...indented(lines)] : []);
const labelled = (label: string, text: string | undefined): string[] => (text ? [`${label}:`.padEnd(LABEL_WIDTH) + text] : []);
const suffix = (separator: string, text: string | undefined): string => (text ? separator + text : '');

const who = ({ name, groups }: Identity): string => (groups.length > 0 ? `${name} (${groups.join(', ')})` : name);
const reference = ({ kind, namespace, name }: Reference): string => `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
const resourceOf = ({ resource = '', subresource }: Target): string => resource + suffix('/', subresource);

function what(target: Target): string {
  const { verb, path, apiGroup = '', resource = '', subresource, name, namespace } = target;
  if (path !== undefined) return `${verb} ${path}`;
  const type = qualifiedName({ group: apiGroup, resource }) + suffix('/', subresource);
  return `${verb} ${type}${suffix(' ', name)}${resource === 'namespaces' ? '' : suffix(' in the namespace ', namespace)}`;
}

function linkLines({ binding, role, subject, rule }: Link): string[] {
  const members = Object.entries(rule ?? {}).map(([key, words]) => `${key}: ${stringifyJson(words)}`);
  return [
    `${reference(binding)} gives ${reference(role)} to ${reference(subject)}`,
    ...(rule ? [`  ${members.join(', ')}`] : []),
  ];
}

function mismatchText(mismatch: Mismatch, { binding, subject }: NearMiss, target: Target): string {
  const lacks = (word = ''): string => `${mismatch} lacks ${stringifyJson(word)}`;
  const texts: Record<Mismatch, string> = {
    role: 'that role does not exist',
    subject: `${reference(subject)} is not this user, nor one of its groups`,
    namespace: `it applies only in the namespace ${binding.namespace}`,
    resourceNames: target.name ? lacks(target.name) : 'it is only for requests that name one of resourceNames',
    verbs: lacks(target.verb),
    apiGroups: lacks(target.apiGroup),
    resources: lacks(resourceOf(target)),
    nonResourceURLs: lacks(target.path),
  };
  return texts[mismatch];
}

function accessLines({ user, target, allowed, reason, notes, grants, nearMisses, remedy }: AccessReport): string[] {
  const missLines = (miss: NearMiss): string[] => [
    ...linkLines(miss),
    `  but ${miss.mismatches.map((mismatch) => mismatchText(mismatch, miss, target)).join(', and ')}`,
  ];
  const manifest = remedy?.map((object) => stringifyYaml(object as unknown as Json)).join('---\n');
  return [
    `${allowed ? 'Yes' : 'No'}: ${who(user)} ${allowed ? 'may' : 'may not'} ${what(target)}.`,
    ...(reason && (grants.length === 0 || !allowed) ? [reason] : []),
    ...notes,
    ...section('Roles that allow it:', grants.flatMap(linkLines)),
    ...section('Nearest misses:', nearMisses.flatMap(missLines)),
    ...section('The smallest role that would allow it:', manifest?.trimEnd().split('\n') ?? []),
  ];
}

function changeLines({ op, path, value, oldValue }: Change): string[] {
  const line = (sign: string, shown: Json | undefined): string =>
    `${sign} ${path}${shown === undefined ? '' : `: ${stringifyJson(shown)}`}`;
  return [...(op === 'add' ? [] : [line('-', oldValue)]), ...(op === 'remove' ? [] : [line('+', value)])];
}

function stepLines({ by, name, source, outcome, message, ms, changes = [] }: StepReport): string[] {
  const origin = source ? ` (${by === 'policy' ? 'binding' : 'configuration'} ${source})` : '';
  return [
    `${by}${suffix(' ', name)}${origin}: ${outcome}${ms ? ` in ${ms} ms` : ''}`,
    ...indented([...(message ? [message] : []), ...changes.flatMap(changeLines)]),
  ];
}

function flowText({ schema, level, distinguisher, seats, queue, refusal }: Flow): string {
  const place = queue === undefined ? 'not queued' : `queue ${queue}`;
  const parts = [
    `schema ${schema}`,
    `priority level ${level}`,
    distinguisher && `flow ${distinguisher}`,
    seats > 1 && `${seats} seats`,
  ];
  return [...parts, place, refusal && `refused (${refusal})`].filter(Boolean).join(', ');
}

function timeText({ total, ...parts }: RequestReport['timeMs']): string {
  const spent = Object.entries(parts).filter(([, ms]) => ms > 0);
  return `${total} ms${suffix(': ', spent.map(([place, ms]) => `${place} ${ms}`).join(', '))}`;
}

function requestLines(report: RequestReport): string[] {
  const { response, user, impersonator, flow, authorization, access } = report;
  const status = response.code === 0 ? 'none, as the client left' : response.code + suffix(' ', response.reason);
  return [
    ...labelled('Request', what(report.target)),
    ...labelled('Audit ID', `${report.auditID}, at ${report.receivedAt}`),
    ...labelled('User', user ? who(user) : `unknown${suffix(': ', report.authenticationError)}`),
    ...labelled('Impersonator', impersonator && who(impersonator)),
    ...labelled('Flow control', flow && flowText(flow)),
    ...labelled(
      'Authorization',
      authorization && (authorization.allowed ? 'allowed' : 'refused') + suffix(': ', authorization.reason),
    ),
    ...labelled('Response', status + suffix(': ', response.message)),
    ...labelled('Time', timeText(report.timeMs)),
    ...report.notes.flatMap((note) => labelled('Note', note)),
    ...section('Steps:', report.steps.flatMap(stepLines)),
    ...section('By the roles as they are now:', access ? accessLines(access) : []),
  ].map((line) => line.trimEnd());
}

export const accessText = (report: AccessReport): string => joined(accessLines(report));
export const requestsText = (reports: readonly RequestReport[]): string =>
  reports.map((report) => joined(requestLines(report))).join(`\n\n${'─'.repeat(40)}\n\n`);
