// The Available condition of an APIService, which only the server sets.
import { formatTime } from '../../../model/codec/time.ts';
import type { APIService, APIServiceCondition } from '../../../model/schema/types/apiregistration-v1.ts';

export const API_SERVICES = 'apiservices.apiregistration.k8s.io';

export interface Availability {
  readonly status: 'True' | 'False';
  readonly reason: string;
  readonly message: string;
}

/** In the real server's words, so that servers of both kinds on one store do not rewrite each other's. */
export const LOCAL: Availability = { status: 'True', reason: 'Local', message: 'Local APIServices are always available' };

export const availableCondition = ({ status }: APIService): APIServiceCondition | undefined =>
  status.conditions?.find(({ type }) => type === 'Available');

export function setAvailability(service: APIService, availability: Availability, now: number): void {
  const current = availableCondition(service);
  if (current?.status === availability.status) Object.assign(current, availability);
  else if (current) Object.assign(current, availability, { lastTransitionTime: formatTime(now) });
  else {
    const added = { type: 'Available', lastTransitionTime: formatTime(now), ...availability };
    service.status.conditions = [...(service.status.conditions ?? []), added];
  }
}
