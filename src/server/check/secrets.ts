// Keeps the values of Secrets out of what is printed. The check's own messages show none, so this is for those that others
// write, as policies do, and for values that a mistake in YAML has turned into keys.
import { isObject, type Json, type JsonObject } from '../../base/json.ts';
import type { Finding } from './finding.ts';
import { containersIn, type Manifest } from './input/manifests.ts';

const HIDDEN = '(hidden)';
/** Hiding a shorter value in every message would take words out of them, and so give it away. */
const MIN_TELLING_LENGTH = 8;
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

const mappingOf = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);
const longestFirst = (texts: Iterable<string>): string[] => [...new Set(texts)].sort((a, b) => b.length - a.length);

function scalarsIn(value: Json | undefined): string[] {
  const members = [...containersIn([value ?? null])].flatMap(([container]) => Object.values(container));
  return members.filter((member) => typeof member !== 'object').map(String);
}

/** As written, as stored and as decoded, and each of their lines. */
function valuesOf({ data, stringData, metadata }: JsonObject): string[] {
  const texts = [
    ...scalarsIn(data).flatMap((value) => [value, Buffer.from(value, 'base64').toString()]),
    ...scalarsIn(stringData).flatMap((value) => [value, Buffer.from(value).toString('base64')]),
    ...scalarsIn(mappingOf(mappingOf(metadata).annotations)[LAST_APPLIED]),
  ];
  return texts.flatMap((text) => [text, ...text.split('\n').map((line) => line.trim())]).flatMap((text) => [text, escaped(text)]);
}

/** Such as the one in `{password:hunter2}`, which lacks a space. */
function strayKeysOf(secret: JsonObject): string[] {
  const entries = [secret, secret.data, secret.stringData].flatMap((mapping) => Object.entries(mappingOf(mapping)));
  const isStray = ([key, value]: [string, unknown]): boolean =>
    /[:=]/.test(key) || (value === null && !/^(data|stringData|type|metadata|immutable)$/.test(key));
  return entries.filter(isStray).flatMap(([key]) => [key, escaped(key)]);
}

const without = (text: string, values: readonly string[]): string =>
  values.reduce((rest, value) => (value && rest.includes(value) ? rest.replaceAll(value, HIDDEN) : rest), text);

export function secretKeeper(manifests: readonly Manifest[]): (finding: Finding) => Finding {
  const secrets = manifests.filter(({ id }) => id.kind === 'Secret');
  const strayKeys = new Map(secrets.map(({ id, object }) => [id, longestFirst(strayKeysOf(object))]));
  let values: string[] | undefined;
  return (finding) => {
    values ??= longestFirst(
      secrets.flatMap(({ object }) => valuesOf(object)).filter(({ length }) => length >= MIN_TELLING_LENGTH),
    );
    const keys = (finding.object && strayKeys.get(finding.object)) ?? [];
    const stray = keys.find((key) => ['', 'data.', 'stringData.'].some((above) => finding.field === above + key));
    const field = stray ? finding.field?.slice(0, -stray.length).concat(HIDDEN) : finding.field;
    return {
      ...finding,
      field: keys.reduce((rest, key) => rest?.replace(`[${key}]`, `[${HIDDEN}]`), field),
      message: without(finding.message, [...keys.map((key) => `"${key}"`), ...values]),
    };
  };
}
