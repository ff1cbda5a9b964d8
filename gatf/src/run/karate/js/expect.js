// `karate.expect`, a chain in the manner of Chai.
/** @type {Module} */
(({ native, karate }) => {
  const FILLERS = "to be been is that which and has have with at of same but does still also own ordered".split(" ");
  const MODES = ["not", "deep", "nested", "any", "all"];

  /** @param {unknown} value */
  const shown = (value) => (typeof value === "string" ? JSON.stringify(value) : value === undefined ? "undefined" : native("toString", value));
  /** @type {(actual: unknown, operator: string, expected: unknown) => boolean} */
  const holds = (actual, operator, expected) => native("holds", actual, operator, expected);
  /** @param {any} value */
  const sizeOf = (value) => (typeof value === "string" ? value.length : karate.sizeOf(value));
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
    empty: (actual) => typeof actual !== "number" && typeof actual !== "boolean" && sizeOf(actual) === 0,
  };

  /** @typedef {Record<string, boolean>} Modes */
  /** Each with its other names. @type {Record<string, (actual: any, modes: Modes, ...given: any[]) => boolean>} */
  const checks = {
    "equal equals eq eql eqls": (actual, _, expected) => holds(actual, "==", expected),
    "a an": (actual, _, type) => ({ list: "array", map: "object" })[/** @type {string} */ (karate.typeOf(actual))] === type.toLowerCase() || karate.typeOf(actual) === type.toLowerCase(),
    "include includes contain contains": (actual, modes, part) => holds(actual, modes.deep ? "contains deep" : "contains", part),
    members: (actual, modes, items) => holds(actual, modes.any ? "contains any" : modes.include ? "contains" : "contains only", items),
    "keys key"(actual, modes, ...given) {
      const [own, keys] = [Object.keys(actual), given.flat()];
      return holds(own, modes.any ? "contains any" : modes.include || !modes.all ? "contains" : "contains only", keys);
    },
    property(actual, modes, name, ...value) {
      const found = member(actual, modes, name);
      return found !== undefined && (value.length === 0 || holds(found, "==", value[0]));
    },
    "length lengthOf": (actual, _, length) => sizeOf(actual) === length,
    "above gt greaterThan": (actual, _, bound) => number(actual) > bound,
    "below lt lessThan": (actual, _, bound) => number(actual) < bound,
    "least gte": (actual, _, bound) => number(actual) >= bound,
    "most lte": (actual, _, bound) => number(actual) <= bound,
    within: (actual, _, from, to) => number(actual) >= from && actual <= to,
    "closeTo approximately": (actual, _, value, delta) => Math.abs(Number(number(actual)) - value) <= delta,
    "match matches": (actual, _, pattern) => typeof actual === "string" && new RegExp(pattern).test(actual),
    string: (actual, _, part) => typeof actual === "string" && actual.includes(part),
    oneOf: (actual, _, all) => holds(all, "contains", [actual]),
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
        const [subject, next] = [names.startsWith("length") ? sizeOf(actual) : actual, { ...modes, include: modes.include || names.startsWith("include") }];
        return chain(subject, next, (...given) => {
          judge(check(actual, modes, ...given), `${name} ${given.map(shown).join(", ")}`);
          return name === "property" && !modes.not ? chain(member(actual, modes, given[0]), {}) : chain(actual, modes);
        });
      },
    });
  }

  return { expect: (/** @type {unknown} */ actual) => chain(actual, {}) };
});
