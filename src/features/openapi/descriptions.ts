// The documentation of built-in types and fields. It is Kubernetes' own text, which the build copies into dist (see NOTICE).
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { embeddedFile, isExecutable } from '../../base/runtime/embedded.ts';
import { capitalized } from './dialect.ts';

interface TypeDescription {
  readonly description?: string;
  readonly fields: Readonly<Record<string, string>>;
}

/** Gives the text for a type by its OpenAPI name. */
export type Descriptions = (name: string) => TypeDescription | undefined;

async function readText(): Promise<string> {
  if (isExecutable()) return embeddedFile('descriptions.json').toString();
  return readFile(createRequire(import.meta.url).resolve('#descriptions'), 'utf8');
}

/** Read anew for each document that is built, so that it takes no memory in between. */
export async function loadDescriptions(): Promise<Descriptions> {
  const byModel: Record<string, TypeDescription> = JSON.parse(await readText());
  return (name) => {
    // The source knows only `V1Pod`, or `CoreV1Event` where two groups share a name, and a beta goes by its stable name.
    const [group = '', version = '', type = ''] = name.split('.').slice(-3).map(capitalized);
    const model = version.replace(/beta\d$/, '') + type;
    return byModel[group + model] ?? byModel[model];
  };
}
