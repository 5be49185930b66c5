// Joins what Go's structs say (order, pointers, omitempty, protobuf numbers) with what OpenAPI says (list types, enums, defaults).
// The result has the form that src/model/schema/facts.ts describes.

import { isOmittedWhenEmpty } from './go-types.mjs';

const META = 'k8s.io/apimachinery/pkg/apis/meta/v1';
const EXTENSIONS = 'k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1';

/** Structs with a wire form of their own, which the codecs know by these names. */
const SPECIAL_STRUCTS = {
  [`${META}.Time`]: 'time',
  [`${META}.MicroTime`]: 'microTime',
  [`${META}.FieldsV1`]: 'fieldSet',
  'k8s.io/apimachinery/pkg/api/resource.Quantity': 'quantity',
  'k8s.io/apimachinery/pkg/util/intstr.IntOrString': 'intOrString',
  'k8s.io/apimachinery/pkg/runtime.RawExtension': 'rawObject',
  [`${EXTENSIONS}.JSON`]: 'rawJson',
  [`${EXTENSIONS}.JSONSchemaPropsOrArray`]: 'schemaOrSchemas',
  [`${EXTENSIONS}.JSONSchemaPropsOrBool`]: 'schemaOrBoolean',
  [`${EXTENSIONS}.JSONSchemaPropsOrStringArray`]: 'schemaOrNames',
};
const SCALARS = { bool: 'boolean', int: 'int32', float64: 'number', interface: 'rawJson' };
const SAME_AS = { [`${EXTENSIONS}beta1.JSONSchemaProps`]: `${EXTENSIONS}.JSONSchemaProps` };
/** Lists that protobuf wraps in a message. */
const WRAPPED_LISTS = ['AttestationValue', 'ExtraValue', 'Verbs'];

/** Types that are used on the wire but that no path of the newest binary mentions. */
const EXTRA_ROOTS = {
  [META]: ['Table', 'PartialObjectMetadataList', 'CreateOptions', 'UpdateOptions', 'PatchOptions', 'GetOptions', 'ListOptions'],
  [EXTENSIONS]: ['ConversionReview'],
  [`${EXTENSIONS}beta1`]: ['CustomResourceDefinition'],
  'k8s.io/api/discovery/v1beta1': ['EndpointSlice'],
  'k8s.io/apimachinery/pkg/version': ['Info'],
  'k8s.io/api/admission/v1': ['AdmissionReview'],
  'k8s.io/api/apidiscovery/v2': ['APIGroupDiscoveryList'],
  'k8s.io/api/core/v1': [
    'RangeAllocation',
    'PodAttachOptions',
    'PodExecOptions',
    'PodPortForwardOptions',
    'PodProxyOptions',
    'ServiceProxyOptions',
    'NodeProxyOptions',
  ],
  'k8s.io/api/admissionregistration/v1': ['MutatingAdmissionPolicyList', 'MutatingAdmissionPolicyBindingList'],
  'k8s.io/api/certificates/v1': ['ClusterTrustBundleList', 'PodCertificateRequestList'],
  'k8s.io/api/certificates/v1beta1': ['PodCertificateRequestList'],
  'k8s.io/api/resource/v1': ['DeviceTaintRuleList'],
  'k8s.io/api/storagemigration/v1': ['StorageVersionMigrationList'],
  'k8s.io/api/flowcontrol/v1beta2': ['FlowSchemaList', 'PriorityLevelConfigurationList'],
  'k8s.io/api/flowcontrol/v1beta3': ['FlowSchemaList', 'PriorityLevelConfigurationList'],
};
/** Of the packages that OpenAPI does not describe, those whose group is not their name with `.k8s.io`. */
const EXTRA_API_VERSIONS = {
  'flowcontrol-v1beta2': 'flowcontrol.apiserver.k8s.io/v1beta2',
  'flowcontrol-v1beta3': 'flowcontrol.apiserver.k8s.io/v1beta3',
};

function splitName(goName) {
  const dot = goName.lastIndexOf('.');
  const path = goName.slice(0, dot).split('/');
  return { id: path.slice(-2).join('-'), prefix: ['io.k8s', ...path.slice(1)].join('.'), name: goName.slice(dot + 1) };
}

