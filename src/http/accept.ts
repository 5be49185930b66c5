// Media types: reading Accept and Content-Type.

export const JSON_TYPE = 'application/json';
export const YAML_TYPE = 'application/yaml';
export const PROTOBUF_TYPE = 'application/vnd.kubernetes.protobuf';

export interface MediaType {
  readonly type: string;
  readonly parameters: Readonly<Record<string, string>>;
}

export function parseMediaType(text: string): MediaType {
  const [type = '', ...pairs] = text.split(';');
  const parameters = pairs.map((pair) => pair.split('=', 2).map((word) => word.trim()));
  return { type: type.trim().toLowerCase(), parameters: Object.fromEntries(parameters.filter((pair) => pair.length === 2)) };
}

const quality = ({ parameters }: MediaType): number => Number(parameters.q ?? 1) || 0;
const vagueness = ({ type }: MediaType): number => (type.startsWith('*') ? 2 : Number(type.endsWith('*')));

/** The offers, ranked by quality, then by how specific they are, then by their order. No header accepts anything. */
export function parseAccept(header: string | undefined): MediaType[] {
  return (header || '*/*')
    .split(',')
    .map(parseMediaType)
    .sort((left, right) => quality(right) - quality(left) || vagueness(left) - vagueness(right));
}

/** Whether an offer, which may have wildcards, covers a type. */
export function covers({ type: offer }: MediaType, type: string): boolean {
  return offer === type || offer === '*' || offer === '*/*' || (offer.endsWith('/*') && type.startsWith(offer.slice(0, -1)));
}
