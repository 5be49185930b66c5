import { expect, test } from 'vitest';
import { ProgressLine } from '../../../src/server/cli/progress.ts';

/** What is written when each text is shown at its time. */
function written(terminal, moments) {
  const writes = [];
  let now = 0;
  const line = new ProgressLine({ ...terminal, write: (text) => writes.push(text) }, () => now);
  for (const [time, text] of Object.entries(moments)) {
    now = Number(time);
    line.show(text);
  }
  line.erase();
  return writes;
}

test('long work draws one line that fits, now and then, and erases it at the end', () => {
  const moments = { 100: 'early', 600: 'first', 650: 'too soon', 700: 'longer than the terminal' };
  expect(written({ isTTY: true, columns: 12 }, moments)).toEqual(['\r\x1b[Kfirst', '\r\x1b[Klonger than', '\r\x1b[K']);
});

test('short work shows nothing, and neither does a pipe', () => {
  expect(written({ isTTY: true, columns: 80 }, { 100: 'early' })).toEqual([]);
  expect(written({ isTTY: undefined }, { 5000: 'late' })).toEqual([]);
});
