// Finds and reads the files that a command line names.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, join, resolve, sep } from 'node:path';
import { ConfigurationError } from '../../../base/errors.ts';
import { describeFileError } from '../../../config/files.ts';

export const STANDARD_INPUT = '<stdin>';

const CHART = 'Chart.yaml';
const EXTENSION = /\.(ya?ml|json)$/i;
const PASSED_OVER = /^\.|^node_modules$/;
const KUSTOMIZATION = /(^|[/\\])(kustomization\.ya?ml|Kustomization)$/;

export interface InputFile {
  readonly name: string;
  readonly bytes: Buffer;
  /** Whether it may just as well be some other YAML or JSON, as one that was only found in a folder may. */
  readonly mayBeOther: boolean;
  /** Why it was not read, if it was not. */
  readonly whySkipped?: string;
}

function isTemplate(file: string): boolean {
  const parts = resolve(file).split(sep);
  return parts.some((part, at) => part === 'templates' && existsSync([...parts.slice(0, at), CHART].join(sep)));
}

async function readStandardInput(): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of process.stdin) chunks.push(chunk);
  return Buffer.concat(chunks);
}

/** Reads each file once, however many names or links lead to it. */
export class Files {
  readonly #seen = new Set<string>();

  /** `-` is standard input. Throws a ConfigurationError for a path that cannot be read. */
  async read(paths: readonly string[], mayBeOther: boolean): Promise<InputFile[]> {
    const found: InputFile[] = [];
    for (const path of paths) {
      if (path !== '-') this.#visit(path, mayBeOther, found);
      else if (this.#isNew('-')) found.push({ name: STANDARD_INPUT, bytes: await readStandardInput(), mayBeOther });
    }
    return found;
  }

  #isNew(identity: string): boolean {
    return this.#seen.size < this.#seen.add(identity).size;
  }

  #visit(path: string, mayBeOther: boolean, found: InputFile[]): void {
    const skip = (whySkipped: string): void => void found.push({ name: path, bytes: Buffer.alloc(0), mayBeOther, whySkipped });
    try {
      const stats = statSync(path);
      // A pipe, as from the shell's <(…), has no real path.
      if (!this.#isNew(stats.isFile() || stats.isDirectory() ? realpathSync(path) : path)) return;
      if (stats.isDirectory()) this.#visitFolder(path, found);
      else if (KUSTOMIZATION.test(path)) skip('a kustomization is not built here: pipe "kubectl kustomize" in');
      else if (basename(path) === CHART) skip('a chart is not rendered here: pipe "helm template" in');
      else if (!mayBeOther || !isTemplate(path)) found.push({ name: path, bytes: readFileSync(path), mayBeOther });
    } catch (cause) {
      throw cause instanceof ConfigurationError ? cause : new ConfigurationError(`${path}: ${describeFileError(cause)}`);
    }
  }

  #visitFolder(folder: string, found: InputFile[]): void {
    for (const name of readdirSync(folder).sort()) {
      const path = join(folder, name);
      if (PASSED_OVER.test(name)) continue;
      if (EXTENSION.test(name) || statSync(path, { throwIfNoEntry: false })?.isDirectory()) this.#visit(path, true, found);
    }
  }
}
