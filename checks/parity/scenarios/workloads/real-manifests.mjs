// Every object that real add-ons install, and the Gateway API's own valid and invalid examples.
import { readComponents, readList } from '../../../harness/workloads.mjs';
import { exampleCases, install, manifestCases } from './_manifests.mjs';

const components = readComponents();
const examples = (name) => readList(`examples/${name}`);

export const concurrency = 4;
export const prepare = (t) => install(t, Object.values(components).flat());

export default {
  ...manifestCases(components),
  ...exampleCases('valid example', examples('gateway-api-valid')),
  ...exampleCases('invalid example', examples('gateway-api-invalid')),
};
