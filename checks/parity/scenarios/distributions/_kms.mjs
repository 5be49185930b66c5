// A mock KMS v2 plugin: gRPC by hand on a Unix socket. It unwraps a key only when given back the key ID and annotations that it handed out.
import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';
import http2 from 'node:http2';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { atStop, beside, file, stored } from './_setup.mjs';

export const varint = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >> 7)]);
export const field = (number, value) =>
  Buffer.concat([Buffer.from([(number << 3) | 2, ...varint(Buffer.byteLength(value))]), Buffer.from(value)]);

/** A protobuf message with small field numbers, as `{number: last value}`. */
export function decode(bytes) {
  let at = 0;
  const next = () => (bytes[at] < 128 ? bytes[at++] : (bytes[at++] & 127) + 128 * next());
  const fields = {};
  while (at < bytes.length) {
    const [tag, value] = [next(), next()];
    fields[tag >> 3] = tag % 8 === 2 ? bytes.subarray(at, at + value) : value;
    if (tag % 8 === 2) at += value;
  }
  return fields;
}

const NOTE = Buffer.concat([field(1, 'note.kms.example.com'), field(2, 'kept')]);
const keyOf = (id) => createHash('sha256').update(id).digest();

function startPlugin(socket, keyId) {
  const plugin = { socket, keyId, health: 'ok', calls: { Status: 0, Encrypt: 0, Decrypt: 0 } };
  const methods = {
    Status: () => [field(1, 'v2'), field(2, plugin.health), field(3, plugin.keyId)],
    Encrypt({ 1: plain }) {
      const nonce = randomBytes(12);
      const cipher = createCipheriv('aes-256-gcm', keyOf(plugin.keyId), nonce);
      const body = Buffer.concat([cipher.update(plain), cipher.final()]);
      return [field(1, Buffer.concat([nonce, cipher.getAuthTag(), body])), field(2, plugin.keyId), field(3, NOTE)];
    },
    Decrypt({ 1: sealed, 3: id, 4: note }) {
      if (!NOTE.equals(note)) throw new Error('the annotation was lost');
      const cipher = createDecipheriv('aes-256-gcm', keyOf(id), sealed.subarray(0, 12)).setAuthTag(sealed.subarray(12, 28));
      return [field(1, Buffer.concat([cipher.update(sealed.subarray(28)), cipher.final()]))];
    },
  };

  async function serve(stream, headers) {
    const method = headers[':path'].replace('/v2.KeyManagementService/', '');
    const message = Buffer.concat(
      methods[method](decode((await buffer(stream.iterator({ destroyOnReturn: false }))).subarray(5))),
    );
    plugin.calls[method] += 1;
    const prefix = Buffer.alloc(5);
    prefix.writeUInt32BE(message.length, 1);
    stream.respond({ ':status': 200, 'content-type': 'application/grpc' }, { waitForTrailers: true });
    stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': '0' })).end(Buffer.concat([prefix, message]));
  }
  const refuse = (stream) =>
    stream.destroyed ||
    stream.respond({ ':status': 200, 'content-type': 'application/grpc', 'grpc-status': '13' }, { endStream: true });
  const server = http2.createServer().on('stream', (stream, headers) =>
    serve(
      stream.on('error', () => {}),
      headers,
    ).catch(() => refuse(stream)),
  );
  server.listen(socket).unref();
  return Object.assign(plugin, { stop: () => server.close() });
}

/**
 * The `flags` and `prepare` of a scenario whose server encrypts `resources` with the provider `name`, with a real server beside it.
 * The plugin must answer before the server is ready, so `flags` starts it. `fleet` holds the plugin and a client of the real server.
 */
export function withKms({ name, resources, keyId }) {
  const fleet = {};
  const configured = ({ dir }) => {
    const providers = [
      { kms: { apiVersion: 'v2', name, endpoint: `unix://${fleet.plugin.socket}`, timeout: '5s' } },
      { identity: {} },
    ];
    return {
      'encryption-provider-config': file(dir, 'encryption.json', {
        apiVersion: 'apiserver.config.k8s.io/v1',
        kind: 'EncryptionConfiguration',
        resources: [{ resources, providers }],
      }),
    };
  };
  return {
    fleet,
    flags(scratch) {
      fleet.plugin = startPlugin(join(scratch.dir, 'kms.sock'), keyId);
      return configured(scratch);
    },
    async prepare(t) {
      fleet.real = await beside(t, 'reference', configured);
      atStop(t, fleet.plugin.stop);
    },
  };
}

/** What etcd holds beside the encrypted data of an object. */
export async function envelope(t, resource, name) {
  const bytes = await stored(t, `/registry/${resource}/${t.ns}/${name}`);
  const [prefix] = bytes.toString('latin1').match(/^k8s:enc:kms:v2:[\w-]+:/);
  const { 2: keyId, 4: note, 5: sourceType } = decode(bytes.subarray(prefix.length));
  return { prefix, keyId: keyId.toString(), hasAnnotation: NOTE.equals(note), sourceType };
}

export const untilReadyz = (t, status) =>
  t.eventually(`/readyz gives ${status}`, async () => (await t.quietly.get('/readyz')).status === status, 50_000);
