// Informers that keep dropping their watch and resuming from their last resourceVersion, under writes and across a
// SIGKILL. They may be told to relist (410) only for the restart, and must see no gap, duplicate or reordering.
import { setTimeout as sleep } from 'node:timers/promises';
import { killTree, resume } from '../../bench/lifecycle.mjs';
import { range } from '../../bench/load.mjs';
import { until } from '../../bench/waiting.mjs';
import { attempt, CONFIG_MAPS, MERGE_PATCH, revision } from '../drill.mjs';
import { openWatch } from '../watcher.mjs';

const INFORMERS = 8;
const WRITERS = 6;
const OBJECTS_PER_WRITER = 5;
const WRITE_MS = 3000;
const MIN_WRITES = 100;
const MAX_RELISTS = 2; // a list may overtake the cache that a restarted server is still filling

const isRed = (object) => object.metadata.labels?.colour === 'red';
const summary = (objects) =>
  [...objects]
    .map((object) => `${object.metadata.name}@${revision(object)}`)
    .sort()
    .join();

/** Creates, counts up, recolours and deletes its own objects, and adds each acknowledged state to `written`. */
async function writeOnce(client, writer, turn, written) {
  const name = `w${writer}-${turn % OBJECTS_PER_WRITER}`;
  const path = `${CONFIG_MAPS}/${name}`;
  const read = await attempt(client, 'GET', path);
  if (read.status !== 200 && read.status !== 404) return sleep(50);
  if (read.status === 200 && turn % 7 === 0) return attempt(client, 'DELETE', path);
  const step = read.status === 200 ? Number(read.body.data.step) + 1 : 0;
  const metadata = {
    name,
    resourceVersion: read.body.metadata.resourceVersion,
    labels: { colour: step % 5 < 3 ? 'red' : 'blue' },
  };
  const body = { metadata, data: { step: String(step) } };
  const reply = await (step === 0
    ? attempt(client, 'POST', CONFIG_MAPS, { body })
    : attempt(client, 'PATCH', path, { body, headers: MERGE_PATCH }));
  if (reply.status === 200 || reply.status === 201) written.push(reply.body);
}

class Informer {
  objects = new Map();
  /** One `{from, to}` for each list and the events that followed it. */
  spans = [];
  seen = new Set();
  resumes = 0;
  #needsList = true;
  #watch;

  constructor(drill, index) {
    this.drill = drill;
    this.index = index;
    this.wants = index % 2 === 0 ? () => true : isRed;
    this.selector = index % 2 === 0 ? '' : 'labelSelector=colour%3Dred';
  }

  /** Lists if it must, then watches for a few events. */
  async turn(client, turn, restart) {
    if (this.#needsList && !(await this.#list(client))) return sleep(50);
    let left = 1 + ((turn * 7 + this.index * 3) % 40);
    const query = `${this.selector}&allowWatchBookmarks=true&resourceVersion=${this.spans.at(-1).to}`;
    try {
      this.#watch = openWatch(client, CONFIG_MAPS, query, (event) => {
        if (event.type === 'ERROR') this.#onError(event.object, restart);
        else this.#apply(event);
        if (--left === 0 || event.type === 'ERROR') this.drop();
      });
    } catch {
      return sleep(50); // the connection is gone
    }
    const status = await this.#watch.started;
    if (status === 410) this.#onError({ code: 410 }, restart);
    if (status === 200) this.resumes++;
    await this.#watch.ended;
    await sleep(status === 200 ? (turn % 4) * 15 : 50);
  }

  drop() {
    this.#watch?.drop();
  }

  async #list(client) {
    const { status, body } = await attempt(client, 'GET', `${CONFIG_MAPS}?${this.selector}`);
    if (status !== 200) return false;
    this.objects = new Map(body.items.map((object) => [object.metadata.name, object]));
    this.spans.push({ from: revision(body), to: revision(body) });
    this.#needsList = false;
    return true;
  }

  #onError({ code, message }, restart) {
    this.drill.expect(code === 410 || code === 429, `a watch sent the error "${message}"`);
    if (code !== 410) return;
    this.drill.expect(
      restart.hasBegun && this.spans.length <= MAX_RELISTS,
      'a watch got 410 for a recent resourceVersion, with no restart since',
    );
    this.#needsList = true;
  }

  #apply({ type, object }) {
    const span = this.spans.at(-1);
    const { name } = object.metadata;
    const held = this.objects.get(name);
    const expect = (condition, problem) => {
      if (!this.drill.expect(condition, problem))
        this.drill.note(
          `informer ${this.index}, list ${span.from}, at ${span.to}: ${type} ${name}@${revision(object)}: ${problem}`,
        );
    };
    if (type === 'BOOKMARK') {
      expect(revision(object) >= span.to, 'a bookmark went back');
    } else {
      expect(revision(object) > span.to, 'an event came twice or out of order');
      expect(type === 'ADDED' ? !held : held, `${type} came for an object that the watcher ${held ? 'has' : 'does not have'}`);
      expect(this.wants(object), 'an event does not match the selector');
      if (held)
        expect(
          Number(object.data.step) === Number(held.data.step) + (type === 'DELETED' ? 0 : 1),
          'a change to an object was skipped',
        );
      if (type === 'DELETED') this.objects.delete(name);
      else this.objects.set(name, object);
      this.seen.add(revision(object));
    }
    span.to = revision(object);
  }
}

export default async function watchOrder(drill) {
  const restart = { hasBegun: false };
  const written = [];
  const informers = range(INFORMERS).map((index) => new Informer(drill, index));
  let client = drill.client();
  const stopInformers = informers.map((informer) => drill.repeat((turn) => informer.turn(client, turn, restart)));
  const stopWriters = range(WRITERS).map((writer) => drill.repeat((turn) => writeOnce(client, writer, turn, written), 2));

  async function letThemWrite() {
    const target = written.length + MIN_WRITES;
    await sleep(WRITE_MS);
    await until(`${MIN_WRITES} writes have succeeded`, () => written.length >= target, { timeoutMs: 30_000 });
  }

  await letThemWrite();
  restart.hasBegun = true;
  await killTree(drill.server.process);
  drill.disconnect();
  await resume(drill.server);
  drill.note(`restarted at resourceVersion ${revision(written.at(-1))}`);
  client = drill.client();
  await letThemWrite();
  await Promise.all(stopWriters.map((stop) => stop()));

  const { items } = await drill.call('GET', CONFIG_MAPS);
  const isCurrent = (informer) => summary(informer.objects.values()) === summary(items.filter(informer.wants));
  await until("every informer has the server's state", () => informers.every(isCurrent), { timeoutMs: 15_000 }).catch((error) =>
    drill.expect(false, error.message),
  );
  for (const stop of stopInformers) stop();
  for (const informer of informers) informer.drop();

  for (const { wants, spans, seen } of informers) {
    const due = written
      .filter(wants)
      .map(revision)
      .filter((at) => spans.some(({ from, to }) => from < at && at <= to));
    drill.expect(
      due.every((at) => seen.has(at)),
      'an acknowledged write never reached a watcher',
    );
  }
  const total = (count) => informers.reduce((sum, informer) => sum + count(informer), 0);
  return `${total(({ seen }) => seen.size)} events over ${total(({ resumes }) => resumes)} watches, ${total(({ spans }) => spans.length - 1)} relists`;
}
