import type { Kind } from '../kind.ts';
import { certificateSigningRequest } from './signing-request.ts';

export const certificatesKinds: Kind[] = [certificateSigningRequest];
