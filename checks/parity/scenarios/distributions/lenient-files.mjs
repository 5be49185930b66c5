// Files that distributions write and the real server still reads: an audit policy with unknown fields, and a "v1 EncryptionConfig".
import { within } from '../kinds/_objects.mjs';
import { audited, recordAudit, recordStored } from './_files.mjs';
import { file } from './_setup.mjs';

export const store = 'etcd';

const POLICY = `apiVersion: audit.k8s.io/v1
kind: Policy
owner: platform
rules:
- level: Request
  note: no such field
  omitStages: [RequestReceived]
  resources:
  - group: ""
    resources: [configmaps]
- level: RequestResponse
  resources:
  - group: ""
    resource: [limitranges]
- level: None
`;

export function flags({ dir }) {
  const providers = [
    { secretbox: { keys: [{ name: 'one', secret: Buffer.alloc(32, 7).toString('base64') }] } },
    { identity: {} },
  ];
  const encryption = file(dir, 'encryption.json', {
    apiVersion: 'v1',
    kind: 'EncryptionConfig',
    resources: [{ resources: ['secrets'], providers }],
  });
  return { ...audited(dir, POLICY), 'encryption-provider-config': encryption };
}

const object = { metadata: { name: 'one' } };

export default {
  'an audit rule with an unknown field applies': async (t) => recordAudit(t, await t.post(within(t, 'configmaps'), object)),
  'a misspelt field of an audit rule counts as absent, and so widens it': async (t) =>
    recordAudit(t, await t.post(within(t, 'serviceaccounts'), object)),

  async 'the older encryption file encrypts a Secret'(t) {
    await t.post(within(t, 'secrets'), { ...object, stringData: { word: 'open sesame' } });
    await t.get(within(t, 'secrets/one'));
    await recordStored(t, 'secrets', 'open sesame');
  },

  async 'the older encryption file leaves other kinds plain'(t) {
    await t.post(within(t, 'configmaps'), { ...object, data: { word: 'open sesame' } });
    await recordStored(t, 'configmaps', 'open sesame');
  },
};
