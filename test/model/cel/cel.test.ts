import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Budget, CompileError, compile, DYN, EvaluationError, mapOf, STRING, toJson } from '../../../src/model/cel/index.ts';
import { AUTHORIZER, authorizerBindings } from '../../../src/model/cel/libraries/authorizer.ts';

const run = (source, self = 'oops(', minor = undefined) =>
  compile(source, { variables: { self: DYN }, minor }).evaluate({ self });

describe('libraries', () => {
  test.each([
    '"a😀cc".indexOf("c") == 2 && "a😀c".substring(1, 2) == "😀" && "abc".replace("", "-", 2) == "-a-bc"',
    '"a,b,c".split(",", 2) == ["a", "b,c"] && "a.a".replace(".", "$&") == "a$&a"',
    '"%f %s".format([1234.5, [1.5, "a"]]) == "1,234.500000 [1.500000, \\"a\\"]" && string(1e6) == "1e+06"',
    '"baaac".findAll("a*") == ["", "aaa", ""] && "a12".find("[0-9]+") == "12" && !"a\\n".matches("a$")',
    '[1, 2, 2].isSorted() && [0.5, 0.25].sum() == 0.75 && ["b", "a"].min() == "a" && [1, 2, 1].lastIndexOf(1) == 2',
    'sets.contains([1, 2], [2]) && sets.equivalent([1, 1], [1]) && !sets.intersects([1], [2])',
    '[1, 2].includes(2) && "a".includes("a") && !"ab".includes("a")',
    '[2, 1, 2].distinct().sort() == [1, 2] && [[1], [2]].flatten().reverse().slice(0, 1) == [2] && lists.range(3).sortBy(n, -n)[0] == 2',
    'url("HTTPS://u@[::1]:80/a b?k=1&k=2#f").getEscapedPath() == "/a%20b" && url("https://[::1]:80").getHostname() == "::1"',
    'url("/?k=1&k=2&x=1;y").getQuery() == {"k": ["1", "2"]} && !isURL("example.com") && !isURL("https://a:port")',
    'quantity("1Ki") == quantity("1024") && quantity("2k").sub(1).asInteger() == 1999 && sign(quantity("-1")) == -1',
    'quantity("1.5k").isInteger() && !quantity("1000m").isInteger() && quantity("1Gi").isGreaterThan(quantity("1G"))',
    'string(ip("2001:DB8:0::1")) == "2001:db8::1" && !isIP("1.2.3.04") && !isIP("::ffff:1.2.3.4") && ip("fe80::1").isLinkLocalUnicast()',
    'cidr("10.0.0.9/8").containsCIDR("10.1.0.0/16") && cidr("10.0.0.9/8").masked() == cidr("10.0.0.0/8") && !cidr("::/0").containsIP("1.2.3.4")',
    '!format.dns1123LabelPrefix().validate("a-").hasValue() && format.named("date").value().validate("2000-02-31").hasValue()',
    'semver("1.0.0-rc.2").isLessThan(semver("1.0.0-rc.10")) && semver("v01.2", true) == semver("1.2.0+b") && !isSemver("1.2")',
    '{"a": "b"}.transformMapEntry(k, v, {v: k}) == {"b": "a"} && timestamp(0).getHours("America/New_York") == 19',
    'dyn(1).orValue(2) == 1 && dyn(1).or(optional.of(2)) == dyn(1) && !{"a": dyn(null)}.?a.b.hasValue()',
    '!optional.ofNonZeroValue(timestamp("0001-01-01T00:00:00Z")).hasValue() && optional.ofNonZeroValue(timestamp(0)).hasValue()',
    'optional.ofNonZeroValue(optional.of("")).hasValue()',
    'double("0x1.8p1") == 3.0 && double("1_0") == 10.0 && string(duration("2562047h47m16.854775807s")) == "9223372036.854776s"',
    'timestamp("2020-01-01T1:00:00Z").getHours("+1:5") == 2 && string(duration("1ns")) == "0.000000001s"',
    'google.protobuf.Duration{seconds: 1, nanos: 5} == duration("1.000000005s") && google.protobuf.StringValue{} == ""',
    '"é".matches(r"^\\p{Letter}$") && "é".matches(r"[\\P{ascii}]") && "b".matches("(?P<x>a)|(?P<x>b)") && "α".matches(r"\\p{greek}")',
  ])('%s', (source) => expect(run(source)).toBe(true));

  test.each(['timestamp(0).getHours("europe/paris")', 'timestamp("2020-01-01T00:00:00+25:00" + "")'])('%s fails', (source) =>
    expect(run(source)).toBeInstanceOf(EvaluationError),
  );

  test.each(['int(self)', '"a".matches(self)', 'url(self)', 'quantity(self)', 'ip(self)', 'semver(self)', 'self + 1', 'self.a'])(
    '%s fails',
    (source) => expect(run(source)).toBeInstanceOf(EvaluationError),
  );

  test('a library is offered from the release that brought it', () => {
    expect(run('isIP(self)', '::1', 30)).toBe(true);
    expect(() => run('isIP(self)', '::1', 29)).toThrow("undeclared reference to the function 'isIP'");
  });
});

