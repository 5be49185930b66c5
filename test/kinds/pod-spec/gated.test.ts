import { expect, test } from 'vitest';
import { dropGatedFields } from '../../../src/kinds/pod-spec/gated.ts';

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
