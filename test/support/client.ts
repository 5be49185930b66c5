// A small HTTP/2 client for a server under test.
import http2 from 'node:http2';
import { createInterface } from 'node:readline';

const PATCH_TYPES = {
  json: 'application/json-patch+json',
  merge: 'application/merge-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  apply: 'application/apply-patch+yaml',
};

function decode(headers, bytes) {
  const text = bytes.toString();
  const isJson = headers['content-type']?.startsWith('application/json') && !headers['content-encoding'];
  return isJson && !/\}\n\{/.test(text) && text ? JSON.parse(text) : text;
}

/** `credentials` has `cert` and `key`, or a `token`, or nothing. */
export function connect(url, ca, { token, ...pair } = {}) {
  const dial = () => http2.connect(url, { ca, ...pair }).on('error', () => {});
  let session = dial();
  let wasRefused = false;

  function open(method, path, { body, headers } = {}) {
    const all = {
      ':method': method,
      ':path': path,
      'user-agent': 'test',
      ...(token && { authorization: `Bearer ${token}` }),
      ...(body !== undefined && { 'content-type': 'application/json' }),
      ...headers,
    };
    // The server closes the connection of a caller with no identity.
    if (wasRefused || (!token && !pair.cert && session.closed)) session = dial();
    wasRefused = false;
    const stream = session.request(all, { endStream: body === undefined });
    if (body !== undefined) stream.end(typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body));
    const response = new Promise((resolve, reject) => {
      stream.on('response', resolve).on('error', reject);
      stream.on('close', () => reject(new Error(`${method} ${path} was closed before any reply`)));
    });
    return { stream, response };
  }

  async function request(method, path, options) {
    const { stream, response } = open(method, path, options);
    const [headers, chunks] = await Promise.all([response, stream.toArray()]);
    const bytes = Buffer.concat(chunks);
    wasRefused = headers[':status'] === 401;
    return { status: headers[':status'], headers, bytes, body: decode(headers, bytes) };
  }

  return {
    get session() {
      return session;
    },
    open,
    request,
    get: (path, headers) => request('GET', path, { headers }),
    post: (path, body, headers) => request('POST', path, { body, headers }),
    put: (path, body, headers) => request('PUT', path, { body, headers }),
    patch: (path, type, body, headers) =>
      request('PATCH', path, { body, headers: { 'content-type': PATCH_TYPES[type], ...headers } }),
    delete: (path, body) => request('DELETE', path, { body }),

    /** `path` is the whole URL, with `watch=true`. `next()` gives an event, or undefined once the watch has ended. */
    async watch(path, headers) {
      const { stream, response } = open('GET', path, { headers });
      const status = (await response)[':status'];
      const lines = createInterface({ input: stream })[Symbol.asyncIterator]();
      async function next() {
        const { value, done } = await lines.next();
        return done ? undefined : JSON.parse(value);
      }
      return { status, next, close: () => stream.close() };
    },
  };
}
