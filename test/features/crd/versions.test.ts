import { expect, onTestFinished, test } from 'vitest';
import { serveOutside } from '../../support/outside.ts';
import { causes, useServer } from '../../support/server.ts';
import { install, integer, object, version } from './definitions.ts';

const api = useServer();
const fieldOf = (apiVersion) => (apiVersion.endsWith('v1') ? 'size' : 'amount');

/** The stored v1 has `spec.size`, which v2 calls `spec.amount`. `hook.tamper` may alter the webhook's response. */
async function installConverted() {
  const hook = await serveOutside(({ request, ...type }) => {
    const apiVersion = request.desiredAPIVersion;
    const convert = (item) => ({ ...item, apiVersion, spec: { [fieldOf(apiVersion)]: item.spec?.[fieldOf(item.apiVersion)] } });
    const response = { uid: request.uid, result: { status: 'Success' }, convertedObjects: request.objects.map(convert) };
    hook.tamper?.(response);
    return { ...type, response };
  });
  onTestFinished(hook.close);
  const clientConfig = { url: hook.url, caBundle: hook.caBundle };
  const v1 = await install(api, {
    versions: ['v1', 'v2'].map((name) => version(name, { spec: object({ [fieldOf(name)]: integer() }) })),
    conversion: { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: ['v1'] } },
  });
  return { v1, v2: v1.at('v2'), hook };
}

test('without a webhook, a version changes only the name and what is pruned', async () => {
  const deprecated = version('v1beta1', { spec: object({ a: integer() }), deprecated: true });
  const v1 = await install(api, { versions: [version('v1'), deprecated] });
  await v1.create({ a: 1, b: 2 });
  const { body, headers } = await api.get(v1.at('v1beta1').one);
  expect([body.apiVersion, body.spec]).toEqual([`${v1.group}/v1beta1`, { a: 1 }]);
  expect(headers.warning).toContain(`use ${v1.group}/v1 Widget`);
});

test('a version that has been stored cannot be dropped', async () => {
  const v1 = await install(api);
  const reply = await api.patch(v1.crdPath, 'merge', { spec: { versions: [version('v2', { storage: true })] } });
  expect(causes(reply)).toEqual(['status.storedVersions[0]: FieldValueInvalid']);
});

test('a webhook converts writes, reads, lists and watch events', async () => {
  const { v1, v2 } = await installConverted();
  const { body: created } = await v2.create({ amount: 1 });
  expect([created.spec, (await api.get(v1.one)).body.spec]).toEqual([{ amount: 1 }, { size: 1 }]);
  const watch = await api.watch(`${v2.path}?watch=true&resourceVersion=${created.metadata.resourceVersion}`);
  await v1.change({ size: 2 });
  expect((await watch.next()).object.spec).toEqual({ amount: 2 });
  expect((await api.get(v2.path)).body.items.map(({ spec }) => spec)).toEqual([{ amount: 2 }]);
  watch.close();
});

test('apply finds a conflict across versions', async () => {
  const { v1, v2 } = await installConverted();
  await v1.apply('ann', { size: 1 });
  expect(causes(await v2.apply('bob', { amount: 2 }))).toEqual(['.spec.size: FieldManagerConflict']);
});

test.each([
  ['a failure', (response) => Object.assign(response.result, { status: 'Failure' })],
  ['a wrong uid', (response) => Object.assign(response, { uid: 'other' })],
  ['a missing object', (response) => response.convertedObjects.pop()],
  ['another name', (response) => Object.assign(response.convertedObjects[0].metadata, { name: 'other' })],
  ['a null label', (response) => Object.assign(response.convertedObjects[0].metadata, { labels: { a: null } })],
  ['a bad label', (response) => Object.assign(response.convertedObjects[0].metadata, { labels: { 'a b': '' } })],
])('%s from the webhook fails the read, and not that of the stored version', async (_name, tamper) => {
  const { v1, v2, hook } = await installConverted();
  await v1.create({ size: 1 });
  hook.tamper = tamper;
  expect((await api.get(v2.one)).body).toMatchObject({ code: 500, message: expect.stringContaining('conversion webhook') });
  expect((await api.get(v1.one)).status).toBe(200);
});

test('an apply fails while a manager wrote a version that lacks a field of the object', async () => {
  const older = version('v1beta1', { spec: object({ a: integer() }) });
  const v1 = await install(api, { versions: [version('v1', { spec: object({ a: integer(), b: integer() }) }), older] });
  await v1.at('v1beta1').apply('ann', { a: 1 });
  expect((await v1.apply('bob', { a: 1 })).status).toBe(200);
  for (const manager of ['ann', 'bob'])
    expect((await v1.apply(manager, { a: 1, b: 2 })).body.message).toContain('.spec.b: field not declared in schema of');
});

test("a schema's demands on apiVersion are never spared", async () => {
  const v1 = await install(api);
  await v1.create({});
  const schema = { openAPIV3Schema: object({ apiVersion: { type: 'string', pattern: 'v2$' }, spec: object({ a: integer() }) }) };
  await v1.redefine({ schema });
  expect(causes(await v1.change({ a: 1 }))).toEqual(['apiVersion: FieldValueInvalid']);
});

test('each get asks the webhook anew', async () => {
  const { v1, v2, hook } = await installConverted();
  await v1.create({ size: 1 });
  expect((await api.get(v2.one)).body.spec).toEqual({ amount: 1 });
  hook.tamper = (response) => Object.assign(response.convertedObjects[0].spec, { amount: 7 });
  expect((await api.get(v2.one)).body.spec).toEqual({ amount: 7 });
});

test.each([
  [(response) => response.convertedObjects.pop(), 'returned 0 objects, expected 1'],
  [(response) => Object.assign(response.convertedObjects[0].metadata, { uid: 'other' }), 'must have the same UID'],
])('wrong answer %# has the phrase that other suites assert', async (tamper, phrase) => {
  const { v1, v2, hook } = await installConverted();
  await v1.create({ size: 1 });
  hook.tamper = tamper;
  expect((await api.get(v2.one)).body.message).toContain(phrase);
});

test('a long list is converted in batches, and once for all who ask at the same time', async () => {
  const { v1, v2, hook } = await installConverted();
  const metadata = { generateName: 'large-', annotations: { text: 'x'.repeat(200_000) } };
  for (let size = 0; size < 7; size++)
    await api.post(v1.path, { apiVersion: `${v1.group}/v1`, kind: 'Widget', metadata, spec: { size } });
  const batches = [];
  hook.tamper = ({ convertedObjects }) => batches.push(convertedObjects.length);
  for (const { body } of await Promise.all([api.get(v2.path), api.get(v2.path)]))
    expect(body.items.map(({ spec }) => spec.amount).sort()).toEqual([0, 1, 2, 3, 4, 5, 6]);
  expect(batches).toEqual([3, 3, 1]);
});
