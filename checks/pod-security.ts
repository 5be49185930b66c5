// Checks Pod Security against Kubernetes' own fixtures: a tarball of `test/testdata` from kubernetes/pod-security-admission,
// whose pods lie in LEVEL/VERSION/pass and LEVEL/VERSION/fail.
//
//   npx tsx checks/pod-security.ts path/to/pod-security.tar.gz
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { violationsOf } from '../src/features/admission/plugins/pod-security/controls.ts';
import { pod as podKind } from '../src/kinds/core/pod.ts';
import { conform } from '../src/model/codec/decode.ts';
import { parseYaml } from '../src/model/codec/yaml.ts';
import { builtinSchema } from '../src/model/schema/builtin.ts';
import type { Pod } from '../src/model/schema/types/core-v1.ts';

const [tarball] = process.argv.slice(2);
if (!tarball) {
  console.error('usage: tsx checks/pod-security.ts TARBALL');
  process.exit(2);
}
const folder = mkdtempSync(join(tmpdir(), 'pod-security-'));
const counts = { right: 0, wrong: 0 };
try {
  execFileSync('tar', ['-xzf', tarball, '-C', folder]);
  for (const file of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
    const [, level, minor, verdict] = /(baseline|restricted)\/v1\.(\d+)\/(pass|fail)\/.*\.yaml$/.exec(file) ?? [];
    if (level !== 'baseline' && level !== 'restricted') continue;
    const pod = conform<Pod>(builtinSchema('v1', 'Pod'), parseYaml(readFileSync(join(folder, file))));
    podKind.defaults?.(pod);
    const violations = violationsOf(pod, { level, version: Number(minor), title: level });
    const isRight = (violations.length === 0) === (verdict === 'pass');
    counts[isRight ? 'right' : 'wrong']++;
    if (!isRight) console.error(`${file}: ${violations.map(({ name }) => name).join(', ') || 'it passed'}`);
  }
} finally {
  rmSync(folder, { recursive: true });
}
console.log(`${counts.right} verdicts right, ${counts.wrong} wrong`);
process.exitCode = counts.wrong > 0 || counts.right === 0 ? 1 : 0;
