// What a PodCertificateRequest may ask for, and what a signer may answer. Loaded when the first one is written.
import { constants, createPublicKey, type KeyObject, verify, type X509Certificate } from 'node:crypto';
import { messageOf } from '../../../base/errors.ts';
import { isEqual } from '../../../base/json.ts';
import { itemsOf, readDer } from '../../../config/pki/der-reader.ts';
import { readSigningRequest } from '../../../config/pki/signing-request.ts';
import type {
  PodCertificateRequest as Request,
  PodCertificateRequestSpec as Spec,
  PodCertificateRequestStatus as Status,
} from '../../../model/schema/types/certificates-v1beta1.ts';
import { conditions } from '../../../model/validation/conditions.ts';
import type { Field } from '../../../model/validation/field.ts';
import { dnsSubdomain } from '../../../model/validation/names.ts';
import { all, between, fields, maxBytes, oneOf, required, satisfies } from '../../../model/validation/rules.ts';
import { isKubernetesSigner, signerName, userAnnotations } from '../../../model/validation/signers.ts';
import { readCertificates } from './pem.ts';

const MINUTE_MS = 60_000;
const HOUR_SECONDS = 3600;
const MAX_KEY_BYTES = 10 * 1024;
const MAX_CHAIN_BYTES = 100 * 1024;
const OUTCOMES = ['Issued', 'Denied', 'Failed'];
const STRONG_KEYS = ['ed25519', 'prime256v1', 'secp384r1', 'secp521r1', 'rsa3072', 'rsa4096'];
const HIDDEN = '<value omitted>';

const bytesOf = (base64: string | null | undefined): Buffer => Buffer.from(base64 ?? '', 'base64');
const uid = all<string>(satisfies(Boolean, 'must not be empty'), maxBytes(128));

const identity = fields<Spec>({
  signerName: required(signerName),
  unverifiedUserAnnotations: userAnnotations,
  podName: dnsSubdomain,
  podUID: uid,
  serviceAccountName: dnsSubdomain,
  serviceAccountUID: uid,
  nodeName: dnsSubdomain,
  nodeUID: uid,
});

/** Throws if it cannot be read. */
function keyOf({ stubPKCS10Request: stub, pkixPublicKey }: Spec): KeyObject {
  const der = stub ? itemsOf(itemsOf(readDer(bytesOf(stub)))[0])[2]?.bytes : bytesOf(pkixPublicKey);
  return createPublicKey({ key: der ?? '', format: 'der', type: 'spki' });
}

function strongKeyOf(spec: Spec): KeyObject {
  const key = keyOf(spec);
  const { namedCurve, modulusLength = '' } = key.asymmetricKeyDetails ?? {};
  if (STRONG_KEYS.includes(namedCurve ?? `${key.asymmetricKeyType}${modulusLength}`)) return key;
  throw new Error('its key must be Ed25519, ECDSA on P-256, P-384 or P-521, or RSA of 3,072 or 4,096 bits');
}

/** The requester shows that it has the private key: by signing the stub request, or else the pod's UID. */
function checkKey(spec: Field<Spec>): void {
  const { stubPKCS10Request: stub, pkixPublicKey: publicKey, proofOfPossession: proof, podUID } = spec.value;
  if (stub ? publicKey || proof : !publicKey || !proof)
    return void spec.with(HIDDEN).invalid('needs stubPKCS10Request, or else both pkixPublicKey and proofOfPossession');
  const names = ['stubPKCS10Request', 'pkixPublicKey', 'proofOfPossession'] as const;
  const oversized = names.find((name) => bytesOf(spec.value[name]).length > MAX_KEY_BYTES);
  if (oversized) return void spec.at(oversized).tooLong(MAX_KEY_BYTES);
  try {
    const key = strongKeyOf(spec.value);
    if (stub) return void readSigningRequest(bytesOf(stub));
    const padded = { key, ...(key.asymmetricKeyType === 'rsa' && { padding: constants.RSA_PKCS1_PSS_PADDING }) };
    if (!verify(key.asymmetricKeyType === 'ed25519' ? null : 'sha256', Buffer.from(podUID), padded, bytesOf(proof)))
      spec.child('proofOfPossession', HIDDEN).invalid("must be the pod's UID, signed with the key");
  } catch (error) {
    spec.child(stub ? 'stubPKCS10Request' : 'pkixPublicKey', HIDDEN).invalid(`cannot be used: ${messageOf(error)}`);
  }
}

