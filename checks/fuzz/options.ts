// The queries and headers that go with a request.
import type { JsonObject } from '../../src/base/json.ts';
import type { Random } from './random.ts';
import { JSON_TYPE, PROTOBUF_TYPE, UID, VERSION, YAML_TYPE } from './step.ts';

type Query = Record<string, string>;

const as = (kind: string, type = JSON_TYPE): string => `${type};as=${kind};v=v1;g=meta.k8s.io`;

/** Each parameter is there as often as its percentage says. */
function queryOf(random: Random, parameters: Record<string, [percent: number, ...values: string[]]>): Query {
  const given = Object.entries(parameters).filter(([, [percent]]) => random.chance(percent));
  return Object.fromEntries(given.map(([name, [, ...values]]) => [name, random.pick(values)]));
}

export function acceptOf(random: Random, percent: number, isList = false): string | undefined {
  const partial = `PartialObjectMetadata${isList ? 'List' : ''}`;
  const choices = [
    YAML_TYPE,
    `${PROTOBUF_TYPE},${JSON_TYPE}`,
    PROTOBUF_TYPE,
    as('Table'),
    as('Table'),
    as(partial),
    as(partial, PROTOBUF_TYPE),
  ];
  return random.chance(percent) ? random.pick(choices) : undefined;
}

export const writeQuery = (random: Random): Query =>
  queryOf(random, {
    dryRun: [12, 'All'],
    fieldManager: [40, 'one', 'two', 'kubectl'],
    fieldValidation: [15, 'Strict', 'Strict', 'Ignore', 'Warn'],
  });

export const listQuery = (random: Random): Query =>
  queryOf(random, {
    labelSelector: [
      40,
      'app',
      '!app',
      'app=web',
      'app!=web',
      'app in (web,a)',
      'app notin (a),!b',
      'a>1',
      'app=',
      'a b',
      'app in ()',
      '=a',
    ],
    limit: [20, '1', '0', '-1', 'a'],
    includeObject: [10, 'None', 'Object', 'Metadata'],
    resourceVersionMatch: [3, 'Exact', 'NotOlderThan'],
  });

export const FIELD_SELECTORS = [
  ...[
    'metadata.namespace!=a',
    'metadata.name==a',
    'spec.nodeName=',
    'status.phase=Pending',
    'type=Opaque',
    'spec.type!=ClusterIP',
  ],
  ...['involvedObject.kind=Pod', 'reason!=', 'status.replicas=0', 'spec.unschedulable=false', 'spec.a=a', 'a'],
];

export function deleteOptions(random: Random): JsonObject {
  const all: JsonObject = {
    gracePeriodSeconds: random.pick([0, 0, 100, 1000, -1]),
    propagationPolicy: random.pick(['Orphan', 'Background', 'Foreground', 'Foreground', 'a']),
    orphanDependents: random.chance(50),
    dryRun: random.pick([['All'], ['All'], ['a'], []]),
    preconditions: random.pick([{ uid: UID }, { uid: 'a' }, { resourceVersion: VERSION }, { resourceVersion: '1' }, {}]),
  };
  return Object.fromEntries(random.some(Object.entries(all), 22));
}

export const streamQuery = (random: Random): Query =>
  queryOf(random, {
    container: [40, 'app', 'a', ''],
    command: [50, 'a'],
    stdout: [50, 'true', 'false'],
    tailLines: [20, '1', '-1', 'a'],
    limitBytes: [15, '1', '0'],
    sinceSeconds: [15, '1', '0'],
    sinceTime: [15, '2020-01-02T03:04:05Z', 'a'],
    ports: [15, '80', '0', 'a'],
  });
