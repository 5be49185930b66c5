// Whoever may write a Service could otherwise draw the traffic for any address to their own pods.

import type { Service } from '../../../model/schema/types/core-v1.ts';
import type { AdmissionPlugin } from '../../../rest/admission.ts';
import { refusal, written } from '../requests.ts';

export const denyServiceExternalIps = (): AdmissionPlugin => ({
  resources: ['services'],
  validate(request) {
    const had = new Set((request.old as Service | undefined)?.spec.externalIPs);
    const added = written<Service>(request)?.spec.externalIPs?.find((address) => !had.has(address));
    if (added !== undefined) throw refusal(request, `spec.externalIPs cannot gain ${added}: this cluster allows no new ones`);
  },
});
