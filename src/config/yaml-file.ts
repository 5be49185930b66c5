// Import this lazily: it loads the YAML parser, which most starts do not need.
import { parseYaml } from '../model/codec/yaml.ts';
import { parseFile } from './files.ts';
import { needed, type OnUnknown, type Shape } from './shape.ts';

/** Reads a YAML or JSON file. Every fault is a ConfigurationError that names the flag, the file and the field. */
export function readYamlFile<T>(flag: string, path: string, document: Shape<T | undefined>, onUnknown?: OnUnknown): T {
  return parseFile(flag, path, (contents) => needed(document)(parseYaml(contents), '', onUnknown));
}
