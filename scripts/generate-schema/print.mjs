// Prints one package's facts as JSON with a field on each line, and as TypeScript types.

import { NEWEST_BINARY } from './history.mjs';

const HEADER = '// Written by scripts/generate-schema. Do not edit.\n';

export const byName = (record) => Object.entries(record).sort(([left], [right]) => (left < right ? -1 : 1));
const defined = (record) => Object.entries(record).filter(([, value]) => value !== undefined);
const member = ([key, value]) => `"${key}": ${JSON.stringify(value)}`;
const block = (lines, indent) =>
  lines.length ? `{\n${lines.map((line) => `${indent}  ${line}`).join(',\n')}\n${indent}}` : '{}';

export function printData({ types, ...head }) {
  const printField = ([name, facts]) => `"${name}": { ${defined(facts).map(member).join(', ')} }`;
  const printType = ([name, { fields, isDescribed: _, ...rest }]) => {
    const lines = [...defined(rest).map(member), `"fields": ${block(Object.entries(fields).map(printField), '      ')}`];
    return `"${name}": ${block(lines, '    ')}`;
  };
  return `${block([...defined(head).map(member), `"types": ${block(byName(types).map(printType), '  ')}`], '')}\n`;
}

export function printIndex(ids) {
  const variable = (id) => id.replace('-v', 'V');
  const imports = ids.map((id) => `import ${variable(id)} from './${id}.json' with { type: 'json' };\n`);
  const entries = ids.map((id) => `  '${id}': ${variable(id)},\n`);
  const table = `export const PACKAGES: Readonly<Record<string, PackageFacts>> = {\n${entries.join('')}};\n`;
  return `${HEADER}import type { PackageFacts } from '../facts.ts';\n${imports.join('')}\n${table}`;
}

const TYPESCRIPT_TYPES = {
  string: 'string',
  boolean: 'boolean',
  int32: 'number',
  number: 'number',
  bytes: 'string',
  time: 'string',
  microTime: 'string',
  quantity: 'string',
  intOrString: 'number | string',
  schemaOrSchemas: 'JSONSchemaProps | JSONSchemaProps[]',
  schemaOrBoolean: 'JSONSchemaProps | boolean',
  schemaOrNames: 'JSONSchemaProps | string[]',
};
const IMPORTED_TYPES = {
  int64: ['../schema', 'Int64'],
  fieldSet: ['../../../base/json', 'JsonObject'],
  rawObject: ['../../../base/json', 'Json'],
  rawJson: ['../../../base/json', 'Json'],
};
const NULL_WHEN_ZERO = /^(\[\]|map\[|bytes$|time$|microTime$|rawObject$|rawJson$)/;

/** They are type aliases because, unlike interfaces, those can be passed where `Json` is wanted. */
export function printTypes({ types }) {
  const imports = {};

  function imported(file, name) {
    // Two packages can use one name.
    const local = types[name] ? `${file.match(/\w+/)[0].replace(/^./, (first) => first.toUpperCase())}${name}` : name;
    imports[file] ??= new Set();
    imports[file].add(local === name ? name : `${name} as ${local}`);
    return local;
  }

  function typeOf(text) {
    if (text.startsWith('[]')) return `${typeOf(text.slice(2))}[]`;
    if (text.startsWith('map[string]')) return `{ [key: string]: ${typeOf(text.slice('map[string]'.length))} }`;
    if (IMPORTED_TYPES[text]) return imported(...IMPORTED_TYPES[text]);
    if (!text.includes('.')) return TYPESCRIPT_TYPES[text] ?? text;
    const [id, name] = text.split('.');
    return imported(`./${id}`, name);
  }

  function printField([name, { type, pointer, omitEmpty, since }]) {
    // An earlier release's objects lack a later field.
    if (omitEmpty || since > NEWEST_BINARY) return `'${name}'?: ${typeOf(type)};`;
    return pointer || NULL_WHEN_ZERO.test(type) ? `'${name}'?: ${typeOf(type)} | null;` : `'${name}': ${typeOf(type)};`;
  }

  function printType([name, { fields }]) {
    const parts = Object.values(fields).flatMap(({ inline, type }) => (inline ? typeOf(type) : []));
    const own = Object.entries(fields).filter(([, { inline }]) => !inline);
    if (own.length > 0) parts.push(`{\n${own.map(printField).join('\n')}\n}`);
    return `export type ${name} = ${parts.join(' & ') || 'Record<string, never>'};\n`;
  }

  const body = byName(types).map(printType).join('\n');
  const head = byName(imports).map(([file, names]) => `import type { ${[...names].join(', ')} } from '${file}.ts';\n`);
  return `${HEADER}${head.join('')}\n${body}`;
}
