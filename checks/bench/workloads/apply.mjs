// Server-side apply of 200 Deployments: with a new image each time, and unchanged, as GitOps tools mostly send them.
import assert from 'node:assert/strict';
import { deployment, image, NAMESPACE } from '../fixtures.mjs';
import { expectStatus, range } from '../load.mjs';
import { withWarmUp } from '../run.mjs';
import { prepare } from '../wire.mjs';

const DEPLOYMENTS = `/apis/apps/v1/namespaces/${NAMESPACE}/deployments`;
const APPLY_TYPE = 'application/apply-patch+yaml';
const CLIENTS = 16;

const pathOf = (name, manager = 'gitops') => `${DEPLOYMENTS}/${name}?fieldManager=${manager}`;
const applying = (name, version) => prepare('PATCH', pathOf(name), { body: deployment(name, version), type: APPLY_TYPE });

function verifyApplied(bytes, version) {
  const { metadata, spec } = JSON.parse(bytes);
  assert.equal(spec.template.spec.containers[0].image, image(version));
  assert.equal(spec.strategy.type, 'RollingUpdate', 'a Deployment lacks its defaults');
  assert.deepEqual(
    metadata.managedFields.map(({ manager, operation }) => [manager, operation]),
    [['gitops', 'Apply']],
  );
  return metadata;
}

export default async function apply(run) {
  await run.setUp();
  const names = range(run.stored(200, 4 * CLIENTS)).map((index) => `web-${index}`);
  await run.store(names.length, (index) => applying(names[index], 0));

  const repeats = names.map((name) => applying(name, 0));
  await run.phase(`unchanged-${CLIENTS}`, {
    clients: CLIENTS,
    seconds: 2.25,
    send: (wire, index, options) => wire.send(repeats[index % names.length], options),
    verify: (bytes) => assert.equal(verifyApplied(bytes, 0).generation, 1, 'an unchanged apply raised the generation'),
  });

  const count = run.work(900);
  const changes = range(withWarmUp(count)).map((index) => applying(names[index % names.length], index + 1));
  const sent = await run.phase(`changed-${CLIENTS}`, {
    clients: CLIENTS,
    count,
    send: (wire, index, options) => wire.send(changes[index], options),
    verify: (bytes, index) => verifyApplied(bytes, index + 1),
  });
  run.recordMemory();

  let generations = 0;
  for await (const { metadata } of run.objects(DEPLOYMENTS)) generations += metadata.generation;
  assert.equal(generations, names.length + sent, 'the generations do not add up to the applied changes');
  const rival = { body: deployment(names[0], 'rival'), headers: { 'content-type': APPLY_TYPE } };
  expectStatus(await run.client().request('PATCH', pathOf(names[0], 'rival'), rival), 409);
}
