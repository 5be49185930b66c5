// Reads the struct layouts that the Go compiler leaves in every 64-bit ELF program for `reflect`: field names, types and tags.
import { readFileSync } from 'node:fs';

const KINDS = {
  1: 'bool',
  2: 'int',
  5: 'int32',
  6: 'int64',
  8: 'uint8',
  14: 'float64',
  20: 'interface',
  21: 'map',
  22: 'pointer',
  23: 'slice',
  24: 'string',
  25: 'struct',
};
// Byte offsets within Go's internal/abi.Type and the records that extend it.
const TYPE = { flags: 20, kind: 23, name: 40, element: 48, mapValue: 56, fields: 56, fieldCount: 64, packagePath: 80, end: 96 };
const FIELD_SIZE = 24;

function readSections(file) {
  const header = (index) => Number(file.readBigUInt64LE(40)) + index * 64;
  const number = (at) => Number(file.readBigUInt64LE(at));
  const names = number(header(file.readUInt16LE(62)) + 24);
  const sections = new Map();
  for (let index = 1; index < file.readUInt16LE(60); index++) {
    const at = header(index);
    const name = names + file.readUInt32LE(at);
    const section = { address: number(at + 16), offset: number(at + 24), size: number(at + 32) };
    sections.set(file.toString('latin1', name, file.indexOf(0, name)), section);
  }
  return sections;
}

/** Returns every named struct of a program, by `import/path.Name`. */
export function readGoStructs(path) {
  const file = readFileSync(path);
  const sections = readSections(file);
  // A position-independent program keeps its types in a section of their own.
  const types = sections.get('.data.rel.ro') ?? sections.get('.rodata');
  const shift = types.address - types.offset;
  const pointerAt = (at) => Number(file.readBigUInt64LE(at)) - shift;

  function readText(at) {
    const isLong = file[at] >= 0x80;
    const start = at + (isLong ? 2 : 1);
    const end = start + (isLong ? (file[at] & 0x7f) | (file[at + 1] << 7) : file[at]);
    return { text: file.toString('utf8', start, end), end };
  }

  function readName(at) {
    const { text, end } = readText(at + 1);
    return { name: text, tag: file[at] & 2 ? readText(end).text : '' };
  }

  const nameAt = (at) => readName(types.offset + file.readInt32LE(at)).name;
  const shortName = (at) => nameAt(at + TYPE.name).replace(/^.*\./, '');
  const fullName = (at) => `${nameAt(at + TYPE.packagePath)}.${shortName(at)}`;

  function readType(at) {
    const kind = KINDS[file[at + TYPE.kind] & 31];
    if (kind === 'struct') return { kind, name: fullName(at) };
    if (kind === 'map') return { kind, element: readType(pointerAt(at + TYPE.mapValue)) };
    if (kind === 'pointer' || kind === 'slice')
      return { kind, name: shortName(at), element: readType(pointerAt(at + TYPE.element)) };
    return { kind };
  }

  function readFields(at) {
    return Array.from({ length: file.readUInt32LE(at + TYPE.fieldCount) }, (_, index) => {
      const field = at + TYPE.end + index * FIELD_SIZE;
      const { name, tag } = readName(pointerAt(field));
      const tags = Object.fromEntries([...tag.matchAll(/(\w+):"([^"]*)"/g)].map(([, key, value]) => [key, value.split(',')]));
      return { name, tags, type: readType(pointerAt(field + 8)) };
    });
  }

  const structs = new Map();
  for (let at = types.offset; at < types.offset + types.size - TYPE.end; at += 8) {
    const isNamedStruct = (file[at + TYPE.kind] & 31) === 25 && (file[at + TYPE.flags] & 5) === 5;
    if (isNamedStruct && pointerAt(at + TYPE.fields) === at + TYPE.end) structs.set(fullName(at), () => readFields(at));
  }
  return structs;
}

/** Whether JSON leaves out a field's zero value. `omitempty` has no effect on a struct. */
export function isOmittedWhenEmpty({ tags, type }) {
  const options = tags.json.slice(1);
  return options.includes('omitzero') || (options.includes('omitempty') && type.kind !== 'struct');
}
