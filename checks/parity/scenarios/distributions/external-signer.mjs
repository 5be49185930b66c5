// --service-account-signing-endpoint, against a mock signer.
import { generateKeyPairSync, sign } from 'node:crypto';
import http2 from 'node:http2';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { given, within } from '../kinds/_objects.mjs';
import { decode, field, varint } from './_kms.mjs';

const [current, legacy] = [1, 2].map(() => generateKeyPairSync('ec', { namedCurve: 'P-256' }));
const number = (place, value) => Buffer.from([place << 3, ...varint(value)]);
const keyEntry = (id, { publicKey }, ...more) =>
  field(1, Buffer.concat([field(1, id), field(2, publicKey.export({ type: 'spki', format: 'der' })), ...more]));

const METHODS = {
  Metadata: () => [number(1, 7200)],
  FetchKeys: () => [
    keyEntry('current', current),
    keyEntry('legacy', legacy, number(3, 1)),
    field(2, number(1, 1_700_000_000)),
    number(3, 60),
  ],
  Sign({ 1: claims }) {
    const header = Buffer.from(JSON.stringify({ alg: 'ES256', kid: 'current', typ: 'JWT' })).toString('base64url');
    const signature = sign('sha256', Buffer.from(`${header}.${claims}`), { key: current.privateKey, dsaEncoding: 'ieee-p1363' });
    return [field(1, header), field(2, signature.toString('base64url'))];
  },
};

async function serve(stream, headers) {
  const request = decode((await buffer(stream.iterator({ destroyOnReturn: false }))).subarray(5));
  const message = Buffer.concat(METHODS[headers[':path'].replace('/v1.ExternalJWTSigner/', '')](request));
  const prefix = Buffer.alloc(5);
  prefix.writeUInt32BE(message.length, 1);
  stream.respond({ ':status': 200, 'content-type': 'application/grpc' }, { waitForTrailers: true });
  stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': '0' })).end(Buffer.concat([prefix, message]));
}

export function flags({ dir }) {
  const socket = join(dir, 'signer.sock');
  http2
    .createServer()
    .on('stream', (stream, headers) =>
      serve(
        stream.on('error', () => {}),
        headers,
      ).catch(() => stream.close()),
    )
    .listen(socket)
    .unref();
  return {
    'service-account-key-file': undefined,
    'service-account-signing-key-file': undefined,
    'service-account-signing-endpoint': socket,
  };
}

export default {
  async "a token is cut to the signer's limit, and is accepted"(t) {
    const account = await given(t, within(t, 'serviceaccounts'), { metadata: { name: 'one' } });
    const { body } = await t.post(`${account}/token`, { spec: { expirationSeconds: 86_400 } }, { pick: ({ spec }) => spec });
    await t.post(
      '/apis/authentication.k8s.io/v1/tokenreviews',
      { spec: { token: body.status.token } },
      { pick: ({ status }) => status.user.username },
    );
  },

  async 'an excluded key is not published'(t) {
    const { body } = await t.quietly.get('/openid/v1/jwks');
    t.record(
      'the keys',
      (body.keys?.map ? body : JSON.parse(body)).keys.map(({ kid, alg, use }) => ({ kid, alg, use })),
    );
  },
};
