import type { Kind } from '../../rest/kind.ts';
import { ingress } from './ingress.ts';
import { ingressClass } from './ingress-class.ts';
import { ipAddress } from './ip-address.ts';
import { networkPolicy } from './network-policy.ts';
import { serviceCidr } from './service-cidr.ts';

export const networkingKinds: Kind[] = [ingress, ingressClass, ipAddress, networkPolicy, serviceCidr];
