import { fileError } from '../../config/files.ts';
import type { Core } from '../../rest/core.ts';
import { type AuditEvent, encodeEvent } from './event.ts';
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

function openOutput(core: Core): Pick<RotatingFile, 'append' | 'close'> {
  const path = core.flags['audit-log-path'];
  if (path === '-') return { append: (text) => void process.stdout.write(text), close: async () => {} };
  try {
    return new RotatingFile(core);
  } catch (error) {
    throw fileError('audit-log-path', path, error);
  }
}

export function logBackend(core: Core): Backend {
  const output = openOutput(core);
  return {
    encode: core.flags['audit-log-format'] === 'legacy' ? legacyLine : encodeEvent,
    write: (lines) => output.append(`${lines.join('\n')}\n`),
    close: () => output.close(),
  };
}
