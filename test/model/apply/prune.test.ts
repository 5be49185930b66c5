import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compare } from '../../../src/model/apply/compare.ts';
import { entryWith } from '../../../src/model/apply/entries.ts';
import { difference } from '../../../src/model/apply/field-set.ts';
import { fieldsOf } from '../../../src/model/apply/fields-of.ts';
import { merge } from '../../../src/model/apply/merge.ts';
import { prune } from '../../../src/model/apply/prune.ts';
import { pruneAcrossVersions } from '../../../src/model/apply/prune-versions.ts';
import { ownable } from '../../../src/model/apply/tracking.ts';
import { builtinSchema } from '../../../src/model/schema/builtin.ts';

const schema = builtinSchema('v1', 'Pod');
const tracking = { schema, apiVersion: 'v1', manager: 'ann', subresource: '', now: '' };

const word = fc.constantFrom('a', 'b');
const some = (members, requiredKeys = []) => fc.record(members, { requiredKeys, noNullPrototype: true });
const named = (members) =>
  fc.uniqueArray(some({ name: word, ...members }, ['name']), { selector: ({ name }) => name, maxLength: 2 });
const words = fc.dictionary(word, word, { noNullPrototype: true });
const containers = named({ image: word, env: named({ value: word }), resources: some({ limits: words }) });
const pod = some({
  spec: some({ containers, nodeSelector: words }),
  metadata: some({ labels: words, finalizers: fc.subarray(['a', 'b']) }),
}).map((content) => ({ apiVersion: 'v1', kind: 'Pod', ...content }));

const entry = (fields) => entryWith({ apiVersion: 'v1' }, ownable(fields), undefined);

test('within one version, the single pass prunes what the general way does', () => {
  const property = fc.property(pod, pod, pod, (earlier, updated, applied) => {
    const live = merge(schema, earlier, updated);
    const { changed, touched } = compare(schema, earlier, live);
    const previous = entry(difference(fieldsOf(schema, earlier), touched));
    const given = [merge(schema, live, applied), previous, [entry(changed), entry(fieldsOf(schema, applied))], tracking];
    expect(prune(...given)).toEqual(pruneAcrossVersions(...given));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
