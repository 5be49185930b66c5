// Takes the server's refusals and warnings apart into one remark for each field.
import { ApiError, messageOf } from '../../../base/errors.ts';
import { getMember } from '../../../base/json.ts';
import { RULES_NOT_CHECKED } from '../../../base/phrases/custom-resources.ts';
import { NO_FIELD } from '../../../base/problems.ts';
import { DecodeError } from '../../../model/codec/decode-error.ts';
import { error, type Remark, skipped, warning } from '../finding.ts';
import type { Manifest } from '../input/manifests.ts';
import { memberOf, pathTo } from '../locate.ts';
import { remarksOfPodSecurity } from './pod-security.ts';
import { MAY_QUOTE_SECRET } from './policies.ts';

/** A plugin's refusal names no field. */
const FIELD_OF_PLUGIN: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  Priority: { Pod: 'spec.priorityClassName', PriorityClass: 'globalDefault' },
  RuntimeClass: { Pod: 'spec.runtimeClassName' },
  ServiceAccount: { Pod: 'spec.serviceAccountName' },
  CertificateSubjectRestriction: { CertificateSigningRequest: 'spec.request' },
};

const LEADING_FIELD = /^\.?([a-z](?:[\w.-]|\[[^\]]*\])*): (.*)/s;
const FORBIDDEN = /^\S+ "(?:[^"\\]|\\.)*" is forbidden: /;
/** A schema's complaint about a choice of fields names the place only in its text. */
const PLACE_IN_TEXT = /^Invalid value: "": (?:"([^"]+)" must |Checked value .* in (\S+)$)/;

/** Many messages start with their field. */
function splitField({ object }: Manifest, text: string): [message: string, field?: string] {
  const [, field, message] = LEADING_FIELD.exec(text) ?? [];
  return field && message && pathTo(object, field).length > 0 ? [message, field] : [text];
}

export function remarksOfWarning(manifest: Manifest, text: string): Remark[] {
  if (text.startsWith('would violate PodSecurity')) return remarksOfPodSecurity(manifest, 'warning', text);
  if (text.startsWith('tls: ')) return [{ ...warning(text), path: pathTo(manifest.object, 'data[tls.crt]') }];
  return [warning(...splitField(manifest, text))];
}

function remarkOfCause({ field, message = '' }: { field?: string; message?: string }): Remark {
  if (message.endsWith(RULES_NOT_CHECKED)) return skipped("its CRD's CEL rules are checked only once the schema is met");
  const [, quoted, plain] = PLACE_IN_TEXT.exec(message) ?? [];
  return error(message, field && field !== NO_FIELD ? field : (quoted ?? plain));
}

/** With several containers, the message does not say whose resources are meant. */
function resourcesOf({ object, id }: Manifest): string | undefined {
  if (id.kind !== 'Pod') return id.kind === 'PersistentVolumeClaim' ? 'spec.resources' : undefined;
  const containers = memberOf(object.spec, 'containers');
  return Array.isArray(containers) && containers.length === 1 ? 'spec.containers[0].resources' : 'spec.containers';
}

function remarksOfPlugin(manifest: Manifest, plugin: string, text: string): Remark[] {
  const { id } = manifest;
  if (text.startsWith('violates PodSecurity')) return remarksOfPodSecurity(manifest, 'error', text);
  if (plugin === 'MutatingAdmissionPolicy' && id.kind === 'Secret')
    return [error(text.replace(/(?<=denied request: ).*/s, MAY_QUOTE_SECRET))];
  if (plugin === 'LimitRanger') return text.split('; ').map((part) => error(part, resourcesOf(manifest)));
  if (plugin === 'ResourceQuota') return [error(text, resourcesOf(manifest))];
  const isMissingClass = /^(no PriorityClass|pod rejected: RuntimeClass)/.test(text);
  const field = /leave (spec\.\w+) out$/.exec(text)?.[1] ?? getMember(getMember(FIELD_OF_PLUGIN, plugin), id.kind);
  return [error(isMissingClass ? `${text}; if the cluster has it, name its file with --with` : text, field)];
}

export function remarksOfError(manifest: Manifest, cause: unknown, plugin?: string): Remark[] {
  if (cause instanceof DecodeError) return [error(...splitField(manifest, cause.message))];
  if (!(cause instanceof ApiError))
    return [error(`it could not be checked: ${manifest.id.kind === 'Secret' ? MAY_QUOTE_SECRET : messageOf(cause)}`)];
  const causes = cause.details?.causes ?? [];
  if (cause.code === 422 && causes.length > 0) return causes.map(remarkOfCause);
  if (!plugin) return [error(cause.message.replace(FORBIDDEN, ''))];
  const texts = causes.length > 0 ? causes.map(({ message = '' }) => message) : [cause.message.replace(FORBIDDEN, '')];
  return texts.flatMap((text) => remarksOfPlugin(manifest, plugin, text));
}
