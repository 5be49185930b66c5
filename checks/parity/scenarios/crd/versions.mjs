// Definitions with several versions: conversion, storage, priority and deprecation.
import { installConverted } from './_conversion.mjs';
import { casesFrom, gone, groupOf, install, integer, object, served, string, succeeded, version, watching } from './_custom.mjs';

export const concurrency = 12;

const storedVersions = { pick: ({ status }) => status.storedVersions };
const eachObject = (edit) => (response) => response.convertedObjects.forEach(edit);

/** Each row alters the webhook's answer to the read of a stored object in the other version. */
const tamperingCases = casesFrom(
  {
    'a conversion that reports failure fails the read': (response) =>
      (response.result = { status: 'Failure', message: 'cannot convert' }),
    'a conversion with a wrong uid fails the read': (response) => (response.uid = 'another'),
    'a conversion to the wrong version fails the read': eachObject(
      (item) => (item.apiVersion = item.apiVersion.replace('/v2', '/v1')),
    ),
    'a conversion that renames the object fails the read': eachObject((item) => (item.metadata.name = 'two')),
    'a conversion may change labels and annotations but no other metadata': eachObject((item) =>
      Object.assign(item.metadata, {
        labels: { converted: 'yes' },
        annotations: { note: 'kept' },
        finalizers: ['example.com/lost'],
        generation: 99,
      }),
    ),
    'the result of a conversion is pruned but not validated': eachObject((item) => (item.spec = { amount: 'many', unknown: 1 })),
  },
  async (t, tamper) => {
    const { v1, v2, hook } = await installConverted(t);
    await v1.seed({ size: 1 });
    hook.tamper = tamper;
    await t.get(v2.one, { says: ['cannot convert'] });
  },
);

