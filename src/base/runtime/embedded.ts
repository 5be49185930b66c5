// The files and npm packages inside the single executable. scripts/executable puts them there.

const sea = (): typeof import('node:sea') => process.getBuiltinModule('node:sea');

export const isExecutable = (): boolean => 'getBuiltinModule' in process && sea().isSea();

/** A view of the executable's own pages, which must not be written to. */
export const embeddedFile = (name: string): Buffer => Buffer.from(sea().getRawAsset(name) as ArrayBuffer);

const loaded = new Map<string, { exports: unknown }>();

/** The executable's `require`. It never looks at the disk. `supplied` stands in for modules that the package requires. */
export function requireEmbedded(name: string, supplied: Readonly<Record<string, unknown>> = {}): unknown {
  const builtin = process.getBuiltinModule(name);
  if (builtin) return builtin;
  let module = loaded.get(name);
  if (!module) {
    const file = `packages/${name}`;
    const require = (other: string): unknown => supplied[other] ?? requireEmbedded(other);
    const parameters = ['module', 'exports', 'require', '__filename'];
    const run = process
      .getBuiltinModule('node:vm')
      .compileFunction(embeddedFile(file).toString(), parameters, { filename: file });
    module = { exports: {} };
    run(module, module.exports, require, `/${file}`);
    loaded.set(name, module);
  }
  return module.exports;
}
