// What a container may read about its own pod, in an environment variable or in a file.
import { BAD_CPU_DIVISOR } from '../../base/phrases/fields.ts';
import type { ObjectFieldSelector, ResourceFieldSelector } from '../../model/schema/types/core-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { qualifiedName } from '../../model/validation/names.ts';
import { fields, required } from '../../model/validation/rules.ts';

const IDENTITY = ['metadata.name', 'metadata.namespace', 'metadata.uid'];
const IN_FILES = ['metadata.annotations', 'metadata.labels', ...IDENTITY];
const IN_VARIABLES = [
  ...IDENTITY,
  'spec.nodeName',
  'spec.serviceAccountName',
  'status.hostIP',
  'status.hostIPs',
  'status.podIP',
  'status.podIPs',
];
const KNOWN_FIELDS = new Set([...IN_FILES, ...IN_VARIABLES, 'spec.restartPolicy', 'spec.schedulerName', 'status.phase']);
const ONE_KEY = /^metadata\.(annotations|labels)\['(.*)'\]$/s;

function fieldRefTo(allowed: string[]): Rule<ObjectFieldSelector> {
  return (field) => {
    const path = field.at('fieldPath');
    if (path.value === '') return path.required();
    if (field.value.apiVersion !== 'v1') return path.invalid('fields can only be named in apiVersion v1');
    const name = path.value === 'spec.host' ? 'spec.nodeName' : path.value;
    if (allowed.includes(name)) return;
    const [, map, key = ''] = ONE_KEY.exec(name) ?? [];
    if (map) qualifiedName(field.with(map === 'annotations' ? key.toLowerCase() : key));
    else if (KNOWN_FIELDS.has(name)) path.notSupported(allowed);
    else path.invalid(`must be one of ${allowed.join(', ')}, or one label or annotation, as in metadata.labels['app']`);
  };
}

export const variableFieldRef: Rule<ObjectFieldSelector> = fieldRefTo(IN_VARIABLES);
export const fileFieldRef: Rule<ObjectFieldSelector> = fieldRefTo(IN_FILES);

const RESOURCES = ['limits', 'requests'].flatMap((side) =>
  ['cpu', 'ephemeral-storage', 'memory'].map((name) => `${side}.${name}`),
);
const CPU_DIVISORS = ['1m', '1'];
const BYTE_DIVISORS = ['1', '1k', '1M', '1G', '1T', '1P', '1E', '1Ki', '1Mi', '1Gi', '1Ti', '1Pi', '1Ei'];

const isReadable = (resource: string): boolean =>
  RESOURCES.includes(resource) || /^(?:limits|requests)\.hugepages-/.test(resource);

const divisorSuitsResource: Rule<ResourceFieldSelector> = (field) => {
  const { resource, divisor } = field.value;
  const allowed = resource.endsWith('.cpu') ? CPU_DIVISORS : BYTE_DIVISORS;
  if (divisor !== '0' && isReadable(resource) && !allowed.includes(divisor))
    field
      .at('divisor')
      .invalid(allowed === CPU_DIVISORS ? BAD_CPU_DIVISOR : `for ${resource} it must be one of ${allowed.join(', ')}`);
};

const readableResource: Rule<string> = (field) => {
  if (!isReadable(field.value)) field.notSupported(RESOURCES);
};

export const variableResourceRef: Rule<ResourceFieldSelector> = fields(
  { resource: required(readableResource) },
  divisorSuitsResource,
);

/** A volume belongs to no one container, so it has to name one. */
export const fileResourceRef: Rule<ResourceFieldSelector> = (field) => {
  if (field.value.containerName) return variableResourceRef(field);
  field.at('containerName').required();
  divisorSuitsResource(field);
};
