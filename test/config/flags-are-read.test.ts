import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { serverFlags } from '../../src/config/flags.ts';

/** Each has one valid value, so checking it is all that there is to do. */
const ONLY_CHECKED = ['storage-backend', 'audit-log-version', 'audit-webhook-version'];

const source = readdirSync('src', { recursive: true })
  .filter((path) => path.endsWith('.ts') && !/^config.flags|\.test\.ts$/.test(path))
  .map((path) => readFileSync(`src/${path}`, 'utf8'))
  .join('\n');

/** The two audit backends share their code, which puts the backend's name into the flag's. */
const isRead = (name) =>
  new RegExp(`'${name}'|flags\\.${name}\\b|\`${name.replace(/^audit-(log|webhook)-/, 'audit-\\$\\{[^}]+\\}-')}\``).test(source);

test('a flag that is listed as working is read by the server', () => {
  const working = Object.keys(serverFlags).filter((name) => !serverFlags[name].note && !serverFlags[name].refusal);
  expect(working.filter((name) => !isRead(name)).sort()).toEqual(ONLY_CHECKED.toSorted());
});
