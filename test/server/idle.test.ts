// A server that nobody talks to should let the machine sleep.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { BookmarkRounds } from '../../src/rest/watch/bookmarks.ts';
import { TestClock } from '../support/clock.ts';
import { ownServer } from '../support/server.ts';

/** Also counts the seconds in which a timer fired. */
class CountingClock extends TestClock {
  wakings = new Set();

  after(delayMs, callback) {
    return super.after(delayMs, () => {
      this.wakings.add(Math.floor(this.now() / 1000));
      callback();
    });
  }

  async pass(seconds) {
    this.wakings.clear();
    for (let second = 0; second < seconds; second++) {
      this.advance(1000);
      for (let turn = 0; turn < 10; turn++) await nextTurn();
    }
    return this.wakings.size;
  }
}

test('an idle server wakes only for its lease, and a few times a minute for upkeep', async () => {
  const clock = new CountingClock();
  await ownServer({ clock, flags: { 'feature-gates': { APIServerIdentity: 'false' } } });
  await clock.pass(130);
  expect(await clock.pass(120)).toBeLessThanOrEqual(5);
});

test('what the server keeps is still mended after it has come to rest', async () => {
  const clock = new CountingClock();
  const api = await ownServer({ clock });
  await clock.pass(130);
  const [endpoints, schema] = [
    '/api/v1/namespaces/default/endpoints/kubernetes',
    '/apis/flowcontrol.apiserver.k8s.io/v1/flowschemas/probes',
  ];
  const { subsets } = (await api.get(endpoints)).body;
  await api.put(endpoints, { metadata: { name: 'kubernetes' } });
  await api.delete(schema);
  expect([(await api.get(endpoints)).body.subsets, (await api.get(schema)).status]).toEqual([undefined, 404]);
  await clock.pass(61);
  expect([(await api.get(endpoints)).body.subsets, (await api.get(schema)).status]).toEqual([subsets, 200]);
});

test('watches that began at any time come to share their bookmarks, and none waits over a minute', async () => {
  const clock = new CountingClock();
  const rounds = new BookmarkRounds(clock);
  const times = Array.from({ length: 300 }, () => []);
  const leavers = times.map((own) => {
    clock.advance(150);
    own.push(clock.now());
    return rounds.join(() => own.push(clock.now()));
  });
  await clock.pass(120);
  expect(await clock.pass(60)).toBe(2);
  for (const own of times) {
    expect(own[1] - own[0]).toBe(60_000);
    expect(Math.max(...own.slice(1).map((time, at) => time - own[at]))).toBe(60_000);
  }
  for (const leave of leavers) leave();
  expect(await clock.pass(120)).toBe(0);
});
