// What it costs to pass a pod's bytes to another thread, as a thread that did TLS or watch delivery would need.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Worker } from 'node:worker_threads';

const BYTES = 4096;
const AT_ONCE = 64;
const ROUNDS = 500;
const ECHO = `const { parentPort } = require('node:worker_threads');
parentPort.on('message', (bytes) => parentPort.postMessage(bytes));`;

const mainThreadMicroseconds = () => parseInt(readFileSync('/proc/thread-self/schedstat', 'utf8'), 10) / 1000;

/** The main thread's CPU microseconds for one message out and one back. */
export async function timeHandOver() {
  const worker = new Worker(ECHO, { eval: true });
  await once(worker, 'online');
  const bytes = new Uint8Array(BYTES);
  const began = mainThreadMicroseconds();
  await new Promise((resolve) => {
    let received = 0;
    worker.on('message', () => {
      if (++received === ROUNDS * AT_ONCE) resolve();
      else worker.postMessage(bytes);
    });
    for (let sent = 0; sent < AT_ONCE; sent++) worker.postMessage(bytes);
  });
  const used = mainThreadMicroseconds() - began;
  await worker.terminate();
  return used / (ROUNDS * AT_ONCE);
}
