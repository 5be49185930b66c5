// Checks manifests against one or more releases, and puts together what each had to say.
import { ConfigurationError } from '../../base/errors.ts';
import { checkRelease, type Settings } from './cluster/rehearsal.ts';
import type { Finding, Report } from './finding.ts';
import { Files } from './input/files.ts';
import { contentsOf, type Manifest } from './input/manifests.ts';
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
  const present = [...others.manifests, ...crds.manifests.filter(isDefinition)];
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
