// Admission webhooks that cannot be reached, as in the incident: the Service is missing, the connection is refused,
// or nothing answers. Each must fail open or closed as its failurePolicy says, on time, and without holding up others.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { NAMESPACE } from '../../bench/fixtures.mjs';
import { range } from '../../bench/load.mjs';
import { until } from '../../bench/waiting.mjs';
import { freePort } from '../../harness/servers.mjs';
import { attempt, CONFIG_MAPS, describe, isFailureStatus, milliseconds } from '../drill.mjs';

const TIMEOUT_SECONDS = 2;
const SLACK_MS = 1500;
const CALLS = 20;

/** A loopback port that accepts connections and never says anything. */
async function silentPort(drill) {
  const listener = createServer((socket) => {
    socket.on('error', () => {});
    drill.own({ close: () => socket.destroy() });
  });
  await once(drill.own(listener).listen(0, '127.0.0.1'), 'listening');
  return listener.address().port;
}

function webhook({ label, clientConfig, failurePolicy }) {
  return {
    name: `${label}.example.com`,
    clientConfig,
    failurePolicy,
    timeoutSeconds: TIMEOUT_SECONDS,
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    objectSelector: { matchLabels: { hook: label } },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] }],
  };
}

export default async function webhookDown(drill) {
  const faults = {
    missing: { service: { namespace: NAMESPACE, name: 'missing' } },
    refused: { url: `https://127.0.0.1:${await freePort()}/` },
    silent: { url: `https://127.0.0.1:${await silentPort(drill)}/` },
  };
  const client = drill.client();
  const create = (label, query = '') =>
    attempt(client, 'POST', CONFIG_MAPS + query, { body: { metadata: { generateName: 'try-', labels: { hook: label } } } });
  const hooks = [];
  for (const kind of ['mutating', 'validating']) {
    const added = Object.entries(faults).flatMap(([fault, clientConfig]) =>
      ['Ignore', 'Fail'].map((failurePolicy) => ({
        fault,
        clientConfig,
        failurePolicy,
        label: `${kind}-${fault}-${failurePolicy.toLowerCase()}`,
      })),
    );
    await drill.call('POST', `/apis/admissionregistration.k8s.io/v1/${kind}webhookconfigurations`, {
      metadata: { name: 'down' },
      webhooks: added.map(webhook),
    });
    await until(`the ${kind} webhooks apply`, async () => (await create(`${kind}-refused-fail`, '?dryRun=All')).status === 500, {
      timeoutMs: 10_000,
    });
    hooks.push(...added);
  }

  const stopBystander = drill.bystander();
  const slowest = { missing: 0, refused: 0, silent: 0 };
  for (const { fault, failurePolicy, label } of hooks) {
    const [unhooked, ...replies] = await Promise.all([create('none'), ...range(CALLS).map(() => create(label))]);
    drill.expect(unhooked.status === 201 && unhooked.ms < SLACK_MS, `a write that no webhook matches was held up by ${label}`);
    for (const reply of replies) {
      const isRight =
        failurePolicy === 'Ignore'
          ? reply.status === 201
          : isFailureStatus(reply) && reply.status === 500 && reply.body.message.includes(label);
      drill.expect(isRight, `${label} gave ${describe(reply)}`);
      drill.expect(reply.ms <= (fault === 'silent' ? TIMEOUT_SECONDS * 1000 : 0) + SLACK_MS, `${label} answered late`);
      slowest[fault] = Math.max(slowest[fault], reply.ms);
    }
    const { items } = await drill.call('GET', `${CONFIG_MAPS}?labelSelector=hook%3D${label}`);
    drill.expect(items.length === (failurePolicy === 'Ignore' ? CALLS : 0), `${items.length} objects were stored past ${label}`);
  }
  const longestWait = await stopBystander();
  drill.expect(longestWait <= SLACK_MS, `another client waited ${milliseconds(longestWait)}`);
  const times = Object.entries(slowest)
    .map(([fault, ms]) => `${fault} ${milliseconds(ms)}`)
    .join(', ');
  return `slowest answer: ${times}; others waited at most ${milliseconds(longestWait)}`;
}