/** The betas that earlier releases serve are described as their v1 is. */
export function openApiName(goName) {
  const { prefix, name } = splitName(goName);
  return `${prefix.replace(/(?<=flowcontrol\.v1)beta\d$/, '')}.${name}`;
}

/** The structs of every kind in the OpenAPI definitions, and the extra ones. */
export function rootsOf(structs, definitions) {
  const served = [...structs.keys()].filter((goName) => {
    const { prefix, name } = splitName(goName);
    return goName.startsWith('k8s.io/') && definitions[`${prefix}.${name}`]?.['x-kubernetes-group-version-kind'];
  });
  return [...served, ...Object.entries(EXTRA_ROOTS).flatMap(([path, names]) => names.map((name) => `${path}.${name}`))];
}

/** `historyOf` tells how a field differed in earlier releases. */
export function collectFacts({ fieldsOf, definitionOf }, roots, historyOf) {
  const packages = {};

  function typeText(type, from, inherited) {
    if (type.kind === 'pointer') return typeText(type.element, from);
    if (type.kind === 'map') return `map[string]${typeText(type.element, from)}`;
    if (type.kind === 'slice') return type.element.kind === 'uint8' ? 'bytes' : `[]${typeText(type.element, from)}`;
    if (type.kind !== 'struct') return SCALARS[type.kind] ?? type.kind;
    if (SPECIAL_STRUCTS[type.name]) return SPECIAL_STRUCTS[type.name];
    const { id, name } = visit(SAME_AS[type.name] ?? type.name, inherited);
    return id === from ? name : `${id}.${name}`;
  }

  function describeField(field, owner, from, definition) {
    const { name: goName, tags, type } = field;
    const [name] = tags.json;
    const number = tags.protobuf && Number(tags.protobuf[1]);
    if (name === '') return [goName, { type: typeText(type, from, definition), number, inline: true }];
    const property = definition?.properties?.[name] ?? {};
    const text = typeText(type, from);
    const facts = {
      type: text,
      number,
      pointer: type.kind === 'pointer' || undefined,
      omitEmpty: isOmittedWhenEmpty(field) || undefined,
      wrapped: WRAPPED_LISTS.includes((type.kind === 'map' ? type.element : type).name) || undefined,
      required: definition?.required?.includes(name) || undefined,
      default: property.default,
      enum: (property.items ?? property.additionalProperties ?? property).enum,
      listType: property['x-kubernetes-list-type'],
      keys: property['x-kubernetes-list-map-keys'],
      mapType: property['x-kubernetes-map-type'],
      patch: tags.patchStrategy?.join(','),
      patchKey: tags.patchMergeKey?.[0],
      ...historyOf?.(owner, field),
    };
    return [name, facts];
  }

  /** An inlined struct has no definition of its own: its properties are among those of the struct around it. */
  function visit(goName, inherited) {
    const { id, prefix, name } = splitName(goName);
    packages[id] ??= { prefix, apiVersion: EXTRA_API_VERSIONS[id], types: {} };
    const found = packages[id];
    if (found.types[name]) return { id, name };
    const own = definitionOf(goName);
    const [kind] = own?.['x-kubernetes-group-version-kind'] ?? [];
    if (kind && id !== 'meta-v1') found.apiVersion ??= kind.group ? `${kind.group}/${kind.version}` : kind.version;
    const facts = { mapType: own?.['x-kubernetes-map-type'], unions: own?.['x-kubernetes-unions'] };
    facts.isDescribed = Boolean(own ?? inherited);
    found.types[name] = facts;
    // An empty struct has no field table by which to find it.
    const fields = (fieldsOf(goName) ?? []).filter(({ tags }) => tags.json && tags.json[0] !== '-');
    facts.fields = Object.fromEntries(fields.map((field) => describeField(field, goName, id, own ?? inherited)));
    return { id, name };
  }

  for (const goName of roots) if (fieldsOf(goName)) visit(goName);
  for (const [id, found] of Object.entries(packages)) found.apiVersion ??= id.replace('-', '.k8s.io/');
  return packages;
}
