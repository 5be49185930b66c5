// KMS v2. A plugin wraps one random seed, which is stored with every value. Each value has a key of its own, derived from that seed.
// The field numbers are those of Kubernetes' KeyManagementService and EncryptedObject.
import { createHmac, randomBytes, randomUUID } from 'node:crypto';
import { internalError, messageOf } from '../../base/errors.ts';
import type { Logger } from '../../base/log/logger.ts';
import type { Clock } from '../../base/runtime/clock.ts';
import { encodeFrame, Fields, FRAME_HEADER_BYTES, type Message } from '../../http/grpc/wire.ts';
import { isDnsSubdomain } from '../../model/validation/names.ts';
import { ciphers, type Provider, type RemoteKeys, startsWith } from './providers.ts';
import { ENCRYPTED } from './sealing.ts';

const SEED_BYTES = 32;
const SALT_BYTES = 32;
/** What the plugin has wrapped: the key itself, as up to 1.28, or a seed. */
const [WRAPPED_KEY, WRAPPED_SEED] = [0, 1];
/** kube-apiserver refuses to read a value that goes past these. */
const [MAX_KEY_ID_BYTES, MAX_WRAPPED_BYTES, MAX_ANNOTATION_BYTES] = [1024, 1024, 32 << 10];
const [HEALTHY_FOR_MS, UNHEALTHY_FOR_MS] = [20_000, 3000];
/** Writes go on for this long after the plugin last named the seed's key as its current one. */
const SEED_LIFETIME_MS = 3 * 60_000;
const { aesgcm } = ciphers;

export interface KmsSettings {
  readonly name: string;
  readonly socket: string;
  readonly timeoutMs: number;
}

interface Wrapping {
  readonly keyId: string;
  readonly wrapped: Buffer;
  readonly annotations: Message[];
}

const annotationsIn = (entries: Fields[]): Message[] => entries.map((entry) => ({ 1: entry.text(1), 2: entry.bytes(2) }));
const nameOf = (keyId: string, wrapped: Buffer): string => `${wrapped.toString('base64')} ${keyId}`;

/** HKDF-Expand with SHA-256, whose first block is all that is needed. Node's own HKDF cannot leave out the extraction. */
const deriveKey = (seed: Buffer, salt: Buffer): Buffer => createHmac('sha256', seed).update(salt).update(Buffer.of(1)).digest();

export class KmsProvider implements Provider, RemoteKeys {
  readonly prefix: string;
  readonly fingerprint: string;
  readonly remote: RemoteKeys = this;
  readonly #settings: KmsSettings;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #prefixBytes: Buffer;
  /** For each wrapped secret that was met: the secret, the call that is under way, or why that failed. */
  readonly #secrets = new Map<string, Buffer | Promise<void> | string>();
  readonly #retries = new Set<string>();
  #current: (Wrapping & { readonly seed: Buffer }) | undefined;
  #usableUntil = 0;
  #health: { readonly verdict: Promise<void>; until: number } | undefined;
  #complaint = '';

  constructor(settings: KmsSettings, { clock, log }: { clock: Clock; log: Logger }) {
    this.#settings = settings;
    this.#clock = clock;
    this.#log = log;
    this.prefix = this.fingerprint = `${ENCRYPTED}kms:v2:${settings.name}:`;
    this.#prefixBytes = Buffer.from(this.prefix);
  }

  get keyId(): string | undefined {
    return this.#current?.keyId;
  }

  keyIdOf(stored: Buffer): string {
    return this.#envelopeOf(stored)?.text(2) ?? '';
  }

