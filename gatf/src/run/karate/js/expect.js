// `karate.expect`, a chain in the manner of Chai.
/** @type {Module} */
(({ native, karate }) => {
  const FILLERS = "to be been is that which and has have with at of same but does still also own".split(" ");
  const MODES = ["not", "deep", "nested", "any", "all", "ordered"];

  /** @param {unknown} value */
  const shown = (value) => (typeof value === "string" ? JSON.stringify(value) : value === undefined ? "undefined" : String(native("toString", value)));
  /** @type {(actual: unknown, operator: string, expected: unknown) => boolean} */
  const holds = (actual, operator, expected) => native("match", actual, expected, `a ${operator}`).pass;
  /** @param {any} value */
  function lengthOf(value) {
    if (typeof value?.length !== "number") throw new TypeError(`${shown(value)} has no length`);
    return value.length;
  }
  /** @param {any} value */
  function number(value) {
    if (typeof value !== "number" && typeof value !== "bigint") throw new TypeError(`expected a number, but got ${shown(value)}`);
    return value;
  }

  /** Those that are read, not called. @type {Record<string, (actual: any) => boolean>} */
  const states = {
    true: (actual) => actual === true,
    false: (actual) => actual === false,
    null: (actual) => actual === null,
    undefined: (actual) => actual === undefined,
    NaN: Number.isNaN,
    ok: Boolean,
    exist: (actual) => actual !== null && actual !== undefined,
    empty: (actual) => (karate.typeOf(actual) === "map" ? karate.sizeOf(actual) : lengthOf(actual)) === 0,
  };

  /** @typedef {Record<string, boolean>} Modes */
  /** Each with its other names. @type {Record<string, (actual: any, modes: Modes, ...given: any[]) => boolean>} */
  const checks = {
    "equal equals eq eql eqls": (actual, _, expected) => holds(actual, "==", expected),
    "a an": (actual, _, type) => ({ list: "array", map: "object" })[/** @type {string} */ (karate.typeOf(actual))] === type.toLowerCase() || karate.typeOf(actual) === type.toLowerCase(),
    "include includes contain contains": (actual, modes, part) =>
      modes.nested ? Object.entries(part).every(([name, value]) => checks.property(actual, modes, name, value)) : holds(actual, modes.deep ? "contains deep" : "contains", part),
    members: (actual, modes, items) => holds(modes.ordered && modes.include ? actual.slice(0, items.length) : actual, modes.ordered ? "==" : modes.any ? "contains any" : modes.include ? "contains" : "contains only", items),
    // In Karate, unlike Chai, `all.keys` allows more.
    "keys key"(actual, modes, ...given) {
      const [own, keys] = [Object.keys(actual), given.flat()];
      return holds(own, modes.any ? "contains any" : modes.include || modes.all ? "contains" : "contains only", keys);
    },
    property(actual, modes, name, ...value) {
      const found = member(actual, modes, name);
      return found !== undefined && (value.length === 0 || holds(found, "==", value[0]));
    },
    "length lengthOf": (actual, _, length) => lengthOf(actual) === length,
    "above gt greaterThan": (actual, _, bound) => number(actual) > bound,
    "below lt lessThan": (actual, _, bound) => number(actual) < bound,
    "least gte": (actual, _, bound) => number(actual) >= bound,
    "most lte": (actual, _, bound) => number(actual) <= bound,
    within: (actual, _, from, to) => number(actual) >= from && actual <= to,
    "closeTo approximately": (actual, _, value, delta) => Math.abs(Number(number(actual)) - value) <= delta,
    "match matches": (actual, _, pattern) => typeof actual === "string" && new RegExp(pattern).test(actual),
    string: (actual, _, part) => typeof actual === "string" && actual.includes(part),
    oneOf: (actual, modes, all) => (modes.include ? all.some((/** @type {unknown} */ one) => holds(actual, "contains", one)) : holds(all, "contains", [actual])),
  };

  /** @param {any} actual @param {Modes} modes @param {string} name */
  const member = (actual, modes, name) => (modes.nested ? (name.match(/[^.[\]]+/g) ?? []) : [name]).reduce((inner, key) => (Object.hasOwn(inner ?? {}, key) ? inner[key] : undefined), actual);

  /** @param {any} actual @param {Modes} modes @param {Visit} [call] @returns {any} */
  function chain(actual, modes, call) {
    /** @param {boolean} verdict @param {string} what */
    const judge = (verdict, what) => {
      if (verdict === Boolean(modes.not)) throw new Error(`expected ${shown(actual)} ${modes.not ? "not " : ""}to ${what}`);
    };
    const misused = () => {
      throw new TypeError("this part of `karate.expect` is read, not called");
    };
    return new Proxy(call ?? misused, {
      get(_, written) {
        if (typeof written === "symbol" || written === "then" || written === "toJSON") return undefined;
        const name = written.replace("$java", "");
        if (FILLERS.includes(name)) return chain(actual, name === "and" ? { ...modes, not: false } : modes);
        if (MODES.includes(name)) return chain(actual, { ...modes, [name]: true });
        if (Object.hasOwn(states, name)) return (judge(states[name](actual), name === "exist" ? name : `be ${name}`), chain(actual, modes));
        const [names, check] = Object.entries(checks).find(([names]) => names.split(" ").includes(name)) ?? [];
        // A misspelt word would otherwise check nothing.
        if (!names || !check) throw new TypeError(`\`karate.expect\` has no \`${name}\``);
        const [subject, next] = [names.startsWith("length") ? lengthOf(actual) : actual, { ...modes, include: modes.include || names.startsWith("include") }];
        return chain(subject, next, (...given) => {
          judge(check(actual, modes, ...given), `${/^(include|contain|eq|match)/.test(name) ? "" : /^(key|member|propert|length|string)/.test(name) ? "have " : "be "}${name} ${given.map(shown).join(", ")}`);
          return name === "property" && !modes.not ? chain(member(actual, modes, given[0]), {}) : chain(actual, modes);
        });
      },
    });
  }

  const OPERATORS = { _equals: "==", _notEquals: "!=", contains: "contains", notContains: "!contains", containsOnly: "contains only", containsAny: "contains any", containsDeep: "contains deep", within: "within" };

  /** The global of version 2, whose checks throw. @param {unknown} actual */
  function match(actual) {
    /** @param {string} rule */
    const check = (rule) => (/** @type {unknown} */ expected) => {
      const result = native("match", actual, expected, rule);
      if (!result.pass) throw new Error(result.message);
      return result;
    };
    const each = (/** @type {string} */ name) => `each${name.replace("_", "").replace(/^./, (first) => first.toUpperCase())}`;
    return Object.fromEntries(Object.entries(OPERATORS).flatMap(([name, sign]) => [[name, check(`a ${sign}`)], [each(name), check(`each a ${sign}`)]]));
  }

  return { match, expect: (/** @type {unknown} */ actual) => chain(actual, {}) };
});
