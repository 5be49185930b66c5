// An Event is one stored object, served here and in events.k8s.io. This older form is checked only loosely.
import type { Event } from '../../model/schema/types/core-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { qualifiedName } from '../../model/validation/names.ts';
import { fields, required, satisfies } from '../../model/validation/rules.ts';
import { column, nameColumn, timeSince, WIDE } from '../../rest/columns.ts';
import { type Column, defineKind } from '../../rest/kind.ts';

const REFERENCE_FIELDS = ['kind', 'namespace', 'name', 'uid', 'apiVersion', 'resourceVersion', 'fieldPath'] as const;

const atMost = (bytes: number): Rule<string> =>
  satisfies((text) => Buffer.byteLength(text) <= bytes, `can have at most ${bytes} bytes`);

/** What an event with an `eventTime` must say. */
const timedEvent = fields<Event>({
  reportingInstance: required(atMost(128)),
  action: required(atMost(128)),
  reason: required(atMost(128)),
  message: atMost(1024),
});

function namespacesAgree({ metadata: { namespace }, involvedObject, eventTime }: Event): boolean {
  if (involvedObject.namespace) return Boolean(eventTime) || involvedObject.namespace === namespace;
  return namespace === 'default' || (Boolean(eventTime) && namespace === 'kube-system');
}

/** `reporterPath` is what the group calls `reportingComponent`. */
export const eventRules =
  (reporterPath: string): Rule<Event> =>
  (event) => {
    const subject = event.at('involvedObject').at('namespace');
    if (!namespacesAgree(event.value)) subject.with(subject.value ?? '').invalid('does not match event.namespace');
    if (!event.value.eventTime) return;
    event.child(reporterPath, event.value.reportingComponent).check(required(), qualifiedName);
    timedEvent(event);
  };

/** The selectable fields of the object that an event is about, under the name that its group gives that member. */
export function subjectFields<K extends string>(
  member: K,
): Record<string, (event: Record<K, Event['involvedObject']>) => string> {
  return Object.fromEntries(REFERENCE_FIELDS.map((name) => [`${member}.${name}`, (event) => event[member][name] ?? '']));
}

const firstSeen = (event: Event, now: number): string => timeSince(event.firstTimestamp ?? event.eventTime, now);

function lastSeen(event: Event, now: number): string {
  if (event.series) return timeSince(event.series.lastObservedTime, now);
  return event.lastTimestamp ? timeSince(event.lastTimestamp, now) : firstSeen(event, now);
}

function formatSubject({ involvedObject: { kind = '', name } }: Event): string {
  return name ? `${kind.toLowerCase()}/${name}` : kind.toLowerCase();
}

const componentOf = (event: Event): string => event.source.component || event.reportingComponent;

function formatSource(event: Event): string {
  const instance = event.source.host || event.reportingInstance;
  return instance ? `${componentOf(event)}, ${instance}` : componentOf(event);
}

export const eventColumns: readonly Column<Event>[] = [
  column('Last Seen', 'How long ago it last happened.', lastSeen),
  column('Type', 'Normal or Warning.', ({ type }) => type ?? ''),
  column('Reason', 'Why it happened, in one word.', ({ reason }) => reason ?? ''),
  column('Object', 'What it happened to.', formatSubject),
  column('Subobject', 'The part of the object.', ({ involvedObject }) => involvedObject.fieldPath ?? '', WIDE),
  column('Source', 'Who reported it.', formatSource, WIDE),
  column('Message', 'What happened.', ({ message }) => message?.trim() ?? ''),
  column('First Seen', 'How long ago it first happened.', firstSeen, WIDE),
  column('Count', 'How often it has happened.', ({ series, count }) => (series ? (series.count ?? 0) : (count ?? 1)), WIDE),
  { ...nameColumn, ...WIDE },
];

export const event = defineKind<Event>({
  apiVersion: 'v1',
  kind: 'Event',
  resource: 'events',
  shortNames: ['ev'],
  isNamespaced: true,
  createsOnUpdate: true,
  checksMetadataLast: true,

  validate: eventRules('reportingComponent'),
  deletion: { hasNoDependents: true },

  selectable: {
    ...subjectFields('involvedObject'),
    reason: ({ reason }) => reason ?? '',
    reportingComponent: ({ reportingComponent }) => reportingComponent,
    source: componentOf,
    type: ({ type }) => type ?? '',
  },
  columns: eventColumns,
  storage: { expires: true },
});
