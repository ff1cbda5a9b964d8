// The globals of a scenario whose browser is open.
/** @typedef {{ x: number, y: number, width: number, height: number }} Box */
/** @type {Module} */
(({ native, karate, hide, module }) => {
  const browser = native.bind(null, "browser");
  const { Element, Missing, root, page, partOf, textOf } = module("element");
  const { Key, keys } = module("hands");
  const NEAR_PIXELS = 100;

  /** @param {() => unknown} look @param {string} what @param {() => unknown} [seen] */
  const until = (look, what, seen) => browser("until", look, () => ({ what, seen: seen?.() }));

  /** How far a box is from the anchor, on a line through the anchor's middle. @param {Box} from @param {Box} to */
  function distances(from, to) {
    const [x, y] = [from.x + from.width / 2, from.y + from.height / 2];
    const [left, right, up, down] = [x - to.x - to.width, to.x - x, y - to.y - to.height, to.y - y];
    const [inRow, inColumn] = [up <= 0 && down <= 0, left <= 0 && right <= 0];
    const gap = Math.hypot(Math.max(0, Math.max(left, right) - from.width / 2), Math.max(0, Math.max(up, down) - from.height / 2));
    /** @type {Record<string, number>} Below 0 for a box that is elsewhere. */
    const all = { leftOf: inRow ? left : -1, rightOf: inRow ? right : -1, above: inColumn ? up : -1, below: inColumn ? down : -1 };
    return Object.assign(all, { near: gap <= NEAR_PIXELS && JSON.stringify(from) !== JSON.stringify(to) ? gap : -1 });
  }

  /** @param {string} direction @param {unknown} anchor */
  function finder(direction, anchor) {
    /** @param {string} wanted */
    const nearest = (wanted) => {
      if (!root.exists(anchor)) return null;
      const from = root.at(anchor).getPosition(true);
      /** @type {any[]} */
      const all = root.locateAll(wanted);
      /** @type {Box[]} */
      const boxes = root.scriptAll(wanted, "(({ x, y, width, height }) => ({ x, y, width, height }))(_.getBoundingClientRect())");
      const away = boxes.map((box) => (box.width > 0 && boxes.length === all.length ? distances(from, box)[direction] : -1));
      return all[away.indexOf(Math.min(...away.filter((distance) => distance >= 0)))] ?? null;
    };
    const find = (wanted = "input") => until(() => nearest(wanted), `no \`${wanted}\` was found by \`${direction}('${anchor}')\``);
    /** @type {Record<string, (...given: any[]) => unknown>} */
    const found = {
      find,
      select: (choice) => find("select").select(choice),
      exists: (wanted = "input") => nearest(wanted) !== null,
      optional: (wanted = "input") => nearest(wanted) ?? new Missing(root.wayOf(wanted)),
      retry: (count, interval) => (browser("retry", count, interval), found),
      waitFor: find,
    };
    for (const name of ["click", "input", "clear", "highlight", "getValue"]) found[name] = (...given) => find()[name](...given);
    return found;
  }

  /** @type {Record<string, (...given: any[]) => any>} */
  const methods = {
    keys,
    mouse: (...target) => (target.length > 0 ? page.mouse().move(...target) : page.mouse()),
    retry: (count, interval) => (browser("retry", count, interval), driver),
    timeout: (time) => (browser("timeout", time), driver),
    delay: (time) => (karate.pause(time), driver),
    // Every action waits for the page that it leads to, so there is nothing to announce.
    submit: (...target) => (target.forEach((form) => root.at(form).act("submit")), driver),

    text: (target) => root.at(target).getText(),
    html: (target) => root.at(target).getHtml(),
    enabled: (target) => root.at(target).getEnabled(),
    value: (target, ...given) => root.at(target).getValue(...given),
    position: (target, inViewport) => root.at(target).getPosition(inViewport),
    script: (...given) => (given.length > 1 ? root.at(given[0]).script(given[1]) : page.script(given[0])),
    screenshot: (target = true, attaches = true) =>
      typeof target === "boolean" ? page.attached(browser("screenshot"), target) : root.at(target).screenshot(attaches),

    waitUntil(...given) {
      if (given.length > 1) return root.at(given[0]).waitUntil(given[1]);
      return typeof given[0] === "function" ? until(given[0], "the function gave only null or false") : (page.waitUntil(given[0]), true);
    },
    waitForUrl(given) {
      const part = partOf(given);
      let url = "";
      return until(() => (url = browser("url")).includes(part) && url, `the URL did not come to contain ${JSON.stringify(part)}`, () => url);
    },
    waitForAny(...given) {
      const all = given.flat();
      return root.at(until(() => all.find((target) => root.exists(target)), `none of \`${all.join("`, `")}\` was found`));
    },
    waitForResultCount(target, count, code) {
      if (!/^\d+$/.test(textOf(count, "a count"))) throw new TypeError(`\`${count}\` is not a count`);
      /** @type {any[]} */
      let all = [];
      until(() => (all = root.locateAll(target)).length === Number(count), `\`${target}\` did not have ${count} matches`, () => all.length);
      return code === undefined ? all : all.map((element) => element.script(code));
    },

    switchFrame(target) {
      if (target === null || target === -1) browser("leaveFrames");
      else if (typeof target === "number") browser("enterFrameAt", target);
      else root.at(target).switchFrame();
    },
    dialog(accepts, text) {
      if (typeof accepts !== "boolean") throw new TypeError("`dialog` takes true or false");
      browser("dialog", accepts, text);
    },
    refresh: () => browser("reload"),
    // The current tab is always the one in front.
    activate() {},

    cookie: (given) =>
      typeof given === "string" ? (driver.cookies.find((/** @type {any} */ { name }) => name === given) ?? null) : browser("setCookie", given),
    setCookies: (all) => Object.values(all).forEach((cookie) => browser("setCookie", cookie)),
    setUrl: (url) => browser("go", url),
    setDimensions(given) {
      const { left, top, ...rest } = given;
      const { x, y, width, height } = { ...driver.dimensions, ...rest };
      browser("resize", left ?? x, top ?? y, width, height);
    },
  };

  const ofElements = "click input inputFile clear focus select scroll highlight attribute property waitFor waitForText waitForEnabled";
  for (const name of ofElements.split(" ")) methods[name] = (target, ...given) => root.at(target)[name](...given);
  for (const name of "locate locateAll exists optional scriptAll highlightAll".split(" ")) methods[name] = root[name].bind(root);
  for (const name of "leftOf rightOf above below near".split(" ")) methods[name] = finder.bind(null, name);
  // Rust refuses the second row by name.
  const inRust = `reload back forward switchPage close quit maximize deleteCookie clearCookies
    intercept stopIntercept onDialog pdf minimize fullscreen emulateDevice screenshotFull`;
  for (const name of inRust.split(/\s+/)) methods[name] = browser.bind(null, name);

  /** @type {Record<string, any>} */
  const driver = {};
  for (const name of "url title cookies dimensions dialogText pages sessionId".split(" ")) {
    const capital = name[0].toUpperCase() + name.slice(1);
    const refuse = () => {
      throw new TypeError(`\`driver.${name}\` cannot be set`);
    };
    methods[`get${capital}`] = () => browser(name);
    Object.defineProperty(driver, name, { get: methods[`get${capital}`], set: methods[`set${capital}`] ?? refuse });
  }
  for (const [name, method] of Object.entries(methods)) hide(driver, name, method);
  // It serves every scenario of the thread.
  Object.freeze(driver);

  /** @param {unknown} value @returns {boolean} */
  const holdsAnElement = (value, depth = 0) =>
    value instanceof Element || value === driver ||
    (depth < 4 && typeof value === "object" && !ArrayBuffer.isView(value) && Object.values(value ?? {}).some((inner) => holdsAnElement(inner, depth + 1)));

  return { globals: Object.assign(Object.create(null), methods, { driver, Key, __holdsAnElement: holdsAnElement }) };
});
