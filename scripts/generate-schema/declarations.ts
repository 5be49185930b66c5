// For a release of which there is no binary: reads the same facts from the declarations of its API types, which are each
// field's name, type, tags and markers. The result has the form that a binary and its OpenAPI documents give.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Json } from '../../src/base/json.ts';

interface GoType {
  readonly kind: string;
  readonly name?: string;
  readonly element?: GoType;
  readonly values?: string[];
}

interface GoField {
  readonly name: string;
  readonly tags: Record<string, string[]>;
  readonly type: GoType;
}

/** What the facts of one release are collected from. */
export interface Release {
  /** Undefined for a struct that the release lacks. */
  fieldsOf(goName: string): GoField[] | undefined;
  definitionOf(goName: string): object | undefined;
}

interface Declaration {
  /** The comment above it, which holds its markers. */
  readonly comment: string;
  /** The lines of a struct, or else the type that it names. */
  readonly body: string;
  readonly isStruct: boolean;
  readonly path: string;
  readonly imports: ReadonlyMap<string, string>;
}

interface Package {
  readonly types: Map<string, Declaration>;
  /** A constant has a value, or is the same as one of another package. */
  readonly constants: { name: string; type: string | undefined; value: string | undefined; sameAs: string }[];
}

const TYPE = /((?:^\/\/.*\n)*)^type (\w+) (?:struct ?\{\s*\}|struct \{\n([\s\S]*?)^\}|(?:= )?(\S+))/gm;
const FIELD = /((?:^\s*\/\/.*\n)*)^\t(?:(\w+)\s+)?([^\s/]+)\s+`(.*)`/gm;
const CONSTANT = /^(?:\t|const )(\w+)\s+(?:(\w+)\s+)?= (?:(\w+)\()?(?:"(.*?)"|(\w+)\.(\w+)\))/gm;
const BASIC = new Set(['bool', 'int', 'int32', 'int64', 'float64', 'string']);
const ZEROS: Readonly<Record<string, Json>> = { bool: false, int32: 0, int64: 0, float64: 0, string: '', struct: {} };
/** Structs that JSON shows as something else, and that so have no `{}` for a default. */
const NOT_OBJECTS = /\.(Time|MicroTime|Quantity|IntOrString|RawExtension|JSON|FieldsV1)$/;

const markers = (comment: string, name: string): string[] =>
  [...comment.matchAll(new RegExp(`// ?\\+${name}(?:=(.*?))?\\s*$`, 'gm'))].map(([, value = '']) => value);

function readPackage(folder: string, path: string): Package {
  const found: Package = { types: new Map(), constants: [] };
  for (const file of readdirSync(folder).filter((name) => /^(?!zz_|generated).*(?<!_test|_generated)\.go$/.test(name))) {
    const text = readFileSync(join(folder, file), 'utf8');
    const named = [...text.matchAll(/^(?:\t|import )(?:(\w+) )?"(k8s\.io\/(?:.*\/)?(.*))"$/gm)];
    const imports = new Map(named.map(([, alias, target = '', last = '']) => [alias ?? last, target]));
    for (const [, comment = '', name = '', lines = '', other] of text.matchAll(TYPE))
      found.types.set(name, { comment, body: other ?? lines, isStruct: !other, path, imports });
    for (const [, name = '', type, cast, value, alias = '', other] of text.matchAll(CONSTANT))
      found.constants.push({ name, type: type ?? cast, value, sameAs: `${imports.get(alias)}.${other}` });
  }
  return found;
}

