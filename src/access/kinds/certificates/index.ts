import type { Kind } from '../../../rest/kind.ts';
import { certificateSigningRequest } from './signing-request.ts';

export const certificatesKinds: Kind[] = [certificateSigningRequest];
