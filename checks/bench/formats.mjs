// What the workloads need to know about JSON and protobuf replies.
import assert from 'node:assert/strict';
import { image, verifyPod } from './fixtures.mjs';
import { itemsOf, nameOf, unwrap, valueAt } from './protobuf.mjs';
import { JSON_TYPE, PROTOBUF_TYPE } from './wire.mjs';

const NEWLINE = 10;
const LENGTH_PREFIX = 4;

const json = {
  type: JSON_TYPE,
  decode: (bytes) => JSON.parse(bytes),
  items: (list) => list.items,
  verifiedPodName(pod) {
    verifyPod(pod);
    return pod.metadata.name;
  },
  /** Returns a function to feed a watch's bytes to; it calls `onEvent` at the end of each event. */
  eventCounter: (onEvent) => (bytes) => {
    for (let at = bytes.indexOf(NEWLINE); at >= 0; at = bytes.indexOf(NEWLINE, at + 1)) onEvent();
  },
  /** Splits a whole watch into `{type, object, bytes}`. */
  events: (bytes) =>
    bytes
      .toString()
      .split('\n')
      .filter(Boolean)
      .map((line) => ({ ...JSON.parse(line), bytes: Buffer.from(line) })),
};

const protobuf = {
  type: PROTOBUF_TYPE,
  decode: unwrap,
  items: itemsOf,
  verifiedPodName(pod) {
    for (const text of [image(0), 'kube-api-access-', 'Burstable', 'f:containers'])
      assert.ok(pod.includes(text), `a protobuf pod lacks "${text}"`);
    return nameOf(pod);
  },
  eventCounter(onEvent) {
    let prefixLeft = LENGTH_PREFIX;
    let left = 0;
    return (bytes) => {
      for (let at = 0; at < bytes.length; ) {
        if (prefixLeft > 0) {
          left = left * 256 + bytes[at++];
          prefixLeft--;
          continue;
        }
        const taken = Math.min(left, bytes.length - at);
        at += taken;
        left -= taken;
        if (left > 0) return;
        prefixLeft = LENGTH_PREFIX;
        onEvent();
      }
    };
  },
  events(bytes) {
    const events = [];
    for (let at = 0; at < bytes.length; ) {
      const event = bytes.subarray(at + LENGTH_PREFIX, at + LENGTH_PREFIX + bytes.readUInt32BE(at));
      at += LENGTH_PREFIX + event.length;
      events.push({ type: valueAt(event, 1).toString(), object: unwrap(valueAt(event, 2, 1)), bytes: event });
    }
    return events;
  },
};

export const FORMATS = { json, protobuf };
