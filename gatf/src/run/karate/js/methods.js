// Java's methods on strings, numbers, lists and maps. `java.rs` has given their calls a name of their own.
"use strict";
/** @type {Module} */
(({ native, hide }) => {
  /** @param {unknown} a @param {unknown} b @returns {boolean} */
  const equals = (a, b) => a === b || (typeof a === "object" && native("equals", a, b));

  /** @param {any[]} list @param {number} index */
  function checked(list, index) {
    if (!(index in list)) throw new RangeError(`index ${index} is out of bounds for length ${list.length}`);
    return index;
  }

  /** @param {any} a @param {any} b */
  const compareTo = (a, b) => (a < b ? -1 : Number(a > b));

  /** @type {Record<string, Record<string, Visit>>} */
  const methods = {
    string: {
      equals,
      compareTo,
      equalsIgnoreCase: (text, other) => typeof other === "string" && text.toLowerCase() === other.toLowerCase(),
      contains: (text, part) => text.includes(part),
      length: (text) => text.length,
      isEmpty: (text) => text === "",
      isBlank: (text) => text.trim() === "",
      strip: (text) => text.trim(),
      getBytes: (text, charset) => native("encode", text, charset),
      matches: (text, pattern) => native("matches", text, pattern),
      replaceFirst: (text, pattern, replacement) => text.replace(new RegExp(pattern), replacement),
    },
    number: { equals, compareTo, intValue: Math.trunc, longValue: Math.trunc, doubleValue: Number },
    boolean: { equals },
    list: {
      equals,
      size: (list) => list.length,
      isEmpty: (list) => list.length === 0,
      get: (list, index) => list[checked(list, index)],
      contains: (list, item) => list.some((/** @type {unknown} */ own) => equals(own, item)),
      containsAll: (list, items) => items.every((/** @type {unknown} */ item) => methods.list.contains(list, item)),
      add: (list, ...given) => (given.length > 1 ? list.splice(given[0], 0, given[1]) : list.push(given[0]), true),
      addAll: (list, items) => (list.push(...items), true),
      clear: (list) => void (list.length = 0),
      remove(list, which) {
        if (typeof which === "number") return list.splice(checked(list, which), 1)[0];
        const index = list.findIndex((/** @type {unknown} */ own) => equals(own, which));
        return index >= 0 && list.splice(index, 1).length > 0;
      },
      subList: (list, from, to) => list.slice(from, to),
      toArray: (list) => [...list],
    },
    map: {
      equals,
      size: (map) => Object.keys(map).length,
      isEmpty: (map) => Object.keys(map).length === 0,
      containsKey: (map, key) => key in map && (Object.hasOwn(map, key) || !(key in Object.prototype)),
      containsValue: (map, value) => methods.list.contains(Object.values(map), value),
      getOrDefault: (map, key, otherwise) => (methods.map.containsKey(map, key) ? map[key] : otherwise),
      get: (map, key) => methods.map.getOrDefault(map, key, null),
      put: (map, key, value) => [methods.map.get(map, key), (map[key] = value)][0],
      putAll: (map, other) => void Object.assign(map, other),
      remove: (map, key) => [methods.map.get(map, key), delete map[key]][0],
      clear: (map) => Object.keys(map).forEach((key) => delete map[key]),
      keySet: Object.keys,
      values: Object.values,
      entrySet: (map) => Object.entries(map).map(([key, value]) => ({ key, value, getKey: () => key, getValue: () => value })),
    },
  };

  for (const name of new Set(Object.values(methods).flatMap(Object.keys))) {
    hide(Object.prototype, `${name}$java`, /** @this {any} @param {any[]} given */ function (...given) {
      if (typeof this[name] === "function") return this[name](...given);
      const isPlain = typeof this === "object" && Object.getPrototypeOf(this) === Object.prototype;
      const kind = Array.isArray(this) ? "list" : isPlain ? "map" : this instanceof String ? "string" : typeof this;
      if (!methods[kind]?.[name]) throw new TypeError(`a value of type ${native("typeOf", this)} has no method \`${name}\``);
      return methods[kind][name](this instanceof String ? String(this) : this, ...given);
    });
  }
  return {};
});
