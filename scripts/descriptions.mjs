// Takes the documentation of Kubernetes' types and fields from the comments in @kubernetes/client-node. See NOTICE.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const PACKAGE = 'node_modules/@kubernetes/client-node';
const MODELS = join(PACKAGE, 'dist/gen/models');
export const LICENSE_FILE = join(PACKAGE, 'LICENSE');

/** A comment, and the class or member after it. */
const DOCUMENTED = /\/\*\*\n\s*\* (.*)\n\s*\*\/\n\s*(?:export declare class|'([^']+)')/g;

/** The comments have backslashes before quotes, and two spaces where a paragraph ended. */
const cleaned = (comment) => comment.replace(/\\(["'\\])/g, '$1').replace(/(?<=[.:]) {2}(?=[A-Z])/g, '\n\n');

function readModel(model) {
  const members = readFileSync(join(MODELS, `${model}.js`), 'utf8').matchAll(/"name": "(.*)",\s*"baseName": "(.*)"/g);
  const fieldNames = new Map([...members].map(([, member, field]) => [member, field]));
  const type = { fields: {} };
  for (const [, comment, member] of readFileSync(join(MODELS, `${model}.d.ts`), 'utf8').matchAll(DOCUMENTED)) {
    if (member) type.fields[fieldNames.get(member)] = cleaned(comment);
    else type.description = cleaned(comment);
  }
  return type;
}

export function readDescriptions() {
  const models = readdirSync(MODELS).flatMap((file) => /^(\w*V\d(?:(?:alpha|beta)\d)?[A-Z]\w*)\.d\.ts$/.exec(file)?.[1] ?? []);
  // A type that has no stable version there is described as its beta is, or else its alpha.
  const stableName = (model) => model.replace(/(?<=V\d)(alpha|beta)\d/, '');
  const chosen = new Map(
    [...models.sort(), ...models.filter((model) => model === stableName(model))].map((model) => [stableName(model), model]),
  );
  return Object.fromEntries([...chosen].map(([name, model]) => [name, readModel(model)]));
}