  prepareToSeal(): Promise<void> | undefined {
    if (this.#clock.now() < this.#usableUntil) return undefined;
    return this.checkHealth().catch((error) => {
      if (this.#clock.now() >= this.#usableUntil) throw internalError(`nothing was stored, as ${messageOf(error)}`);
    });
  }

  seal(plain: Buffer, context: string): Buffer {
    if (!this.#current) throw internalError(`the KMS plugin ${this.#settings.name} has given no key yet`);
    const { seed, keyId, wrapped, annotations } = this.#current;
    const [salt, nonce] = [randomBytes(SALT_BYTES), randomBytes(aesgcm.nonceLength)];
    const data = Buffer.concat([salt, nonce, ...aesgcm.encrypt(deriveKey(seed, salt), nonce, plain, context)]);
    const envelope = encodeFrame({ 1: data, 2: keyId, 3: wrapped, 4: annotations, 5: WRAPPED_SEED });
    return Buffer.concat([this.#prefixBytes, envelope.subarray(FRAME_HEADER_BYTES)]);
  }

  prepareToOpen(stored: Buffer, isRetry = false): Promise<void> | undefined {
    const envelope = this.#envelopeOf(stored);
    if (!envelope) return undefined;
    const name = nameOf(envelope.text(2), envelope.bytes(3));
    const known = this.#secrets.get(name);
    if (known instanceof Promise) return known;
    if (known !== undefined && !(isRetry && typeof known === 'string' && !this.#retries.has(name))) return undefined;
    const request = { 1: envelope.bytes(3), 2: randomUUID(), 3: envelope.text(2), 4: annotationsIn(envelope.messages(4)) };
    const asking = this.#call('Decrypt', request).then(
      (reply) => void this.#secrets.set(name, Buffer.from(reply.bytes(1))),
      (error) => void this.#secrets.set(name, messageOf(error)),
    );
    // While a retry is under way the key still counts as failed, so that nobody else waits for it.
    if (known === undefined) this.#secrets.set(name, asking);
    else this.#retries.add(name);
    return asking.finally(() => this.#retries.delete(name));
  }

  open(stored: Buffer, context: string): Buffer | undefined {
    const envelope = this.#envelopeOf(stored);
    const secret = envelope && this.#secrets.get(nameOf(envelope.text(2), envelope.bytes(3)));
    if (!envelope || !Buffer.isBuffer(secret)) return undefined;
    const data = envelope.bytes(1);
    const start = envelope.number(5) === WRAPPED_KEY ? 0 : SALT_BYTES;
    const key = start === 0 ? secret : deriveKey(secret, data.subarray(0, start));
    const end = start + aesgcm.nonceLength;
    try {
      return Buffer.concat(aesgcm.decrypt(key, data.subarray(start, end), data.subarray(end), context));
    } catch {
      return undefined;
    }
  }

  problemWith(stored: Buffer): string | undefined {
    const envelope = this.#envelopeOf(stored);
    const known = envelope && this.#secrets.get(nameOf(envelope.text(2), envelope.bytes(3)));
    return typeof known === 'string' ? `the KMS plugin ${this.#settings.name} did not unwrap its key: ${known}` : undefined;
  }

  checkHealth(): Promise<void> {
    if (this.#health && this.#clock.now() < this.#health.until) return this.#health.verdict;
    const settle = (complaint: string): void => {
      health.until = this.#clock.now() + (complaint ? UNHEALTHY_FOR_MS : HEALTHY_FOR_MS);
      const isNews = complaint !== this.#complaint;
      this.#complaint = complaint;
      if (!complaint) return;
      if (isNews) this.#log.error('A KMS plugin is not healthy', { name: this.#settings.name, err: complaint });
      throw new Error(`the KMS plugin ${this.#settings.name} is not healthy: ${complaint}`);
    };
    const verdict: Promise<void> = this.#askStatus()
      .then(() => '', messageOf)
      .then(settle);
    const health = { verdict, until: Number.POSITIVE_INFINITY };
    this.#health = health;
    return verdict;
  }

  async #askStatus(): Promise<void> {
    const status = await this.#call('Status', {});
    const [version, health, keyId] = [status.text(1), status.text(2), status.text(3)];
    if (!['v2', 'v2beta1'].includes(version)) throw new Error(`it speaks ${JSON.stringify(version)}, and not v2`);
    if (keyId === '' || Buffer.byteLength(keyId) > MAX_KEY_ID_BYTES)
      throw new Error(health === 'ok' ? 'it names no valid key id' : health);
    if (keyId !== this.#current?.keyId) await this.#renewSeed(keyId);
    this.#usableUntil = this.#clock.now() + SEED_LIFETIME_MS;
    if (health !== 'ok') throw new Error(`it says ${JSON.stringify(health)}`);
  }

  async #renewSeed(keyId: string): Promise<void> {
    const seed = randomBytes(SEED_BYTES);
    const reply = await this.#call('Encrypt', { 1: seed, 2: randomUUID() });
    const [wrapped, entries] = [reply.bytes(1), reply.messages(3)];
    if (reply.text(2) !== keyId) throw new Error('it encrypted with another key than its status names');
    if (wrapped.length === 0 || wrapped.length > MAX_WRAPPED_BYTES) throw new Error('its ciphertext must have 1 to 1024 bytes');
    const size = entries.reduce((sum, entry) => sum + entry.bytes(1).length + entry.bytes(2).length, 0);
    const isDomain = (name: string): boolean => isDnsSubdomain(name) && name.includes('.');
    if (size > MAX_ANNOTATION_BYTES || !entries.every((entry) => isDomain(entry.text(1).replace(/\.$/, ''))))
      throw new Error('its annotations must be named by domains, and have 32 KiB at most');
    this.#secrets.set(nameOf(keyId, wrapped), seed);
    this.#current = { seed, keyId, wrapped, annotations: annotationsIn(entries) };
  }

  async #call(method: string, request: Message): Promise<Fields> {
    const { callPlugin } = await import('../../http/grpc/plugin.ts');
    return callPlugin(this.#settings.socket, `/v2.KeyManagementService/${method}`, request, this.#settings.timeoutMs);
  }

  /** Undefined for another provider's value, and for a damaged one. */
  #envelopeOf(stored: Buffer): Fields | undefined {
    try {
      const envelope = startsWith(stored, this.#prefixBytes) ? new Fields(stored.subarray(this.#prefixBytes.length)) : undefined;
      envelope?.messages(4);
      return envelope;
    } catch {
      return undefined;
    }
  }
}
