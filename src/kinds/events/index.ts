// The newer form of the core group's Event: the same stored object, with some members renamed and stricter rules.
import { isEqual } from '../../base/json.ts';
import type { Event as CoreEvent } from '../../model/schema/types/core-v1.ts';
import type { Event, EventSeries } from '../../model/schema/types/events-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { atLeast, fields, immutable, orZero, required, satisfies } from '../../model/validation/rules.ts';
import { defineKind, type Kind } from '../../rest/kind.ts';
import { eventColumns, eventRules, subjectFields } from '../core/event.ts';

function toCore(event: Event): CoreEvent {
  const { regarding, note, reportingController = '', reportingInstance = '', series, ...rest } = event;
  const { deprecatedSource, deprecatedFirstTimestamp, deprecatedLastTimestamp, deprecatedCount, ...same } = rest;
  return {
    ...same,
    apiVersion: 'v1',
    involvedObject: regarding,
    message: note,
    reportingComponent: reportingController,
    reportingInstance,
    series: series && { ...series, count: series.count || undefined },
    source: deprecatedSource,
    firstTimestamp: deprecatedFirstTimestamp,
    lastTimestamp: deprecatedLastTimestamp,
    count: deprecatedCount,
  };
}

function fromCore(event: CoreEvent): Event {
  const { involvedObject, message, reportingComponent, reportingInstance, series, ...rest } = event;
  const { apiVersion: _, source, firstTimestamp, lastTimestamp, count, ...same } = rest;
  return {
    ...same,
    regarding: involvedObject,
    note: message,
    reportingController: reportingComponent || undefined,
    reportingInstance: reportingInstance || undefined,
    series: series && { ...series, count: series.count ?? 0 },
    deprecatedSource: source,
    deprecatedFirstTimestamp: firstTimestamp,
    deprecatedLastTimestamp: lastTimestamp,
    deprecatedCount: count,
  };
}

const UNSET = 'is only for events written through the core group, and must be left out';
const unset: Rule<unknown> = (field) => field.invalid(UNSET);

const series = fields<EventSeries>({ count: atLeast(2), lastObservedTime: required() });

const storedEvent = eventRules('reportingController');

/** Problems are reported under the members' names in the core group. */
const newEvent = fields<CoreEvent>({
  eventTime: required(),
  type: orZero(
    '',
    satisfies((type) => type === 'Normal' || type === 'Warning', 'must be Normal or Warning'),
  ),
  firstTimestamp: unset,
  lastTimestamp: unset,
  count: unset,
  source: satisfies(({ component, host }) => !component && !host, UNSET),
});

/** Only its series and its metadata can change. */
function validateUpdate(object: Field<Event>, old: Event): void {
  const stored = object.with(toCore(object.value));
  const before = toCore(old);
  immutable(stored, before, 'involvedObject', 'related', 'reason', 'message', 'type', 'action', 'eventTime');
  immutable(stored, before, 'source', 'firstTimestamp', 'lastTimestamp', 'count');
  immutable(object, old, 'reportingController', 'reportingInstance');
}

const event = defineKind<Event>({
  apiVersion: 'events.k8s.io/v1',
  kind: 'Event',
  resource: 'events',
  shortNames: ['ev'],
  isNamespaced: true,
  name: dnsSubdomain,
  checksNamesOnce: true,
  needsQualifiedFinalizers: true,
  createsOnUpdate: true,
  invalidGroup: '',

  validate(object, { old }) {
    const stored = object.with(toCore(object.value));
    storedEvent(stored);
    if (!old) newEvent(stored);
    if (!isEqual(object.value.series, old?.series)) object.at('series').check(series);
  },
  validateUpdate,
  deletion: { hasNoDependents: true },

  selectable: {
    ...subjectFields('regarding'),
    reason: ({ reason }) => reason ?? '',
    reportingController: ({ reportingController }) => reportingController ?? '',
    type: ({ type }) => type ?? '',
  },
  columns: eventColumns.map((column) => ({ ...column, cell: (object, now) => column.cell(toCore(object), now) })),
  storage: {
    expires: true,
    apiVersion: 'v1',
    toStored: toCore,
    fromStored: (objects) => (objects as CoreEvent[]).map(fromCore),
  },
});

export const eventsKinds: Kind[] = [event];
