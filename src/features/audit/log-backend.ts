import { nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import { fileError } from '../../config/files.ts';
import type { MaybePromise } from '../../model/object.ts';
import type { Core } from '../../rest/core.ts';
import { type AuditEvent, encodeEvent, type LongResponse } from './event.ts';
import { RotatingFile } from './rotating-file.ts';
import type { Backend } from './sink.ts';

function legacyLine(event: AuditEvent): string {
  const { user, impersonatedUser } = event;
  const groupsOf = (groups: readonly string[] | undefined): string | undefined =>
    groups?.map((group) => JSON.stringify(group)).join();
  const fields = {
    id: event.auditID,
    stage: event.stage,
    ip: event.sourceIPs[0] ?? '<unknown>',
    method: event.verb,
    user: user.username ?? '<none>',
    groups: groupsOf(user.groups) ?? '<none>',
    as: impersonatedUser?.username ?? '<self>',
    asgroups: groupsOf(impersonatedUser?.groups) ?? '<lookup>',
    'user-agent': event.userAgent ?? '',
    namespace: event.objectRef?.namespace ?? '<none>',
    uri: event.requestURI,
    response: String(event.responseStatus?.code ?? '<deferred>'),
  };
  const pairs = Object.entries(fields).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return `${event.requestReceivedTimestamp} AUDIT: ${pairs.join(' ')}`;
}

type Output = Pick<RotatingFile, 'append' | 'extend' | 'close'>;

function openOutput(core: Core): Output {
  const path = core.flags['audit-log-path'];
  const print = (text: string): void => void process.stdout.write(text);
  if (path === '-') return { append: print, extend: print, close: async () => {} };
  try {
    return new RotatingFile(core);
  } catch (error) {
    throw fileError('audit-log-path', path, error);
  }
}

async function appendInPieces(output: Output, event: AuditEvent, response: LongResponse): Promise<void> {
  output.append(`${encodeEvent(event).slice(0, -1)},"responseObject":`, response.bytes);
  try {
    for (const piece of response.pieces()) {
      output.extend(piece);
      if (shouldYield()) await nextTurn();
    }
    output.extend('}');
  } finally {
    output.extend('\n');
  }
}

export function logBackend(core: Core): Backend {
  const output = openOutput(core);
  const isLegacy = core.flags['audit-log-format'] === 'legacy';
  /** While a line is being written in pieces, the last of the writes that wait behind it. */
  let last: Promise<void> | undefined;
  function inTurn(write: () => MaybePromise<void>): MaybePromise<void> {
    const writing = last ? last.then(write) : write();
    if (!writing) return undefined;
    const done = writing
      .catch(() => {})
      .then(() => {
        if (last === done) last = undefined;
      });
    last = done;
    return writing;
  }
  const write = (lines: readonly string[]): MaybePromise<void> => inTurn(() => output.append(`${lines.join('\n')}\n`));
  return {
    encode: isLegacy ? legacyLine : encodeEvent,
    write,
    writeInPieces: (event, response) =>
      isLegacy ? write([legacyLine(event)]) : inTurn(() => appendInPieces(output, event, response)),
    close: () => output.close(),
  };
}
