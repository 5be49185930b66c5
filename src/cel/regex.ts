// Users' patterns, in Go's syntax and in linear time.
import { RE2JS, RE2JSException } from 're2js';
import { fail } from './errors.ts';

const MAX_REMEMBERED = 500;
const MAX_REMEMBERED_INSTRUCTIONS = 200_000;
const remembered = new Map<string, RE2JS>();
let instructions = 0;

export function compilePattern(text: string): RE2JS {
  let pattern = remembered.get(text);
  if (pattern) return pattern;
  try {
    pattern = RE2JS.compile(text);
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    fail(`the pattern is not valid: ${error.message.slice(0, 256)}`);
  }
  if (remembered.size >= MAX_REMEMBERED || instructions > MAX_REMEMBERED_INSTRUCTIONS) {
    remembered.clear();
    instructions = 0;
  }
  instructions += pattern.programSize();
  remembered.set(text, pattern);
  return pattern;
}
