// Checks manifests against one or more releases, and puts together what each had to say.
import { ConfigurationError } from '../../base/errors.ts';
import { checkRelease, parameterKindOf, type Settings } from './cluster/rehearsal.ts';
import type { Finding, Report } from './finding.ts';
import { Files } from './input/files.ts';
import { contentsOf, type Manifest } from './input/manifests.ts';
import { memberOf } from './locate.ts';
import { secretKeeper } from './secrets.ts';

export interface Request extends Settings {
  readonly paths: readonly string[];
  /** Files of which only the CRDs count. */
  readonly crds: readonly string[];
  /** Files of what the cluster has already. */
  readonly with: readonly string[];
  /** Minor numbers, the oldest first. */
  readonly releases: readonly number[];
  readonly skipsOtherFiles: boolean;
}

const isDefinition = ({ id }: Manifest): boolean => id.kind === 'CustomResourceDefinition';

/** A cluster's CRDs are many and large, and validating them would take most of the time. */
function withoutUnusedDefinitions(present: readonly Manifest[], input: readonly Manifest[]): Manifest[] {
  const kinds = new Set([...input.map(({ id }) => id.kind), ...[...present, ...input].map(parameterKindOf)]);
  const isUsed = ({ object }: Manifest): boolean => kinds.has(memberOf(memberOf(object.spec, 'names'), 'kind'));
  return present.filter((manifest) => !isDefinition(manifest) || isUsed(manifest));
}

/** Throws a ConfigurationError for a wrong request. */
export async function check(request: Request): Promise<Report> {
  const reader = new Files();
  const files = await reader.read(request.paths, request.skipsOtherFiles);
  const input = contentsOf(files);
  const isBroken = input.findings.some(({ severity }) => severity === 'error');
  // A pipe whose first command has failed must not pass.
  if (input.manifests.length === 0 && !isBroken && !request.skipsOtherFiles) {
    const [why] = input.findings.map(({ file, message }) => `; ${file}: ${message}`);
    throw new ConfigurationError(`found no objects to check${why ?? ''}`);
  }
  const [withFiles, crdFiles] = [await reader.read(request.with, false), await reader.read(request.crds, false)];
  const [others, crds] = [contentsOf(withFiles), contentsOf(crdFiles)];
  if (crdFiles.length > 0 && crds.findings.length === 0 && ![...crds.manifests, ...input.manifests].some(isDefinition))
    throw new ConfigurationError(`--crds: found no CustomResourceDefinition in ${request.crds.join(', ')}`);
  const present = withoutUnusedDefinitions([...others.manifests, ...crds.manifests.filter(isDefinition)], input.manifests);
  const inAll = [...input.findings, ...[...others.findings, ...crds.findings].filter(({ severity }) => severity === 'error')];

  const keepSecrets = secretKeeper([...input.manifests, ...others.manifests]);
  const merged = new Map<string, Finding & { releases: string[] }>();
  for (const release of request.releases) {
    for (const finding of [...inAll, ...(await checkRelease(release, present, input.manifests, request))]) {
      const key = JSON.stringify(finding);
      const entry = merged.get(key) ?? { ...keepSecrets(finding), releases: [] };
      merged.set(key, entry);
      if (entry.releases.at(-1) !== `1.${release}`) entry.releases.push(`1.${release}`);
    }
  }

  const ranks = new Map([...files, ...withFiles, ...crdFiles].map(({ name }, rank) => [name, rank]));
  const rankOf = ({ file }: Finding): number => ranks.get(file) ?? 0;
  return {
    releases: request.releases.map((release) => `1.${release}`),
    files: files.filter(({ whySkipped }) => !whySkipped).length,
    objects: input.manifests.length,
    findings: [...merged.values()].sort((a, b) => rankOf(a) - rankOf(b) || a.line - b.line || a.column - b.column),
  };
}
