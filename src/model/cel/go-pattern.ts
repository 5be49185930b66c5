// Rewrites what Go's patterns may say and the engine's may not: loose names of Unicode classes, and a repeated group name.

/** The long names of Unicode's general categories, in lower case and without their underscores. */
const CATEGORIES = new Map(
  `letter:L casedletter:LC lc:LC uppercaseletter:Lu lowercaseletter:Ll titlecaseletter:Lt modifierletter:Lm otherletter:Lo
  mark:M combiningmark:M nonspacingmark:Mn spacingmark:Mc enclosingmark:Me number:N decimalnumber:Nd digit:Nd letternumber:Nl
  othernumber:No punctuation:P punct:P connectorpunctuation:Pc dashpunctuation:Pd openpunctuation:Ps closepunctuation:Pe
  initialpunctuation:Pi finalpunctuation:Pf otherpunctuation:Po symbol:S mathsymbol:Sm currencysymbol:Sc modifiersymbol:Sk
  othersymbol:So separator:Z spaceseparator:Zs lineseparator:Zl paragraphseparator:Zp other:C control:Cc cntrl:Cc format:Cf
  surrogate:Cs privateuse:Co unassigned:Cn`
    .split(/\s+/)
    .map((pair) => pair.split(':') as [string, string]),
);

/** Quoted text, a Unicode class, any other escape, or the start of a named group. */
const TOKEN = /\\Q.*?(?:\\E|$)|\\([pP])(?:\{(\^?)([^{}]*)\}|([a-zA-Z]))|\\.|\(\?P?<(\w+)>/gs;

/** Undefined for a name that is neither a category nor a script, such as the property `Emoji`. */
function classNamed(written: string): string | undefined {
  const loose = written.replace(/[-_ ]/g, '').toLowerCase();
  const name = CATEGORIES.get(loose) ?? loose.charAt(0).toUpperCase() + loose.slice(1);
  if (name.length <= 2 || ['Any', 'Ascii', 'Assigned'].includes(name)) return name;
  return [name, written].find(isScript);
}

function isScript(name: string): boolean {
  try {
    return /^\w+$/.test(name) && Boolean(new RegExp(`\\p{Script=${name}}`, 'u'));
  } catch {
    return false;
  }
}

export function forEngine(pattern: string): string {
  const groups = new Set<string>();
  return pattern.replace(TOKEN, (token, sign, caret = '', braced, letter, group) => {
    if (sign) return `\\${sign}{${caret}${classNamed(braced ?? letter) ?? braced}}`;
    if (group === undefined) return token;
    // Nothing reads a group by its name.
    if (groups.has(group)) return '(';
    groups.add(group);
    return token;
  });
}

/** The name of a class that the engine knows and Go does not. */
export function foreignClassIn(pattern: string): string | undefined {
  return [...pattern.matchAll(TOKEN)].find(([, , , braced]) => braced !== undefined && !classNamed(braced))?.[3];
}
