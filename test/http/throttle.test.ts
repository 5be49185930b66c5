import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { Client } from '../../src/http/client/client.ts';

test('an upgraded connection is slowed, and loses nothing when the other side closes', async () => {
  const bytes = randomBytes(100_000);
  const server = createServer().on('upgrade', (_, socket) => {
    socket.write('HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: test\r\n\r\n');
    socket.once('data', () => socket.end(bytes));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const request = {
    method: 'GET',
    path: '/',
    headers: { connection: 'Upgrade', upgrade: 'test' },
    signal: new AbortController().signal,
  };
  const { upgrade } = await new Client({ bytesPerSecond: 200_000 }).send(
    { isSecure: false, host: '127.0.0.1', port: server.address().port },
    request,
  );
  const began = performance.now();
  upgrade.socket.write('go');
  expect(Buffer.concat(await upgrade.socket.toArray()).equals(bytes)).toBe(true);
  expect(performance.now() - began).toBeGreaterThan(350);
});
