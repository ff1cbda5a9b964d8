// The classes of Java that features commonly use.
/** @type {Module} */
(({ native, karate, module }) => {
  /** @param {string} name @param {boolean} [pads] @returns {object} */
  const encoder = (name, pads = true) => ({
    withoutPadding: () => encoder(name, false),
    /** @param {Uint8Array} bytes */
    encodeToString(bytes) {
      const text = native("toBase64", Uint8Array.from(bytes)).replace(/=/g, pads ? "=" : "");
      return name === "url" ? text.replace(/\+/g, "-").replace(/\//g, "_") : text;
    },
    /** @this {any} @param {Uint8Array} bytes */
    encode(bytes) {
      return karate.toBytes(this.encodeToString(bytes));
    },
  });
  const decoder = () => ({ decode: (/** @type {unknown} */ text) => native("fromBase64", text) });

  /** @param {RegExp} form @param {string} name */
  const parser = (form, name) => (/** @type {unknown} */ text, radix = 10) => {
    if (radix !== 10) {
      const digits = String(text).toLowerCase();
      if ([...digits.replace(/^[-+]/, "")].some((digit) => !(parseInt(digit, 36) < radix))) throw new TypeError(`"${text}" is not a number in base ${radix}`);
      return parseInt(digits, radix);
    }
    if (!form.test(String(text).trim())) throw new TypeError(`"${text}" is not a Java ${name}`);
    return karate.fromJson(`[${String(text).trim().replace(/^\+/, "").replace(/^(-?)0+(?=\d)/, "$1").replace(/^(-?)\./, "$10.")}]`)[0];
  };
  const [whole, decimal] = [parser(/^[-+]?\d+$/, "integer"), parser(/^[-+]?\d*\.?\d+(e[-+]?\d+)?$/i, "number")];

  /** `%s`, `%d` and `%f`, with a width and a precision. @param {string} pattern @param {any[]} values */
  const format = (pattern, ...values) =>
    pattern.replace(/%([-0]?)(\d*)(?:\.(\d+))?(.)/g, (all, flag, width, precision, kind) => {
      if (kind === "%" || kind === "n") return kind === "n" ? "\n" : "%";
      if (!"sdfx".includes(kind) || values.length === 0) throw new TypeError(`\`${all}\` cannot be filled in`);
      const value = values.shift();
      const text = kind === "f" ? value.toFixed(Number(precision ?? 6)) : kind === "x" ? value.toString(16) : String(native("toString", value)).slice(0, precision);
      if (flag === "0" && text.startsWith("-")) return `-${text.slice(1).padStart(Number(width) - 1, "0")}`;
      return flag === "-" ? text.padEnd(Number(width)) : text.padStart(Number(width), flag || " ");
    });

  class Random {
    /** @param {number} [seed] */
    constructor(seed) {
      if (seed !== undefined) native("lacks", "a `java.util.Random` with a seed; `--seed` repeats the numbers of one without");
    }
    /** @param {number[]} bounds */
    nextInt(...bounds) {
      const [from, to] = bounds.length > 1 ? bounds : bounds.length > 0 ? [0, bounds[0]] : [-(2 ** 31), 2 ** 31];
      return from + Math.floor(native("random") * (to - from));
    }
    nextLong = this.nextInt;
    /** @param {number[]} bounds */
    nextDouble(...bounds) {
      const [from, to] = bounds.length > 1 ? bounds : [0, bounds[0] ?? 1];
      return from + native("random") * (to - from);
    }
    nextBoolean = () => native("random") < 0.5;
    static current = () => new Random();
  }

  /** @param {Iterable<unknown> | number} [items] */
  function List(items) {
    return typeof items === "object" ? [...items] : [];
  }
  /** @param {object} [members] */
  function Members(members) {
    return { ...members };
  }
  /** @param {unknown} value @param {string} [charset] */
  function Text(value = "", charset) {
    return new String(typeof value === "string" ? value : native("decode", value, charset));
  }
  /** It has no arithmetic, and in JSON it is a number. @param {unknown} value */
  function BigDecimal(value) {
    const number = decimal(value);
    return Object.create({ toJSON: () => number, valueOf: () => number, toString: () => String(value), toPlainString: () => String(value) });
  }
  /** @param {number} millis */
  const unit = (millis) => ({ sleep: (/** @type {number} */ count) => karate.pause(count * millis), toMillis: (/** @type {number} */ count) => count * millis });
  const inBase = (/** @type {number} */ number, radix = 10) => number.toString(radix);
  /** @param {string} a @param {string} b */
  const CASE_INSENSITIVE_ORDER = (a, b) => (a.toLowerCase() < b.toLowerCase() ? -1 : Number(a.toLowerCase() > b.toLowerCase()));
  const out = { println: karate.log, print: karate.log };

  /** @type {Record<string, object>} */
  const classes = {
    "java.lang.Thread": { sleep: karate.pause },
    "java.lang.System": {
      currentTimeMillis: () => Date.now(),
      nanoTime: () => Math.round(Reflect.get(globalThis, "performance").now() * 1e6),
      getProperty: karate.sysprop,
      setProperty: (/** @type {string} */ name, /** @type {string} */ value) => void (karate.properties[name] = value),
      getenv: karate.sysenv,
      lineSeparator: () => "\n",
      out,
      err: out,
    },
    "java.lang.String": Object.assign(Text, { format, CASE_INSENSITIVE_ORDER, valueOf: (/** @type {unknown} */ value) => String(native("toString", value)), join: (/** @type {string} */ between, /** @type {any[]} */ ...all) => all.flat().join(between) }),
    "java.lang.Integer": { parseInt: whole, valueOf: whole, toString: inBase, MAX_VALUE: 2 ** 31 - 1, MIN_VALUE: -(2 ** 31) },
    "java.lang.Long": { parseLong: whole, valueOf: whole, toString: inBase },
    "java.lang.Double": { parseDouble: decimal, valueOf: decimal, toString: String },
    "java.lang.Boolean": { parseBoolean: (/** @type {unknown} */ text) => String(text).toLowerCase() === "true" },
    "java.lang.Math": Math,
    "java.util.UUID": {
      randomUUID: karate.uuid,
      /** @param {string} text */
      fromString(text) {
        if (!karate.match(text, "#uuid").pass) throw new TypeError(`"${text}" is not a UUID`);
        return text.toLowerCase();
      },
    },
    "java.math.BigDecimal": BigDecimal,
    "java.util.Base64": { encoder: encoder("basic"), urlEncoder: encoder("url"), decoder: decoder(), getEncoder: () => encoder("basic"), getUrlEncoder: () => encoder("url"), getDecoder: decoder, getUrlDecoder: decoder, getMimeDecoder: decoder },
    "java.util.Random": Random,
    "java.util.concurrent.ThreadLocalRandom": Random,
    "java.util.concurrent.TimeUnit": { MILLISECONDS: unit(1), SECONDS: unit(1000), MINUTES: unit(60_000) },
    "java.util.ArrayList": List,
    "java.util.HashMap": Members,
    "java.util.LinkedHashMap": Members,
    "java.util.Arrays": { asList: (/** @type {unknown[]} */ ...items) => (items.length === 1 ? items.flat() : items) },
    "java.util.Collections": {
      sort: (/** @type {unknown[]} */ list, /** @type {Visit} */ order) => void (order ? list.sort(order) : Object.assign(list, karate.sort(list))),
      reverse: (/** @type {unknown[]} */ list) => void list.reverse(),
    },
    "java.net.URLEncoder": { encode: karate.urlEncode },
    "java.net.URLDecoder": { decode: karate.urlDecode },
    "java.nio.charset.StandardCharsets": { UTF_8: "UTF-8", US_ASCII: "US-ASCII", ISO_8859_1: "ISO-8859-1" },
    "java.nio.charset.Charset": { forName: String, defaultCharset: () => "UTF-8" },
  };

  /** @param {string} name */
  function type(name) {
    const found = classes[name] ?? (/^java\.(time|text|util)\./.test(name) ? module("time")[name] : undefined);
    if (!found) return native("lacks", `the Java class \`${name}\``);
    return new Proxy(found, {
      get: (own, member) => (member in own || typeof member === "symbol" || member === "toJSON" ? Reflect.get(own, member) : native("lacks", `\`${name}.${member}\``)),
    });
  }

  /** A name with a capital is a class. @param {string} path @returns {object} */
  const inPackage = (path) =>
    new Proxy({}, {
      get(_, name) {
        if (typeof name === "symbol") return () => native("lacks", `the Java package \`${path.slice(0, -1)}\``);
        return /^[A-Z]/.test(name) ? type(path + name) : inPackage(`${path}${name}.`);
      },
    });

  const same = (/** @type {unknown} */ value) => value;
  return { inPackage, Java: { type, to: same, from: same, extend: () => native("lacks", "`Java.extend`") } };
});
