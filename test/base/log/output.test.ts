import { expect, test } from 'vitest';
import { resolveFlags } from '../../../src/config/flags.ts';
import { createLogger } from '../../../src/config/logging.ts';

function capture(flags) {
  const written = { stdout: [], stderr: [] };
  const stream = (name) => ({ write: (line) => written[name].push(line) });
  return { ...written, log: createLogger(resolveFlags(flags), { stdout: stream('stdout'), stderr: stream('stderr') }) };
}

test("text is klog's, and a value cannot forge a line", () => {
  const { log, stderr } = capture({});
  log.warn('Refused', { user: 'a "b"', count: 2n, err: new Error('no'), absent: undefined });
  log.info('Plain');
  log.error('Failed', { name: 'x\nI0101 forged\r' });
  expect(stderr[0]).toMatch(/^W\d{4} \d\d:\d\d:\d\d\.\d{6} +\d+ \S+:\d+\] "Refused" user="a \\"b\\"" count="2" err="no"\n$/);
  expect(stderr[1]).toMatch(/\] Plain\n$/);
  expect(stderr[2]).toMatch(/name=<\n\tx\n\tI0101 forged\n >\n$/);
});

test('JSON, with split streams and verbosity', () => {
  const { log, stdout, stderr } = capture({ 'logging-format': 'json', 'log-json-split-stream': true, v: 2 });
  log.info('Hello', { a: 1 });
  log.error('Oh');
  expect(JSON.parse(stdout[0])).toMatchObject({ msg: 'Hello', v: 0, a: 1, ts: expect.any(Number) });
  expect(JSON.parse(stderr[0])).not.toHaveProperty('v');
  expect([log.isVerbose(2), log.isVerbose(3)]).toEqual([true, false]);
});