test.each([
  ['1 +\n  )', 'line 2, column 3'],
  ['1 + "a"', "no matching overload for '+' applied to (int, string)"],
  ['[1, "a"]', 'must have one type'],
  ['duration("1 day")', 'is not a duration'],
  ['"a".matches("[")', 'error parsing regexp'],
  ['"%d".format(["a"])', '%d cannot print a string'],
])('%j does not compile', (source, message) => expect(() => run(source)).toThrow(message));

test('JSON is read in place, with exact integers and any key', () => {
  const self = { ...JSON.parse('{"__proto__": 1}'), big: 9007199254740993n, half: 0.5, gone: undefined };
  expect(run('self.big - 1 == 9007199254740992 && self.half * 2.0 == 1.0 && size(self) == 3', self)).toBe(true);
  expect(run('self.__proto__ == 1 && !has(self.constructor) && !has(self.gone)', self)).toBe(true);
  expect(toJson(run('{"a": [self.half]}', self))).toEqual({ a: [0.5] });
});

test('a program tells which fields it selects', () => {
  const program = compile('claims.?email.orValue("") + claims.sub', { variables: { claims: mapOf(STRING, STRING) } });
  expect(['email', 'sub', 'name'].map((field) => program.selects('claims', field))).toEqual([true, true, false]);
});

describe('limits', () => {
  const doubled = (start, step) => `[${start}]${`.map(a, ${step})`.repeat(60)}`;

  test.each([
    ['brackets', `${'('.repeat(5000)}1${')'.repeat(5000)}`, 'nested'],
    ['a chain', `1${'+1'.repeat(5000)}`, 'nested'],
    ['length', `"${'a'.repeat(100_000)}"`, 'longer'],
    ['types that double', doubled('1', '{a: a}'), 'too complex'],
  ])('%s', (_name, source, message) => expect(() => run(source)).toThrow(message));

  test.each([
    ['a long loop', 'self.all(a, self.all(b, true)) || true', 'call cost exceeds limit'],
    ['a string that doubles', doubled('"a"', 'a + a'), 'call cost exceeds limit'],
    ['a list that doubles', doubled('[1]', 'a + a'), /more than/],
    [
      'a cheap comparison of huge values',
      `${doubled('dyn(1)', 'dyn([a, a])')} == ${doubled('dyn(1)', 'dyn([a, a])')}`,
      'ran for more than',
    ],
  ])('%s is stopped', (_name, source, message) => {
    const budget = Object.assign(new Budget(), message === 'ran for more than' && { remainingMs: 5 });
    expect(compile(source, { variables: { self: DYN } }).evaluate({ self: Array(1000).fill(1) }, budget).message).toMatch(
      message,
    );
  });

  test('expressions share a budget', () => {
    const program = compile('self == 1', { variables: { self: DYN } });
    const budget = new Budget(5);
    expect([1, 2, 3].map(() => program.evaluate({ self: 1 }, budget))).toEqual([true, true, expect.any(EvaluationError)]);
  });
});

test('an authorizer that takes time is asked once for each question', async () => {
  const asked = [];
  const bindings = authorizerBindings({ user: { name: 'ada', groups: [] } }, async ({ user, verb }) => {
    asked.push(`${user.name} ${verb}`);
    return { isAllowed: verb === 'get', reason: '', error: undefined };
  });
  const source =
    'authorizer.path("/a").check("put").allowed() || authorizer.serviceAccount("a", "b").group("").resource("pods").check("get").allowed()';
  expect(await compile(source, { variables: { authorizer: AUTHORIZER } }).evaluateAsync(bindings)).toBe(true);
  expect(asked).toEqual(['ada put', 'system:serviceaccount:a:b get']);
});

test('any text is refused or evaluated, and never crashes', () => {
  const word = fc.constantFrom(
    ...'self self 1 2u 1.5 "a" b"a" null true [ ] { } ( ) . .? , : ? + - * / % == < in && || ! dyn( size( has( .all(x, .map(x, x .join( .sum() .format( .orValue('.split(
      ' ',
    ),
  );
  const attempt = (words, self) => {
    try {
      return run(words.join(' '), self);
    } catch (error) {
      return error;
    }
  };
  const holds = (words, self) => {
    const outcome = attempt(words, self);
    return outcome instanceof CompileError || !(outcome instanceof Error);
  };
  fc.assert(fc.property(fc.array(word, { maxLength: 7 }), fc.jsonValue(), holds), { seed: 1, numRuns: 3000 });
});

test('integer arithmetic is exact, or an overflow', () => {
  const int64 = fc.oneof(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.bigInt(-(2n ** 54n), 2n ** 54n), fc.bigInt(-99n, 99n));
  const exact = { '+': (a, b) => a + b, '-': (a, b) => a - b, '*': (a, b) => a * b, '/': (a, b) => a / b, '%': (a, b) => a % b };
  const holds = (a, b, operator) => {
    fc.pre(b !== 0n && b !== -1n);
    const wanted = exact[operator](a, b);
    const outcome = run(`(${a}) ${operator} (${b})`);
    return BigInt.asIntN(64, wanted) === wanted ? BigInt(outcome) === wanted : outcome instanceof EvaluationError;
  };
  fc.assert(fc.property(int64, int64, fc.constantFrom(...Object.keys(exact)), holds), { seed: 1, numRuns: 500 });
});
