// Dynamic allocation of devices.
import type { Kind } from '../../rest/kind.ts';
import { deviceClass } from './device-class.ts';
import { deviceTaintRule } from './device-taint-rule.ts';
import { resourceClaim } from './resource-claim.ts';
import { resourceClaimTemplate } from './resource-claim-template.ts';
import { resourceSlice } from './resource-slice.ts';

export const resourceKinds: Kind[] = [deviceClass, deviceTaintRule, resourceClaim, resourceClaimTemplate, resourceSlice];
