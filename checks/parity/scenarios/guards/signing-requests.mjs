// The guards on a signing request must read its subject as the signer will.
import { generateKeyPairSync, sign } from 'node:crypto';

const CSRS = '/apis/certificates.k8s.io/v1/certificatesigningrequests';

function der(tag, ...parts) {
  const body = Buffer.concat(parts);
  const size =
    body.length < 128 ? [body.length] : body.length < 256 ? [0x81, body.length] : [0x82, body.length >> 8, body.length & 255];
  return Buffer.concat([Buffer.from([tag, ...size]), body]);
}
const oid = (hex) => der(6, Buffer.from(hex, 'hex'));
const [CN, O] = [oid('550403'), oid('55040a')];
const utf8 = (text) => der(12, Buffer.from(text));
const bmp = (text) => der(30, Buffer.from(text, 'utf16le').swap16());

function requestFor(...attributes) {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const subject = der(0x30, ...attributes.map(([type, value]) => der(0x31, der(0x30, type, value))));
  const info = der(0x30, der(2, Buffer.of(0)), subject, publicKey.export({ type: 'spki', format: 'der' }), der(0xa0));
  const whole = der(0x30, info, der(0x30, oid('2a8648ce3d040302')), der(3, Buffer.of(0), sign('sha256', info, privateKey)));
  const lines = whole
    .toString('base64')
    .match(/.{1,64}/g)
    .join('\n');
  return `-----BEGIN CERTIFICATE REQUEST-----\n${lines}\n-----END CERTIFICATE REQUEST-----\n`;
}

const submit = (t, step, signer, ...attributes) => submitText(t, step, signer, requestFor(...attributes));

async function submitText(t, step, signer, text) {
  const request = Buffer.from(text).toString('base64');
  const spec = { signerName: `kubernetes.io/${signer}`, usages: ['digital signature', 'client auth'], request };
  const { status } = await t.quietly.post(`${CSRS}?dryRun=All`, { metadata: { name: 'probe' }, spec });
  t.record(step, status);
}

export default {
  async 'system:masters is refused in every spelling'(t) {
    await submit(t, 'UTF8String', 'kube-apiserver-client', [O, utf8('system:masters')], [CN, utf8('eve')]);
    await submit(t, 'BMPString', 'kube-apiserver-client', [O, bmp('system:masters')], [CN, utf8('eve')]);
    await submit(t, 'BMPString with a terminator', 'kube-apiserver-client', [O, bmp('system:masters\0')], [CN, utf8('eve')]);
  },

  async 'of two blocks the first counts, even with a carriage return inside it'(t) {
    const first = requestFor([O, utf8('system:masters')], [CN, utf8('eve')]).replace('-----\nM', '-----\nM\r');
    await submitText(t, 'then a harmless one', 'kube-apiserver-client', first + requestFor([CN, utf8('eve')]));
  },
};
