// An esbuild plugin. It keeps the types of each API group as text until they are first read: a start needs few of them.
import { readFileSync } from 'node:fs';

export const lazySchemas = {
  name: 'lazy-schemas',
  setup(build) {
    build.onLoad({ filter: /[\\/]model[\\/]schema[\\/]data[\\/][^\\/]+\.json$/ }, ({ path }) => {
      const { types, ...rest } = JSON.parse(readFileSync(path, 'utf8'));
      const text = JSON.stringify(JSON.stringify(types));
      const getter = `get types() { return types ??= JSON.parse(${text}); }`;
      return { contents: `let types; export default { ${JSON.stringify(rest).slice(1, -1)}, ${getter} };`, loader: 'js' };
    });
  },
};
