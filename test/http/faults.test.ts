// Whatever goes wrong around a reply, its request ends and the server goes on.
import { once } from 'node:events';
import http2 from 'node:http2';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ApiError, timedOut } from '../../src/base/errors.ts';
import { silentLogger } from '../../src/base/log/logger.ts';
import { sendBytes } from '../../src/http/reply.ts';
import { ca } from '../support/server.ts';
import { CONFIG_MAPS, openRequests, own, sendRaw } from './support.ts';

const WATCH = `${CONFIG_MAPS}?watch=1`;
const expectNoneOpen = (server) => vi.waitFor(async () => expect(await openRequests(server)).toBe(0), { timeout: 5000 });

/** A server that gives each request for ConfigMaps to `misbehave`. */
async function faulty(misbehave) {
  const logged = [];
  const log = { ...silentLogger, error: (_message, { err }) => logged.push(err) };
  const server = await own({ log, lastFilter: (exchange) => (exchange.path === CONFIG_MAPS ? misbehave(exchange) : undefined) });
  return { server, logged };
}

test('a callback that throws at the end of a request is logged, and the next one runs', async () => {
  const next = vi.fn();
  const { server, logged } = await faulty((exchange) => {
    exchange.onEnd(() => {
      throw new Error('a slip');
    });
    exchange.onEnd(next);
  });
  expect((await server.get(CONFIG_MAPS)).status).toBe(200);
  await sendRaw(server, `GET ${CONFIG_MAPS}`);
  await vi.waitFor(() => expect(next).toHaveBeenCalledTimes(2));
  expect(logged).toEqual([expect.stringContaining('a slip'), expect.stringContaining('a slip')]);
});

const unsendable = () =>
  new ApiError(400, 'BadRequest', 'no', {
    get name() {
      throw new Error('a slip');
    },
  });

test.each([
  [
    'at once',
    'application/json',
    (error) => {
      throw error;
    },
  ],
  ['later', 'application/json', (error) => Promise.reject(error)],
  ['later, as YAML', 'application/yaml', (error) => Promise.reject(error)],
])('an error that comes %s and cannot be sent is logged, and the request is broken off', async (_name, accept, raise) => {
  const { server, logged } = await faulty(() => raise(unsendable()));
  await (await sendRaw(server, `GET ${WATCH}`, `Accept: ${accept}\r\n`)).closed;
  expect(logged).toEqual([expect.stringContaining('a slip')]);
  await expectNoneOpen(server);
});

test('an error that overtakes a reply being compressed is not labelled as compressed', async () => {
  const { server } = await faulty((exchange) => {
    void sendBytes(exchange, 200, 'text/plain', 'x'.repeat(200_000));
    throw timedOut('too late');
  });
  const raw = await sendRaw(server, `GET ${CONFIG_MAPS}`, 'Accept-Encoding: gzip\r\nConnection: close\r\n');
  await raw.closed;
  expect(raw.text).toContain('too late');
  expect(raw.text).not.toContain('gzip');
});

test('a refused watch whose client leaves no room for the error is broken off', async () => {
  const server = await own({ flags: { 'request-timeout': 200 } });
  const session = http2.connect(server.url, { ca: ca.cert, settings: { initialWindowSize: 0 } });
  onTestFinished(() => session.destroy());
  await once(session, 'localSettings');
  const [error] = await once(session.request({ ':path': WATCH }), 'error');
  expect(error.message).toContain('INTERNAL_ERROR');
});
