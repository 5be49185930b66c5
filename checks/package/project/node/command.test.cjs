const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const { mkdtempSync } = require('node:fs');
const { join } = require('node:path');
const { test } = require('node:test');
const { flagsIn } = require('../tour.cjs');

const PROJECT = join(__dirname, '..');

function pinnace(...args) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [join(PROJECT, 'node_modules/.bin/pinnace'), ...args]);
  assert.equal(status, 0, String(stderr));
  return String(stdout);
}

test('every part of the command loads, and its store and snapshot are sound', () => {
  const folder = mkdtempSync(join(PROJECT, 'tour-'));
  const flags = Object.entries(flagsIn(folder)).map(([name, value]) => `--${name}=${value}`);
  pinnace('exec', `--manifests=${PROJECT}/config`, ...flags, '--', process.execPath, join(__dirname, 'visitor.cjs'));
  pinnace('snapshot', 'save', `${folder}/snapshot`, `--data-dir=${folder}/data`);
  assert.match(pinnace('verify', `${folder}/snapshot`), /is sound/);
});
