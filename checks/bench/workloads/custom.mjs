// Creating custom resources whose CRD has defaults and CEL rules.
import assert from 'node:assert/strict';
import { crd, DATABASE_SPEC } from '../fixtures.mjs';
import { expectStatus, range } from '../load.mjs';
import { withWarmUp } from '../run.mjs';
import { prepare } from '../wire.mjs';

function database(name, changes) {
  return {
    apiVersion: 'bench.example.com/v1',
    kind: 'Database',
    metadata: { name, labels: { team: 'checkout', tier: 'data' } },
    spec: {
      engine: 'postgres',
      parameters: { max_connections: '200', shared_buffers: '512MB', application_name: name },
      backup: { enabled: true, target: `s3://backups/${name}`, notBefore: '2025-01-01T00:00:00Z' },
      users: [{ name, role: 'owner' }, { name: 'checkout', role: 'writer' }, { name: 'reports' }, { name: 'audit' }],
      ...changes,
    },
  };
}

export default async function custom(run) {
  await run.setUp();
  const path = await run.install(crd('bench.example.com', 'Database', DATABASE_SPEC));
  let expected = run.stored(500);
  await run.store(expected, (index) => prepare('POST', path, { body: database(`old-${index}`) }));

  for (const [clients, count] of [
    [64, run.work(2100)],
    [1, run.work(300)],
  ]) {
    const nameOf = (index) => `db-${clients}-${index}`;
    const requests = range(withWarmUp(count)).map((index) => prepare('POST', path, { body: database(nameOf(index)) }));
    expected += await run.phase(`json-${clients}`, {
      clients,
      count,
      status: 201,
      send: (wire, index, options) => wire.send(requests[index], options),
      verify(bytes, index) {
        const { metadata, spec } = JSON.parse(bytes);
        assert.equal(metadata.name, nameOf(index));
        assert.deepEqual(
          [spec.replicas, spec.backup.keepFor, spec.users[2].role],
          [2, '168h', 'reader'],
          'a resource lacks its defaults',
        );
        assert.ok(metadata.managedFields?.length > 0, 'a resource lacks its managed fields');
      },
    });
  }
  run.recordMemory();

  const client = run.client();
  for (const breach of [{ replicas: 9 }, { users: [{ name: 'nobody' }] }, { users: [{ name: 'Root', role: 'owner' }] }]) {
    expectStatus(await client.request('POST', path, { body: database('invalid', breach) }), 422);
  }
  assert.equal(await run.count(path), expected, 'the number of stored resources is wrong');
}
