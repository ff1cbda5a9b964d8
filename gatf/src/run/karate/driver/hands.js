// The browser's pointer and keyboard. Each method acts at once, so `go()` has nothing left to do.
/** @type {Module} */
(({ native }) => {
  const browser = native.bind(null, "browser");

  /** In the order of WebDriver's characters from U+E000. */
  const inOrder = `NULL CANCEL HELP BACK_SPACE TAB CLEAR RETURN ENTER SHIFT CONTROL ALT PAUSE ESCAPE SPACE PAGE_UP PAGE_DOWN
    END HOME LEFT UP RIGHT DOWN INSERT DELETE SEMICOLON EQUALS NUMPAD0 NUMPAD1 NUMPAD2 NUMPAD3 NUMPAD4 NUMPAD5 NUMPAD6
    NUMPAD7 NUMPAD8 NUMPAD9 MULTIPLY ADD SEPARATOR SUBTRACT DECIMAL DIVIDE`;
  /** @type {Record<string, string>} */
  const codes = { META: "\ue03d" };
  inOrder.split(/\s+/).forEach((name, index) => (codes[name] = String.fromCharCode(0xe000 + index)));
  for (let number = 1; number <= 12; number++) codes[`F${number}`] = String.fromCharCode(0xe030 + number);
  for (const arrow of ["LEFT", "UP", "RIGHT", "DOWN"]) codes[`ARROW_${arrow}`] = codes[arrow];
  Object.assign(codes, { BACKSPACE: codes.BACK_SPACE, CTRL: codes.CONTROL, ESC: codes.ESCAPE, COMMAND: codes.META, CMD: codes.META });

  /** A character, or a name such as `PAGE_UP` or `PageUp`. @param {string} name */
  function keyOf(name) {
    if ([...name].length === 1) return name;
    const known = Object.keys(codes).find((own) => own.replace("_", "") === name.replace("_", "").toUpperCase());
    if (!known) throw new Error(`there is no key \`${name}\``);
    return codes[known];
  }

  // A misspelt key would be typed as "undefined".
  const Key = new Proxy(Object.freeze(codes), {
    get: (own, name) => Reflect.get(own, name) ?? (/^[A-Z]\w/.test(String(name)) ? keyOf(String(name)) : undefined),
  });

  /**
   * An object whose methods return it.
   * @param {Record<string, (...given: any[]) => unknown>} methods
   */
  function chained(methods, isIdle = false) {
    /** @type {Record<string, (...given: any[]) => any>} */
    const chain = {};
    for (const [name, method] of Object.entries(methods)) chain[name] = (...given) => (isIdle || method(...given), chain);
    return chain;
  }

  /** That of a missing optional element is idle. @param {(target: unknown) => unknown} wayOf @param {boolean} isIdle */
  const mouse = (wayOf, isIdle) =>
    chained({
      move: (target, y) => (typeof target === "number" ? browser("moveTo", target, y) : browser("hover", wayOf(target))),
      offset: (x, y) => browser("moveBy", x, y),
      down: () => browser("press"),
      up: () => browser("release"),
      click: () => browser("clickHere"),
      doubleClick: () => browser("doubleClick"),
      rightClick: () => browser("rightClick"),
      pause: (time) => native("pause", time),
      submit() {},
      go() {},
    }, isIdle);

  /** Modifiers stay down to the end. @param {any[]} names */
  const combo = (...names) => browser("type", names.flat().map(keyOf).join(""));
  const single = "enter tab escape backspace delete space home end pageUp pageDown arrowUp arrowDown arrowLeft arrowRight";

  const keys = () =>
    chained({
      type: (text) => browser("type", text),
      press: (names) => combo(String(names).split(/(?<=[^+])\+/)),
      down: (name) => browser("keyDown", keyOf(name)),
      up: (name) => browser("keyUp", keyOf(name)),
      combo,
      ...Object.fromEntries(["ctrl", "alt", "shift", "meta"].map((held) => [held, combo.bind(null, held)])),
      ...Object.fromEntries(single.split(" ").map((name) => [name, () => combo(name)])),
    });

  return { Key, mouse, keys };
});