/** `folder` holds the repositories, as `staging/src/k8s.io` does. A package that it lacks is taken from the release before. */
export function readDeclarations(folder: string, before: Release): Release {
  const packages = new Map<string, Package | undefined>();

  function find(goName: string): { within?: Package; declared?: Declaration; name: string } {
    const dot = goName.lastIndexOf('.');
    const [path, name] = [goName.slice(0, dot), goName.slice(dot + 1)];
    const location = join(folder, path.replace('k8s.io/', ''));
    if (!packages.has(path)) packages.set(path, existsSync(location) ? readPackage(location, path) : undefined);
    return { within: packages.get(path), declared: packages.get(path)?.types.get(name), name };
  }

  function constantOf(goName: string): string | undefined {
    const { within, name } = find(goName);
    const constant = within?.constants.find((candidate) => candidate.name === name);
    return constant && (constant.value ?? constantOf(constant.sameAs));
  }

  function typeOf(text: string, from: Declaration): GoType {
    const [, wrapper, inner = ''] = /^(\*|\[\]|map\[[\w.]+\])(.*)/.exec(text) ?? [];
    if (wrapper) return { kind: { '*': 'pointer', '[]': 'slice' }[wrapper] ?? 'map', element: typeOf(inner, from) };
    if (BASIC.has(text)) return { kind: text };
    if (text === 'byte') return { kind: 'uint8' };
    if (text === 'any' || text === 'interface{}') return { kind: 'interface' };
    const [alias = '', short] = text.split('.');
    const goName = short ? `${from.imports.get(alias)}.${short}` : `${from.path}.${text}`;
    const { within, declared, name } = find(goName);
    if (!declared) return NOT_OBJECTS.test(goName) ? { kind: 'struct', name: goName } : { kind: 'string' };
    if (declared.isStruct) return { kind: 'struct', name: goName };
    const isEnum = markers(declared.comment, '(?:k8s:)?enum').length > 0;
    const values = within?.constants
      .filter(({ type }) => type === name)
      .flatMap((constant) => constantOf(`${declared.path}.${constant.name}`) ?? []);
    return { ...typeOf(declared.body, declared), name, ...(isEnum && { values: [...new Set(values)].sort() }) };
  }

  function membersOf(declared: Declaration): (GoField & { comment: string })[] {
    return [...declared.body.matchAll(FIELD)].map(([, comment = '', name, type = '', tag = '']) => ({
      comment,
      name: name ?? type.replace(/^.*\./, ''),
      tags: Object.fromEntries([...tag.matchAll(/(\w+):"([^"]*)"/g)].map(([, key, value = '']) => [key, value.split(',')])),
      type: typeOf(type, declared),
    }));
  }

  function defaultOf({ comment, tags, type }: GoField & { comment: string }, { path }: Declaration): Json | undefined {
    const [given] = markers(comment, 'default');
    const constant = /^ref\((\w+)\)$/.exec(given ?? '')?.[1];
    if (given) return constant ? constantOf(`${path}.${constant}`) : JSON.parse(given);
    if (type.kind === 'struct') return NOT_OBJECTS.test(type.name ?? '') ? undefined : {};
    return tags.json?.includes('omitempty') ? undefined : ZEROS[type.kind];
  }

  function unionOf(declared: Declaration): object {
    const members = membersOf(declared).map(({ comment, tags, name }) => ({ key: tags.json?.[0], name, comment }));
    const discriminator = members.find(({ comment }) => markers(comment, 'unionDiscriminator').length > 0)?.key;
    const others = members.filter(({ key }) => key !== discriminator);
    return { discriminator, 'fields-to-discriminateBy': Object.fromEntries(others.map(({ key, name }) => [key, name])) };
  }

  function definitionOf(declared: Declaration): object {
    const required: string[] = [];
    const properties: Record<string, object> = {};
    for (const member of membersOf(declared)) {
      const { comment, tags, type } = member;
      const [name = '', ...options] = tags.json ?? [];
      const has = (marker: string): boolean => markers(comment, marker).length > 0;
      if (has('required') || !(has('optional') || options.includes('omitempty'))) required.push(name);
      properties[name] = {
        default: defaultOf(member, declared),
        enum: type.values ?? type.element?.values,
        'x-kubernetes-list-type': markers(comment, 'listType')[0],
        'x-kubernetes-list-map-keys': has('listMapKey') ? markers(comment, 'listMapKey') : undefined,
        'x-kubernetes-map-type': markers(comment, '(?:map|struct)Type')[0],
      };
    }
    return {
      required,
      properties,
      'x-kubernetes-map-type': markers(declared.comment, 'structType')[0],
      'x-kubernetes-unions': markers(declared.comment, 'union').length > 0 ? [unionOf(declared)] : undefined,
    };
  }

  return {
    fieldsOf(goName) {
      const { within, declared } = find(goName);
      return within ? declared && membersOf(declared) : before.fieldsOf(goName);
    },
    definitionOf(goName) {
      const { within, declared } = find(goName);
      return within ? declared && definitionOf(declared) : before.definitionOf(goName);
    },
  };
}
