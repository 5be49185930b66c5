// The cluster's clients: a kubelet for each node, and the informers that follow every pod.
import { nodeName, PODS, podName } from '../fixtures.mjs';
import { FORMATS } from '../formats.mjs';
import { expectStatus } from '../load.mjs';
import { editBody, METADATA, numberField, OBJECT, valueAt } from '../protobuf.mjs';
import { PROTOBUF_TYPE, prepare } from '../wire.mjs';
import { identityOf, LEASES } from './population.mjs';

const RENEW_TIME_FIELD = 4;
const LENGTH_PREFIX = 4;
const KEEP = { keep: true };
const AS_PROTOBUF = { accept: PROTOBUF_TYPE };

/** Lists pods once, and then watches them from the last resourceVersion that it has seen, counting the events. */
export class Informer {
  events = 0;
  /** Why its watch ended, if it did. */
  failure;
  /** Whether it was sent an error, after which a real one lists again. */
  mustList = false;
  #resourceVersion;
  #selector;

  async start(wire, resourceVersion, selector = '') {
    expectStatus(await wire.send(prepare('GET', `/api/v1/pods?resourceVersion=0${selector}`, AS_PROTOBUF)), 200);
    this.#resourceVersion = resourceVersion;
    this.#selector = selector;
    await this.watch(wire);
    return this;
  }

  watch(wire) {
    const path = `/api/v1/pods?watch=true&allowWatchBookmarks=true&resourceVersion=${this.#resourceVersion}${this.#selector}`;
    let unread = Buffer.alloc(0);
    const onData = (bytes) => {
      unread = Buffer.concat([unread, bytes]);
      while (unread.length >= LENGTH_PREFIX && unread.length >= LENGTH_PREFIX + unread.readUInt32BE()) {
        const end = LENGTH_PREFIX + unread.readUInt32BE();
        this.#onEvent(FORMATS.protobuf.events(unread.subarray(0, end))[0]);
        unread = unread.subarray(end);
      }
    };
    this.failure = undefined;
    return new Promise((onStatus) => {
      wire
        .send(prepare('GET', path, AS_PROTOBUF), { onStatus, onData })
        .then(({ status }) => `it ended with ${status}`, String)
        .then((failure) => {
          this.failure = failure;
          onStatus();
        });
    });
  }

  #onEvent({ type, object }) {
    if (type === 'ERROR') this.mustList = true;
    else this.#resourceVersion = valueAt(object, OBJECT.metadata, METADATA.resourceVersion).toString();
    if (type !== 'ERROR' && type !== 'BOOKMARK') this.events++;
  }
}

/** One node on its own connection. */
export class Kubelet {
  informer = new Informer();
  #wire;
  #leasePath;
  #lease;

  async start(cluster, node, resourceVersion) {
    [this.#wire] = await cluster.wires(1, identityOf(node));
    this.#leasePath = `${LEASES}/${nodeName(node)}`;
    await this.informer.start(this.#wire, resourceVersion, `&fieldSelector=spec.nodeName%3D${nodeName(node)}`);
    this.#lease = await this.#readLease();
    return this;
  }

  async reconnect(cluster, node) {
    [this.#wire] = await cluster.wires(1, identityOf(node));
    await this.informer.watch(this.#wire);
  }

  /** After a failure it reads its lease again, as a kubelet does. */
  async renewLease() {
    const held = this.#lease ?? (await this.#readLease());
    this.#lease = undefined;
    const body = editBody(held, [OBJECT.spec, RENEW_TIME_FIELD], () => numberField(1, Math.floor(Date.now() / 1000)));
    const request = prepare('PUT', this.#leasePath, { body, type: PROTOBUF_TYPE, ...AS_PROTOBUF });
    this.#lease = expectStatus(await this.#wire.send(request, KEEP), 200).bytes;
  }

  async reportStatus(pod, serial) {
    const body = {
      status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True', message: `probe ${serial} passed` }] },
    };
    const options = { body, type: 'application/strategic-merge-patch+json', ...AS_PROTOBUF };
    expectStatus(await this.#wire.send(prepare('PATCH', `${PODS}/${podName(pod)}/status`, options)), 200);
  }

  async getPod(pod) {
    expectStatus(await this.#wire.send(prepare('GET', `${PODS}/${podName(pod)}`, AS_PROTOBUF)), 200);
  }

  async #readLease() {
    return expectStatus(await this.#wire.send(prepare('GET', this.#leasePath, AS_PROTOBUF), KEEP), 200).bytes;
  }
}
