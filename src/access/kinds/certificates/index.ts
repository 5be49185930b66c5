import type { Kind } from '../../../rest/kind.ts';
import { podCertificateRequest } from './pod-request.ts';
import { certificateSigningRequest } from './signing-request.ts';
import { clusterTrustBundle } from './trust-bundle.ts';

export const certificatesKinds: Kind[] = [certificateSigningRequest, clusterTrustBundle, podCertificateRequest];
