// Each line of findings.jsonl is a difference that the fuzzer once found, with the real server's answer to its last step.
// To add one, fix the difference and append its line from the file that `npm run fuzz -- --keep FILE` wrote.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { leavesOf, view } from '../../checks/fuzz/compare.ts';
import { Server } from '../../checks/fuzz/server.ts';
import { NAMESPACE } from '../../checks/fuzz/step.ts';
import { Side } from '../../checks/fuzz/trial.ts';
import { flags } from '../../checks/parity/scenarios/kinds/_sweep.mjs';
import { useServer } from '../support/server.ts';

const api = useServer({ flags: { 'disable-admission-plugins': flags['disable-admission-plugins'].split(',') } });
const lines = readFileSync(new URL('findings.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n');
const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

test.each(lines.map((line) => JSON.parse(line)).map((finding) => [finding.name, finding]))('%s', async (_name, finding) => {
  const { definition, collection, steps, answer, isRestless = false } = finding;
  const server = new Server(api, async () => {});
  const namespace = await api.namespace();
  if (definition) {
    await api.post(DEFINITIONS, definition);
    await server.await(collection.replace(NAMESPACE, namespace), ({ status }) => status === 200);
  }
  const side = new Side(server, finding, namespace);
  const replies = [];
  for (const step of steps) replies.push(await side.send(step));
  await side.clear();
  if (definition) {
    await server.remove(`${DEFINITIONS}/${definition.metadata.name}`);
    await server.await(`${DEFINITIONS}/${definition.metadata.name}`, ({ status }) => status === 404);
  }

  const seen = leavesOf(view(replies.at(-1), JSON.stringify(steps), isRestless));
  expect(Object.fromEntries(Object.keys(answer).map((path) => [path, seen[path] ?? 'nothing']))).toEqual(answer);
});
