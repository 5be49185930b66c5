// A small HTTP/2 client for a server that servers.mjs started.
import { readFileSync } from 'node:fs';
import http2 from 'node:http2';

/** Connects as `identity`: `{cert, key}` file paths, `{token}`, or `{}` for an anonymous caller. */
export function connect(server, identity = server.pki.admin) {
  const session = http2.connect(server.url, {
    ca: readFileSync(server.pki.ca.cert),
    maxSessionMemory: 1000,
    ...(identity.cert && { cert: readFileSync(identity.cert), key: readFileSync(identity.key) }),
  });
  session.on('error', () => {}); // each open stream reports the same error to its caller

  /** Opens a request and returns its raw stream. An object `body` is sent as JSON. */
  function open(method, path, { body, headers } = {}) {
    const isRaw = typeof body === 'string' || Buffer.isBuffer(body);
    const stream = session.request(
      {
        ':method': method,
        ':path': path,
        'user-agent': 'harness',
        ...(identity.token && { authorization: `Bearer ${identity.token}` }),
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...headers,
      },
      { endStream: body === undefined },
    );
    if (body !== undefined) stream.end(isRaw ? body : JSON.stringify(body));
    return stream;
  }

  /** Resolves to `{status, headers, bytes, body}`; `body` is parsed when the reply is JSON, else text. */
  function request(method, path, { timeoutMs = 30_000, ...options } = {}) {
    return new Promise((resolve, reject) => {
      const stream = open(method, path, options);
      const chunks = [];
      let headers;
      stream.setTimeout(timeoutMs, () => stream.destroy(new Error(`no reply to ${method} ${path} in ${timeoutMs} ms`)));
      stream.on('response', (received) => (headers = received));
      stream.on('data', (chunk) => chunks.push(chunk));
      stream.on('error', reject);
      stream.on('close', () => {
        if (!headers) return reject(new Error(`${method} ${path} was closed before any reply`));
        const bytes = Buffer.concat(chunks);
        resolve({
          status: headers[':status'],
          headers,
          bytes,
          get body() {
            return decode(headers, bytes);
          },
        });
      });
    });
  }

  return { open, request, isClosed: () => session.closed || session.destroyed, close: () => session.destroy() };
}

function decode(headers, bytes) {
  const text = bytes.toString();
  if (!/^application\/json/.test(headers['content-type'] ?? '')) return text;
  try {
    return JSON.parse(text);
  } catch {
    return text; // a watch is several JSON documents
  }
}