export function checkSpec(spec: Field<Spec>): void {
  spec.check(identity);
  const days = isKubernetesSigner(spec.value.signerName) ? 1 : 91;
  spec.at('maxExpirationSeconds').check(between(HOUR_SECONDS, days * 24 * HOUR_SECONDS));
  checkKey(spec);
}

/** The first thing that is wrong with the times of an issued certificate. */
function timeFlaw(status: Status, leaf: X509Certificate, spec: Spec, now: number): [keyof Status, string] | undefined {
  const [from, to, refresh] = [Date.parse(leaf.validFrom), Date.parse(leaf.validTo), Date.parse(status.beginRefreshAt ?? '')];
  const seconds = (to - from) / 1000;
  if (Date.parse(status.notBefore ?? '') !== from) return ['notBefore', 'must be the time that the certificate has'];
  if (Math.abs(from - now) >= 5 * MINUTE_MS) return ['notBefore', "must be within 5 minutes of the server's time"];
  if (Date.parse(status.notAfter ?? '') !== to) return ['notAfter', 'must be the time that the certificate has'];
  if (seconds < HOUR_SECONDS || seconds > (spec.maxExpirationSeconds ?? 0))
    return ['certificateChain', 'must be valid for an hour at least, and for spec.maxExpirationSeconds at most'];
  if (Math.min(refresh - from, to - refresh) < 10 * MINUTE_MS)
    return ['beginRefreshAt', 'must be 10 minutes or more after notBefore, and as long before notAfter'];
  return undefined;
}

function checkIssued(status: Field<Status>, spec: Spec, now: number): void {
  const text = status.value.certificateChain ?? '';
  const chain = status.child('certificateChain', HIDDEN);
  if (Buffer.byteLength(text) > MAX_CHAIN_BYTES) return void chain.tooLong(MAX_CHAIN_BYTES);
  const [leaf = 'is missing', ...others] = readCertificates(text);
  if (typeof leaf === 'string') return void chain.invalid(`its first entry ${leaf}`);
  if (others.some((entry) => typeof entry === 'string')) return void chain.invalid('must hold only valid CERTIFICATE blocks');
  if (!(spec.stubPKCS10Request || spec.pkixPublicKey) || !leaf.publicKey.equals(keyOf(spec)))
    return void chain.invalid('must begin with a certificate for the key of the request');
  for (const name of leaf.subjectAltName?.split(', ') ?? []) {
    const isBadHost = name.startsWith('DNS:') && name.slice('DNS:'.length).split('.').includes('');
    if (isBadHost || (name.startsWith('email:') && !/^email:[^@\s]+@[^@\s]+$/.test(name)))
      chain.with(name).invalid('is not a well-formed name');
  }
  for (const name of ['notBefore', 'notAfter', 'beginRefreshAt'] as const) status.at(name).check(required());
  const flaw = status.scope.problems.length === 0 && timeFlaw(status.value, leaf, spec, now);
  if (flaw) status.at(flaw[0]).invalid(flaw[1]);
}

/** A request is answered once, with one condition. */
export function checkStatus(status: Field<Status>, old: Request, now: number): void {
  const list = status.at('conditions');
  let outcomes = 0;
  for (const [index, { type, status: holds }] of (list.value ?? []).entries()) {
    // The real server spells these paths with a dot before the bracket.
    const condition = list.child(`[${index}]`);
    if (!OUTCOMES.includes(type)) condition.child('type', type).notSupported(OUTCOMES);
    else {
      if (++outcomes > 1) condition.child('type', type).invalid(`only one of ${OUTCOMES.join(', ')} may be there`);
      condition.child('status', holds).check(oneOf('True'));
    }
  }
  list.check(conditions);
  if (status.scope.problems.length > 0 || isEqual(status.value, old.status)) return;
  const outcome = list.value?.[0]?.type;
  const whole = status.with(HIDDEN);
  if (old.status.conditions) whole.invalid('is immutable once the request is issued, denied or failed');
  else if (!outcome) whole.invalid(`may change only with one of the conditions ${OUTCOMES.join(', ')}`);
  else if (outcome === 'Issued') checkIssued(status, old.spec, now);
  else if (!isEqual(status.value, { conditions: list.value })) whole.invalid(`may hold only conditions when it is ${outcome}`);
}
