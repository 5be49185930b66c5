// Checks the codecs against Kubernetes' own round-trip fixtures: tarballs of `testdata/v1.34.0` and later from kubernetes/api, where
// every kind has every field set. Each kind that we know must go from JSON to the same protobuf bytes, and back.
//
//   npx tsx checks/vectors.ts path/to/api-1.34.tar.gz path/to/api-1.35.tar.gz …
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { messageOf } from '../src/base/errors.ts';
import { decodeJson } from '../src/model/codec/decode.ts';
import { encodeEnveloped, unwrap } from '../src/model/codec/envelope.ts';
import { stringifyJson } from '../src/model/codec/json.ts';
import { decodeProtobuf } from '../src/model/codec/protobuf.ts';
import { namedSchema } from '../src/model/schema/builtin.ts';
import { kindTypeName } from '../src/model/schema/facts.ts';

/** Returns whether the kind is one that we know. */
function check(stem: string, release: number): boolean {
  const { apiVersion, kind, message } = unwrap(readFileSync(`${stem}.pb`));
  const name = kindTypeName(apiVersion, kind) ?? (apiVersion === 'v1' && kindTypeName('meta.k8s.io/v1', kind));
  if (!name) return false;
  const schema = namedSchema(name, release);
  const json = stringifyJson(JSON.parse(readFileSync(`${stem}.json`, 'utf8')), true);
  const object = decodeJson<object>(schema, readFileSync(`${stem}.json`), assert.fail);
  assert.equal(stringifyJson(object, true), json);
  assert.ok(encodeEnveloped(apiVersion, kind, schema, object).equals(readFileSync(`${stem}.pb`)), 'the protobuf bytes differ');
  assert.equal(stringifyJson({ kind, apiVersion, ...decodeProtobuf<object>(schema, message) }, true), json);
  return true;
}

/** The release is in the tarball's name. */
function checkAll(tarball: string): boolean {
  const release = Number(/1\.(\d+)/.exec(basename(tarball))?.[1]);
  const folder = mkdtempSync(join(tmpdir(), 'vectors-'));
  const counts = { matched: 0, failed: 0, 'not served': 0 };
  try {
    execFileSync('tar', ['-xzf', tarball, '-C', folder]);
    // The `after_roundtrip` files show what later releases make of these fixtures.
    for (const file of readdirSync(folder).filter((name) => name.endsWith('.pb') && !name.includes('after_roundtrip'))) {
      try {
        counts[check(join(folder, file.slice(0, -'.pb'.length)), release) ? 'matched' : 'not served']++;
      } catch (error) {
        counts.failed++;
        console.error(`${file}: ${messageOf(error).slice(0, 600)}`);
      }
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
  const outcomes = Object.entries(counts).map(([outcome, count]) => `${count} ${outcome}`);
  console.log(`1.${release}: ${outcomes.join(', ')}`);
  return counts.failed === 0 && counts.matched > 0;
}

const tarballs = process.argv.slice(2);
if (tarballs.length === 0) {
  console.error('usage: tsx checks/vectors.ts TARBALL…');
  process.exit(2);
}
process.exitCode = tarballs.map(checkAll).every(Boolean) ? 0 : 1;
