// Files as people really save them.
import { expect, test, vi } from 'vitest';
import { silentLogger } from '../../src/base/log/logger.ts';
import { ownServer } from '../support/server.ts';

const POLICY = 'apiVersion: audit.k8s.io/v1\nkind: Policy\nrules:\n  - level: Metadata\n';

async function startWith(flag, text) {
  const warn = vi.fn();
  const server = await ownServer({ flags: (write) => ({ [flag]: write('given', text) }), log: { ...silentLogger, warn } });
  return { server, warn };
}

test('a token file may have a byte-order mark, CRLF and blank lines', async () => {
  const { server, warn } = await startWith('token-auth-file', '\ufeffsecret,ann,1,"dev,ops"\r\n\r\n');
  const { body } = await server.as({ token: 'secret' }).post('/apis/authentication.k8s.io/v1/selfsubjectreviews', {});
  expect(body.status.userInfo).toEqual({ username: 'ann', uid: '1', groups: ['dev', 'ops', 'system:authenticated'] });
  expect(warn).not.toHaveBeenCalled();
});

test.each([
  ['token-auth-file', 'a,ann,1\nb, bob,2\n', /begins or ends with a space/, { line: 2 }],
  [
    'admission-control-config-file',
    'apiVersion: apiserver.config.k8s.io/v1\nkind: AdmissionConfiguration\nplugins: [{name: PodSecurty}]\n',
    /a plugin that does not run/,
    { plugin: 'PodSecurty' },
  ],
])('a likely slip in --%s is logged', async (flag, text, message, fields) => {
  const { warn } = await startWith(flag, text);
  expect(warn.mock.calls).toEqual([[expect.stringMatching(message), fields]]);
});

test.each([
  ['token-auth-file', 'a;ann;1\n', /line 1 must have the form token,user,uid/],
  ['audit-policy-file', '', /it is empty/],
  ['audit-policy-file', `\`\`\`yaml\n${POLICY}\`\`\`\n`, /Markdown/],
  ['audit-policy-file', POLICY.replace('kind: ', 'kind:\u00a0'), /non-breaking spaces/],
  ['audit-policy-file', POLICY.replace('  -', '\t-'), /line 4: .*tab/],
  ['audit-policy-file', POLICY.replace('Metadata', 'metadata'), /rules\[0\].level must be one of None, Metadata/],
  ['audit-policy-file', Buffer.from(`\ufeff${POLICY}`, 'utf16le'), /save it as UTF-8/],
])('a bad --%s stops the start with its cause (%#)', async (flag, text, message) => {
  await expect(startWith(flag, text)).rejects.toThrow(message);
});
