// The two formats of a log line. In both, users' text cannot begin a line of its own.
import type { LogFields } from './logger.ts';

export type Severity = 'I' | 'W' | 'E';

/** Where klog names a Go source line. Log collectors expect the form, so it stays. */
const CALLER = 'pinnace:1';

const pad = (value: number, width = 2): string => String(value).padStart(width, '0');

function plain(_key: string, value: unknown): unknown {
  if (value instanceof Error) return value.message;
  return typeof value === 'bigint' ? String(value) : value;
}

function klogField([key, value]: [string, unknown]): string {
  if (value === undefined) return '';
  // As in klog, text of several lines, such as a stack, stays readable: each line is indented by a tab.
  if (typeof value === 'string' && value.includes('\n'))
    return ` ${key}=<\n${value.trimEnd().split('\n').map(indented).join('')} >`;
  return ` ${key}=${JSON.stringify(value, plain)}`;
}

const indented = (line: string): string => `\t${JSON.stringify(line).slice(1, -1)}\n`;

export function klogLine(severity: Severity, time: number, message: string, fields: LogFields): string {
  const date = new Date(time);
  const clock = `${pad(date.getHours())}:${pad(date.getMinutes())}:${pad(date.getSeconds())}.${pad(date.getMilliseconds(), 3)}000`;
  const header = `${severity}${pad(date.getMonth() + 1)}${pad(date.getDate())} ${clock} ${String(process.pid).padStart(7)} ${CALLER}]`;
  const pairs = Object.entries(fields).map(klogField).join('');
  return `${header} ${pairs ? JSON.stringify(message) : message}${pairs}\n`;
}

/** As in Kubernetes, errors are told apart by having no `v`. */
export function jsonLine(severity: Severity, time: number, message: string, fields: LogFields): string {
  return `${JSON.stringify({ ts: time, caller: CALLER, msg: message, ...(severity !== 'E' && { v: 0 }), ...fields }, plain)}\n`;
}
