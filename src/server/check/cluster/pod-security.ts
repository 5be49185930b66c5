// Pod Security says all in one sentence. This gives each part of the pod that it names a remark of its own.
import { getMember, type Json } from '../../../base/json.ts';
import { formatPath, type Path } from '../../../model/codec/decode-error.ts';
import type { Remark, Severity } from '../finding.ts';
import type { Manifest } from '../input/manifests.ts';
import { memberOf } from '../locate.ts';

/** What each control is about, in a container or in the pod's spec. */
const FIELDS: Readonly<Record<string, string>> = {
  'forbidden AppArmor profile': 'securityContext.appArmorProfile',
  'non-default capabilities': 'securityContext.capabilities.add',
  'unrestricted capabilities': 'securityContext.capabilities',
  hostPort: 'ports',
  privileged: 'securityContext.privileged',
  procMount: 'securityContext.procMount',
  seLinuxOptions: 'securityContext.seLinuxOptions',
  seccompProfile: 'securityContext.seccompProfile',
  hostProcess: 'securityContext.windowsOptions.hostProcess',
  'allowPrivilegeEscalation != false': 'securityContext.allowPrivilegeEscalation',
  'runAsNonRoot != true': 'securityContext.runAsNonRoot',
  'runAsUser=0': 'securityContext.runAsUser',
};

/** Where in the pod's spec to look for something of that name. */
const LISTS: Readonly<Record<string, readonly Path[]>> = {
  container: [['containers'], ['initContainers'], ['ephemeralContainers']],
  volume: [['volumes']],
  sysctl: [['securityContext', 'sysctls']],
};

const TEMPLATES: Readonly<Record<string, Path>> = {
  Pod: [],
  PodTemplate: ['template'],
  CronJob: ['spec', 'jobTemplate', 'spec', 'template'],
};

const VIOLATION = /(.+?) \((.*?)\)(?:, |$)/gs;
const OFFENDER = /(container|volume|sysctl|annotation) "([^"]*)"|^the pod|(host\w+)=true/g;

const itemsOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);

function pathsOf({ object, id }: Manifest, control: string, offenders: string): Path[] {
  const template = getMember(TEMPLATES, id.kind) ?? ['spec', 'template'];
  const spec = [...template, 'spec'];
  const valueAt = (path: Path): Json | undefined => path.reduce<Json | undefined>(memberOf, object);
  const field = getMember(FIELDS, control)?.split('.') ?? [];

  function within(path: Path): Path {
    if (control === 'hostPath volumes') return [...path, 'hostPath'];
    const port =
      control === 'hostPort' ? itemsOf(valueAt([...path, 'ports'])).findIndex((each) => memberOf(each, 'hostPort')) : -1;
    return [...path, ...field, ...(port < 0 ? [] : [port, 'hostPort'])];
  }

  const paths = [...offenders.matchAll(OFFENDER)].flatMap(([, noun, name = '', setting]): Path[] => {
    if (!noun) return [[...spec, ...(setting ? [setting] : field)]];
    if (noun === 'annotation') return [[...template, 'metadata', 'annotations', name]];
    return (LISTS[noun] ?? []).flatMap((list) => {
      const at = itemsOf(valueAt([...spec, ...list])).findIndex((item) => memberOf(item, 'name') === name);
      return at < 0 ? [] : [within([...spec, ...list, at])];
    });
  });
  return paths.length > 0 ? paths : [spec];
}

export function remarksOfPodSecurity(manifest: Manifest, severity: Severity, text: string): Remark[] {
  const start = text.indexOf('": ') + '": '.length;
  return [...text.slice(start).matchAll(VIOLATION)].flatMap(([, control = '', offenders = '']) => {
    const message = `${text.slice(0, start)}${control} (${offenders})`;
    return pathsOf(manifest, control, offenders).map((path) => ({ severity, message, path, field: formatPath(path) }));
  });
}
