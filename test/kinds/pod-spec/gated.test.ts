import { expect, test } from 'vitest';
import { Features } from '../../../src/model/release/features.ts';
import { RELEASES } from '../../../src/model/release/history.ts';
import { builtinSchema } from '../../../src/model/schema/builtin.ts';
import { builtinKinds } from '../../../src/server/kinds.ts';
import { kindsFor } from '../../../src/server/releases/index.ts';

const templates = kindsFor(builtinKinds, new Features(34)).served.find(({ kind }) => kind === 'PodTemplate');
const dropGatedFields = (spec, old) => templates.prepare({ template: { spec } }, { old: { template: { spec: old } } });

const withContainer = (more) => ({ containers: [{ name: 'app', ...more }] });

test.each([
  { ...withContainer(), hostnameOverride: 'other' },
  { ...withContainer(), volumes: [{ name: 'a', image: {} }] },
  { ...withContainer(), volumes: [{ name: 'a', projected: { sources: [{ podCertificate: {} }] } }] },
  withContainer({ restartPolicy: 'Never' }),
  withContainer({ lifecycle: { stopSignal: 'SIGINT' } }),
  withContainer({ env: [{ name: 'A', valueFrom: { fileKeyRef: {} } }] }),
])('%j is kept only where the stored spec has it too', (spec) => {
  const [kept, dropped] = [structuredClone(spec), structuredClone(spec)];
  dropGatedFields(kept, spec);
  dropGatedFields(dropped, withContainer());
  expect(kept).toEqual(spec);
  expect(dropped).not.toEqual(spec);
});

test('every gated field is a field of the kind that names it', () => {
  function fieldsIn(schema, found = new Set(), seen = new Set()) {
    const inner = schema.items ?? schema.values ?? schema;
    if (inner.type !== 'object' || seen.has(inner.name)) return found;
    seen.add(inner.name);
    for (const field of inner.fields.values()) {
      found.add(`${inner.name.split('.').at(-1)}.${field.name}`);
      fieldsIn(field.schema, found, seen);
    }
    return found;
  }
  const gating = builtinKinds.filter(({ gated }) => gated);
  expect(gating.length).toBeGreaterThan(10);
  for (const { apiVersion, kind, gated } of gating) {
    const fields = new Set(RELEASES.flatMap((release) => [...fieldsIn(builtinSchema(apiVersion, kind, release))]));
    expect(Object.keys(gated).filter((name) => !fields.has(name))).toEqual([]);
  }
});
