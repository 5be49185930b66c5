// Says why a release has no such kind, and what to do about it.
import { suggestion } from '../../../base/suggest.ts';
import { compareVersions } from '../../../features/discovery/order.ts';
import { splitApiVersion } from '../../../model/object.ts';
import { isInRelease } from '../../../model/release/history.ts';
import type { Core } from '../../../rest/core.ts';
import type { Resource } from '../../../rest/resource.ts';
import { builtinKinds } from '../../kinds.ts';
import { error, type ObjectName, type Remark, skipped } from '../finding.ts';
import { type Manifest, whereIs } from '../input/manifests.ts';
import { memberOf } from '../locate.ts';
import { removalOf } from './former-apis.ts';

const groupOf = (apiVersion: string): string => splitApiVersion(apiVersion).group;

/** What became of a built-in API, or when it comes. Undefined for one that never was. */
function historyOf({ features: { release } }: Core, { apiVersion, kind }: ObjectName): string | undefined {
  const removal = removalOf(apiVersion, kind);
  if (removal) return `was removed in 1.${removal}`;
  const { group, version } = splitApiVersion(apiVersion);
  const declared = builtinKinds.find((each) => each.kind === kind && groupOf(each.apiVersion) === group);
  const { served, optional } = declared?.versions?.find((each) => each.version === version) ?? {};
  const history = served ?? optional;
  if (!history) return undefined;
  if (release > (history.until ?? release)) return `was removed in 1.${Number(history.until) + 1}`;
  if (!isInRelease(history, release)) return `is not served before 1.${history.since}`;
  const gate = declared?.needs ? ` and --feature-gates ${declared.needs}=true` : '';
  return `is off unless the cluster, and this check, have --runtime-config ${apiVersion}=true${gate}`;
}

function adviceOf(namesakes: readonly Resource[], kind: string): string {
  const [best] = namesakes.toSorted((a, b) => compareVersions(a.version, b.version));
  if (best) return `; use ${best.apiVersion}`;
  return kind === 'PodSecurityPolicy' ? "; use Pod Security's labels on namespaces" : '';
}

/** The manifest that is to bring this kind: its CRD, or the APIService of its version. */
function providerOf({ apiVersion, kind }: ObjectName, manifests: readonly Manifest[]): Manifest | undefined {
  const { group, version } = splitApiVersion(apiVersion);
  return manifests.findLast(({ id, object: { spec } }) => {
    if (memberOf(spec, 'group') !== group) return false;
    if (id.kind === 'APIService') return memberOf(spec, 'version') === version && Boolean(memberOf(spec, 'service'));
    return id.kind === 'CustomResourceDefinition' && memberOf(memberOf(spec, 'names'), 'kind') === kind;
  });
}

export function remarkOfUnserved(core: Core, id: ObjectName, manifests: readonly Manifest[], skipsUnknownKinds: boolean): Remark {
  const { apiVersion, kind } = id;
  const group = groupOf(apiVersion);
  const served = core.catalog.resources();
  const kin = served.filter((resource) => resource.group === group);
  if (group === 'kustomize.config.k8s.io')
    return skipped('a kustomization is not built here: pipe "kubectl kustomize" in', 'kind');

  const provider = providerOf(id, manifests);
  if (provider?.id.kind === 'APIService')
    return skipped(`the APIService ${provider.id.name} would judge it, and was not called`, 'apiVersion');
  // A CRD's group has a dot, and may have a kind that is built in too, as Knative's has Service.
  const isBuiltIn = !group.includes('.') || builtinKinds.some((each) => groupOf(each.apiVersion) === group);
  const named = (resources: Resource[]): Resource[] => resources.filter((resource) => resource.kind.kind === kind);
  const namesakes = named(kin).length > 0 || !isBuiltIn ? named(kin) : named(served).filter((each) => !each.kind.custom);
  const history = historyOf(core, id) ?? (namesakes.length > 0 ? 'is not served' : undefined);
  if (history) return error(`${apiVersion} ${kind} ${history}${adviceOf(namesakes, kind)}`, 'apiVersion');
  if (provider) return error(`its CRD at ${whereIs(provider)} is refused or serves no version, so there is no such kind`, 'kind');

  const hint = suggestion(kind, new Set((isBuiltIn ? served : kin).map((resource) => resource.kind.kind))) ?? '.';
  if (skipsUnknownKinds && !isBuiltIn) return skipped(`no CRD was given for ${kind} of ${apiVersion}`, 'kind');
  return error(
    `unknown kind ${kind} in ${apiVersion}${hint} If it is custom, put its CRD among the files or name it with --crds`,
    'kind',
  );
}
