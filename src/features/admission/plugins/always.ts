// The two plugins with a fixed answer. Upstream has deprecated both.

import type { AdmissionPlugin, AdmissionRequest } from '../../../rest/admission.ts';
import { refusal } from '../requests.ts';

/** It has no objection, and overrules nobody who has one. */
export const alwaysAdmit = (): AdmissionPlugin => ({ resources: [], mutate() {}, validate() {} });

function deny(request: AdmissionRequest): never {
  throw refusal(request, 'the admission plugin AlwaysDeny refuses every change');
}

export const alwaysDeny = (): AdmissionPlugin => ({ mutate: deny, validate: deny });
