// An element of the browser's page, and the page itself as the place where searches start.
//
// Code for the page is text. What a feature gives as data goes into it only through `quoted`.
/** @typedef {{ name: string, steps: (string | { kept: number, index: number })[] }} Way As `locator.rs` reads it. */
/** @type {Module} */
(({ native, karate, module }) => {
  const browser = native.bind(null, "browser");
  const quoted = JSON.stringify;

  /** What JSON cannot hold. A window of another site may not even be asked for `toJSON`. */
  const PLAIN = `function plain(value) {
    if (Array.isArray(value)) return value.map(plain);
    return value instanceof Node || (value && value.window === value) ? {} : value;
  }`;
  /** The source of a script is not what the page says. */
  const SAID = `(element) => {
    const copy = document.implementation.createHTMLDocument().importNode(element, true);
    copy.querySelectorAll("script, style").forEach((source) => source.remove());
    return copy.textContent;
  }`;
  const HIGHLIGHT = `(element) => void element.animate({ outline: ["3px solid red", "3px solid red"] }, 3000)`;
  const ENABLED = `(element) => !(element.disabled || element.matches(":disabled"))`;

  /** @param {any} value @param {string} what */
  function textOf(value, what) {
    if (!["string", "number", "bigint", "boolean"].includes(typeof value)) {
      throw new TypeError(`expected ${what}, but the value is of type ${native("typeOf", value)}`);
    }
    return String(value);
  }

  /** Every text contains the empty one, so a wait for that could not fail. @param {unknown} value */
  function partOf(value) {
    if (value === "") throw new TypeError("the text to wait for is empty");
    return textOf(value, "a text");
  }

  /** @param {string} code */
  function isExpression(code) {
    try {
      return Boolean(Function(`return (${code}\n)`));
    } catch {
      return false;
    }
  }

  /**
   * The source of a function for the page. Only what is no expression needs `eval`, which a page's policy may forbid.
   * @param {unknown} given A function, or code. @param {boolean} hasElement Which the code knows as `_`.
   */
  function functionOf(given, hasElement = true) {
    if (typeof given === "function") return `${given}\n`;
    const code = textOf(given, "JavaScript").trim().replace(/;$/, "");
    const value = isExpression(code) && (hasElement || !/^function\s+[\w$]/.test(code)) ? `(${code}\n)` : null;
    if (!hasElement) return `() => ${value ?? `(0, eval)(${quoted(code)})`}`;
    if (value === null || /^[_!](?!\s*=>)/.test(code)) return `(_) => ${value ?? `eval(${quoted(code)})`}`;
    return `(_) => ((value) => (typeof value === "function" ? value(_) : value))${value}`;
  }

  /** Of the first match, which is waited for. @param {Way | null} way @param {string} source */
  const first = (way, source, hasEffect = false) =>
    browser("apply", way, `((use) => async (all) => (${PLAIN})(await use(all[0])))(${source})`, true, hasEffect);

  /** Of each match at this moment. @param {Way} way @param {string} source @returns {any[]} */
  const each = (way, source, hasEffect = false) =>
    browser("apply", way, `((use) => async (all) => (${PLAIN})(await Promise.all(all.map((one) => use(one)))))(${source})`, false, hasEffect);

  /**
   * Waits until a function in the page gives what passes the test. One that throws may work later.
   * @param {Way | null} way @param {string} source @param {(value: any) => boolean} test @param {string} what
   */
  function holds(way, source, test, what) {
    const attempt = `((use) => async (all) => {
      if (${way !== null} && !all[0]) return { seen: "no such element" };
      try { return { value: await use(all[0]) } } catch (error) { return { seen: String(error) } }
    })(${source})`;
    /** @type {{ seen?: string, value?: unknown }} */
    let last = {};
    const look = () => ((last = browser("apply", way, attempt)), !last.seen && test(last.value));
    browser("until", look, () => ({ what, seen: last.seen ?? quoted(last.value) }));
  }

  /** @param {Way | null} way @param {unknown} code */
  function waitUntil(way, code) {
    const source = `((use) => async (element) => {
      const value = await use(element);
      if (typeof value === "function") throw new TypeError("it gives a function, which would always be true");
      return Boolean(value);
    })(${functionOf(code, way !== null)})`;
    holds(way, source, Boolean, `\`${code}\` did not become true${way ? ` for \`${way.name}\`` : ""}`);
  }

  /** Each match stays the element that it is now. @param {Way} way */
  function kept(way) {
    const { kept: number, count } = browser("keep", way);
    return Array.from({ length: count }, (_, index) => new Element({ name: `${way.name} (match ${index + 1})`, steps: [{ kept: number, index }] }));
  }

  class Scope {
    /** @param {Way} way */
    constructor(way) {
      /** @type {Way} */
      this.way = way;
      Object.defineProperty(this, "way", { enumerable: false });
    }

    /** @param {unknown} target A locator, or an element. @returns {Way} */
    wayOf(target) {
      if (target instanceof Scope) return target.way;
      if (typeof target !== "string") throw new TypeError(`expected a locator, but the value is of type ${native("typeOf", target)}`);
      return { name: this.way.name ? `${target}\` in \`${this.way.name}` : target, steps: [...this.way.steps, target] };
    }

    /** It is searched for when it is used. @param {unknown} target */
    at(target) {
      return target instanceof Element ? target : new Element(this.wayOf(target));
    }

    /** @param {unknown} target */
    locate(target) {
      return browser("find", this.wayOf(target)), this.at(target);
    }

    /** @param {unknown} target @param {(element: Element) => unknown} [test] */
    locateAll(target, test = () => true) {
      return kept(this.wayOf(target)).filter((element) => test(element));
    }

    /** @param {unknown} [target] */
    exists(target = this.way.name ? this : undefined) {
      return browser("keep", this.wayOf(target)).count > 0;
    }

    /** @param {unknown} target @returns {Element} */
    optional(target) {
      return this.exists(target) ? this.at(target) : new Missing(this.wayOf(target));
    }

    /** @param {unknown} target @param {unknown} code @param {(value: any) => unknown} [test] */
    scriptAll(target, code, test = () => true) {
      return each(this.wayOf(target), functionOf(code), true).filter((value) => test(value));
    }

    /** @param {unknown} target */
    highlightAll(target) {
      each(this.wayOf(target), HIGHLIGHT);
    }
  }

  class Element extends Scope {
    get present() { return true; }
    isPresent() { return this.present; }
    get locator() { return this.way.name; }
    getLocator() { return this.locator; }
    toJSON() { return this.locator; }
    toString() { return this.locator; }

    /** @param {string} name @param {unknown[]} given @returns {Element} */
    act(name, ...given) {
      return browser(name, this.way, ...given), this;
    }

    /** @param {string} source */
    read(source, hasEffect = false) {
      return first(this.way, source, hasEffect);
    }

    click() { return this.act("click"); }
    clear() { return this.act("clear"); }
    /** @param {unknown} choice */
    select(choice) { return this.act("select", choice); }
    /** @param {unknown} path */
    inputFile(path) { return this.act("inputFile", textOf(path, "a path")); }
    focus() { return this.read("(element) => element.focus()", true), this; }
    scroll() { return this.read(`(element) => void element.scrollIntoView({ block: "center", behavior: "instant" })`), this; }
    highlight() { return this.read(HIGHLIGHT), this; }
    switchFrame() { return this.act("enterFrame"); }
    /** Every action waits for the page that it leads to. */
    submit() { return this; }
    /** @param {number} time */
    delay(time) { return karate.pause(time), this; }
    /** @param {number} [count] @param {number} [interval] */
    retry(count, interval) { return browser("retry", count, interval), this; }
    mouse() { return page.mouse().move(this); }

    /** @param {unknown} keys @param {number} [pause] */
    input(keys, pause) {
      const parts = [keys].flat().map((part) => textOf(part, "a text to type"));
      return this.act("input", pause && !Array.isArray(keys) ? [...parts[0]] : parts, pause || null);
    }

    /** @param {unknown} given */
    setValue(given) {
      const value = textOf(given, "a value");
      browser("hide", this.way, value);
      // Frameworks replace the element's own setter, and would take no notice.
      const source = `(element) => {
        if (!("value" in element)) throw new Error("<" + element.localName + "> has no value");
        Reflect.set(Object.getPrototypeOf(element), "value", ${quoted(value)}, element);
        for (const name of ["input", "change"]) element.dispatchEvent(new Event(name, { bubbles: true }));
        return element.type === "password";
      }`;
      return this.act("hide", value, this.read(source, true));
    }

    getText() { return this.read("(element) => element.textContent"); }
    getHtml() { return this.read("(element) => element.outerHTML"); }
    getInnerHtml() { return this.read("(element) => element.innerHTML"); }
    getEnabled() { return this.read(ENABLED); }
    isEnabled() { return this.getEnabled(); }
    /** @param {unknown} name */
    attribute(name) { return this.read(`(element) => element.getAttribute(${quoted(textOf(name, "a name"))})`); }
    /** @param {unknown} name */
    property(name) { return this.read(`(element) => element[${quoted(textOf(name, "a name"))}]`); }
    /** @param {unknown} selector */
    matches(selector) { return this.read(`(element) => element.matches(${quoted(textOf(selector, "a selector"))})`); }
    /** @param {unknown} code */
    script(code) { return this.read(functionOf(code), true); }

    /** @param {unknown[]} given A value to set. */
    getValue(...given) {
      if (given.length > 0) return this.setValue(given[0]);
      const [value, type] = this.read("(element) => [element.value, element.type]") ?? [null];
      if (type === "password") browser("hide", this.way, value, true);
      return value;
    }

    getPosition(inViewport = false) {
      return this.read(`(element) => {
        const { x, y, width, height } = element.getBoundingClientRect();
        return ${inViewport === true} ? { x, y, width, height } : { x: x + scrollX, y: y + scrollY, width, height };
      }`);
    }

    screenshot(attaches = true) {
      return page.attached(browser("screenshotOf", this.way), attaches);
    }

    waitFor() {
      return browser("find", this.way, true), new Element(this.way);
    }

    /** @param {unknown} code */
    waitUntil(code) {
      return waitUntil(this.way, code), new Element(this.way);
    }

    /** @param {unknown} given */
    waitForText(given) {
      const part = partOf(given);
      holds(this.way, SAID, (text) => text.includes(part), `\`${this.way.name}\` did not get the text ${quoted(part)}`);
      return new Element(this.way);
    }

    waitForEnabled() {
      holds(this.way, ENABLED, Boolean, `\`${this.way.name}\` did not become enabled`);
      return new Element(this.way);
    }

    /** A missing one is an error, where having no relatives is none. @param {string} path */
    relatives(path) {
      return this.act("find").locateAll(path);
    }

    get children() { return this.relatives("./*"); }
    get parent() { return this.relatives("./parent::*")[0] ?? null; }
    get firstChild() { return this.relatives("./*[1]")[0] ?? null; }
    get lastChild() { return this.relatives("./*[last()]")[0] ?? null; }
    get previousSibling() { return this.relatives("./preceding-sibling::*[1]")[0] ?? null; }
    get nextSibling() { return this.relatives("./following-sibling::*[1]")[0] ?? null; }

    /** @param {unknown} selector */
    closest(selector) {
      const found = this.relatives("./ancestor-or-self::*").reverse().find((element) => element.matches(selector));
      if (!found) throw new Error(`\`${this.way.name}\` is in no \`${selector}\``);
      return found;
    }
  }

  // These are properties in version 1 and methods in version 2, so the script's own spelling decides.
  for (const name of ["text", "html", "innerHtml", "value", "enabled", "position"]) {
    const getter = `get${name[0].toUpperCase()}${name.slice(1)}`;
    Object.defineProperty(Element.prototype, name, {
      get() {
        if (!browser("isCalled", name)) return this[getter]();
        return Object.defineProperty(this[getter].bind(this), Symbol.toPrimitive, {
          value() { throw new TypeError(`write \`${name}\` or \`${name}()\` of an element, not both`); },
        });
      },
      set(value) {
        if (name !== "value") throw new TypeError(`the \`${name}\` of an element cannot be set`);
        this.setValue(value);
      },
    });
  }

  /** What `optional` gives for no match: actions do nothing, and reads give null. Waits still wait. */
  class Missing extends Element {
    get present() { return false; }
    act() { return this; }
    read() { return null; }
    screenshot() { return null; }
    mouse() { return page.mouse(true); }
  }

  /** What needs no element. */
  const page = {
    /** @param {unknown} png @param {boolean} attaches */
    attached: (png, attaches) => (attaches && karate.embed(png, "image/png"), png),
    mouse: (isIdle = false) => module("hands").mouse((/** @type {unknown} */ target) => root.wayOf(target), isIdle),
    /** @param {unknown} code */
    script: (code) => first(null, functionOf(code, false), true),
    /** @param {unknown} code */
    waitUntil: (code) => waitUntil(null, code),
  };
  const root = new Scope({ name: "", steps: [] });

  return { Element, Missing, root, page, partOf, textOf };
});
