// The ways in which people and tools replace a file. None may wait for the look that comes once a minute.
import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { silentLogger } from '../../src/base/log/logger.ts';
import { holdInMemory, readTextFile, watchFiles } from '../../src/config/files.ts';
import { TestClock } from '../support/clock.ts';
import { scratchFolder } from '../support/files.ts';

/** Its clock never reaches the next full minute. */
function follow(path) {
  const clock = new TestClock();
  clock.advance(60_000 - (clock.now() % 60_000));
  let text = '';
  const reload = vi.fn(() => {
    text = undefined;
    text = readTextFile('file', path);
  });
  onTestFinished(watchFiles([path], { clock, log: silentLogger }, reload));
  clock.advance(500);
  const sees = (wanted) =>
    vi.waitFor(
      () => {
        clock.advance(500);
        expect(text).toBe(wanted);
      },
      { timeout: 5000, interval: 100 },
    );
  return { clock, reload, sees };
}

function write(path, text) {
  mkdirSync(join(path, '..'), { recursive: true });
  writeFileSync(path, text);
}

function swapLink(target, link) {
  symlinkSync(target, `${link}.new`);
  renameSync(`${link}.new`, link);
}

const WAYS = {
  'written in place': (root, text) => write(join(root, 'pki/ca'), text),
  'renamed over': (root, text) => {
    write(join(root, 'pki/next'), text);
    renameSync(join(root, 'pki/next'), join(root, 'pki/ca'));
  },
  'with its whole folder': (root, text) => {
    write(join(root, 'next/ca'), text);
    mkdirSync(join(root, 'pki'), { recursive: true });
    renameSync(join(root, 'pki'), join(root, `before-${text}`));
    renameSync(join(root, 'next'), join(root, 'pki'));
  },
  'as the kubelet updates a mounted Secret': (root, text) => {
    write(join(root, `pki/..${text}/ca`), text);
    swapLink(`..${text}`, join(root, 'pki/..data'));
    if (text === 'first') symlinkSync('..data/ca', join(root, 'pki/ca'));
  },
  'by a link further up': (root, text) => {
    write(join(root, text, 'ca'), text);
    swapLink(text, join(root, 'pki'));
  },
  'at the far end of a link': (root, text) => {
    write(join(root, 'elsewhere/real'), text);
    mkdirSync(join(root, 'pki'), { recursive: true });
    if (text === 'first') symlinkSync('../elsewhere/real', join(root, 'pki/ca'));
  },
};

test.each(Object.keys(WAYS))('a file is followed when it is changed: %s', async (way) => {
  const root = scratchFolder();
  WAYS[way](root, 'first');
  const { sees } = follow(join(root, 'pki/ca'));
  for (const text of ['second', 'third']) {
    WAYS[way](root, text);
    await sees(text);
  }
});

test('a file is followed after it and its folder have been gone for a while', async () => {
  const path = join(scratchFolder(), 'pki/ca');
  write(path, 'first');
  const { sees } = follow(path);
  write(path, 'second');
  await sees('second');
  rmSync(join(path, '..'), { recursive: true });
  await sees(undefined);
  write(path, 'third');
  await sees('third');
});

test('a change of which the system says nothing is found within a minute', async () => {
  const root = scratchFolder();
  write(join(root, 'etc/pki/ca'), 'first');
  const { clock, sees } = follow(join(root, 'etc/pki/ca'));
  renameSync(join(root, 'etc'), join(root, 'before'));
  write(join(root, 'etc/pki/ca'), 'second');
  clock.advance(60_000);
  await sees('second');
});

test('a text in memory is followed when it is renewed', async () => {
  const { sees } = follow(holdInMemory('renewed', 'first', { isRenewed: true }));
  holdInMemory('renewed', 'second', { isRenewed: true });
  await sees('second');
});