export default {
  ...tamperingCases,

  async 'without a webhook only apiVersion changes between versions'(t) {
    const v1 = await install(t, { versions: [version('v1'), version('v2')] });
    const v2 = v1.at('v2');
    await v2.create({ a: 1 });
    await t.get(v1.one);
    await t.get(v2.path);
    await t.post(v1.path, v2.make({}, { metadata: { name: 'two' } }));
  },

  async 'a field that the stored version lacks is lost'(t) {
    const v1 = await install(t, {
      versions: [version('v1', { spec: object({ a: string() }) }), version('v2', { spec: object({ a: string(), b: string() }) })],
    });
    await v1.at('v2').create({ a: 'x', b: 'y' });
    await t.get(v1.at('v2').one);
  },

  async 'a read gets the defaults of the stored version, not of the requested one'(t) {
    const fields = (a, b) => ({ spec: object({ a: integer({ default: a }), b: integer({ default: b }) }) });
    const v1 = await install(t, { versions: [version('v1', fields(1)), version('v2', fields(2, 2))] });
    await v1.seed({});
    await t.get(v1.at('v2').one);
    await v1.at('v2').create({}, { metadata: { name: 'two' } });
  },

  async 'each version has its own validation and subresources'(t) {
    const v1 = await install(t, {
      versions: [version('v1'), version('v2', { spec: object({ n: integer({ maximum: 5 }) }), subresources: { status: {} } })],
    });
    const v2 = v1.at('v2');
    await v2.attempt({ n: 9 });
    await v1.create({ n: 9 });
    await t.get(`${v2.one}/status`);
    await t.get(`${v1.one}/status`);
  },

  async 'a version that is not served can still be the stored one'(t) {
    const v2 = await install(t, { versions: [version('v2'), version('v1', { served: false })] });
    await v2.create({ a: 1 });
    await t.get(v2.at('v1').one);
    t.record('group', await served(t, `/apis/${groupOf(t)}`));
  },

  async 'a version leaves discovery when it is no longer served'(t) {
    const v1 = await install(t, { versions: [version('v1'), version('v2')] });
    await served(t, v1.at('v2').root);
    await v1.redefine({ versions: [version('v1'), version('v2', { served: false })] });
    await gone(t, v1.at('v2').root);
    await t.get(v1.at('v2').path);
    t.record('group', await served(t, `/apis/${groupOf(t)}`, ({ versions }) => versions.length === 1));
  },

  async 'discovery orders versions by stability, number and name'(t) {
    const all = ['v1', 'v3alpha1', 'next', 'v10', 'v2beta2', 'v2', 'edge', 'v2beta10', 'v11alpha1'];
    await install(t, { versions: all.map((name) => version(name)) });
    const mine = ({ groups }) => groups.find(({ name, versions }) => name === groupOf(t) && versions.length === all.length);
    t.record('group', mine(await served(t, '/apis', mine)));
  },

  async 'a stored version cannot be dropped until it leaves storedVersions'(t) {
    const { crdPath } = await install(t, { versions: [version('v1'), version('v2')] });
    const v2 = version('v2', { storage: true });
    await t.patch(crdPath, 'merge', { spec: { versions: [version('v1', { storage: false }), v2] } }, storedVersions);
    await t.patch(crdPath, 'merge', { spec: { versions: [v2] } });
    await t.patch(`${crdPath}/status`, 'merge', { status: { storedVersions: ['v2'] } }, storedVersions);
    await t.patch(crdPath, 'merge', { spec: { versions: [v2] } }, storedVersions);
  },

  async 'after the stored version changes, an unchanged write migrates the object once'(t) {
    const v1 = await install(t, { versions: [version('v1'), version('v2')] });
    await v1.seed({ a: 1 });
    await v1.redefine({ versions: [version('v1', { storage: false }), version('v2', { storage: true })] });
    for (const round of ['first', 'second']) {
      const before = succeeded(await t.quietly.get(v1.one));
      const { body: after } = await t.put(v1.one, before);
      t.record(`the ${round} write was stored`, before.metadata.resourceVersion !== after.metadata.resourceVersion);
    }
  },

  async 'a deprecated version warns, with its own text or by naming a newer version'(t) {
    const own = { deprecated: true, deprecationWarning: 'move on, "please"' };
    const v1 = await install(t, {
      versions: [version('v1'), version('v1beta1', { deprecated: true }), version('v1alpha1', own)],
    });
    await t.get(v1.path);
    await t.get(v1.at('v1beta1').path, { says: [`${groupOf(t)}/v1beta1 Widget`, `${groupOf(t)}/v1 Widget`] });
    await t.get(v1.at('v1alpha1').one, { headers: ['warning'] });
  },

  async 'a webhook converts on write and on read'(t) {
    const { v1, v2 } = await installConverted(t);
    await v2.create({ amount: 3 });
    await t.get(v1.one);
    await v2.change({ amount: 4 });
    await t.get(v1.one);
  },

  async 'the webhook gets a ConversionReview with the stored object'(t) {
    const { v1, v2, hook } = await installConverted(t);
    await v1.seed({ size: 1 });
    await t.get(v2.one);
    t.record('review', hook.reviews.at(-1), { ignore: ['resourceVersion', 'response'] });
  },

  async 'every item of a list is converted'(t) {
    const { v1, v2 } = await installConverted(t);
    for (const size of [1, 2, 3]) await v1.seed({ size }, { metadata: { name: `size-${size}` } });
    await t.get(v2.path);
  },

  async 'the webhook can speak v1beta1'(t) {
    const { v1, v2, hook } = await installConverted(t, { reviewVersions: ['v3', 'v1beta1', 'v1'] });
    await v1.seed({ size: 1 });
    await t.get(v2.one);
    t.record('spoken', hook.reviews.at(-1).apiVersion);
  },

  async 'the stored version works while the webhook is down'(t) {
    const { v1, v2, stop } = await installConverted(t);
    stop();
    await t.get(v2.path);
    await v1.create({ size: 1 });
    await t.get(v1.path);
    await t.get(v2.one);
    await v2.create({ amount: 1 }, { metadata: { name: 'two' } });
  },

  async 'watch events are converted to the watched version'(t) {
    const { v1, v2 } = await installConverted(t);
    const { metadata } = await v1.seed({ size: 1 });
    const watch = await watching(t, `${v2.path}?watch=1&resourceVersion=${metadata.resourceVersion}`);
    await t.quietly.patch(v1.one, 'merge', { spec: { size: 2 } });
    await t.quietly.delete(v1.one);
    t.record('events', [await watch.next(), await watch.next()]);
  },

  async 'apply finds a conflict across versions that name a field differently'(t) {
    const { v1, v2 } = await installConverted(t);
    await v1.apply('ann', { size: 1 });
    await v2.apply('bob', { amount: 1 });
    await v2.apply('bob', { amount: 2 });
    await v2.apply('bob', { amount: 2 }, '&force=true');
  },
};
