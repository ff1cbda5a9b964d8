// The members of `karate` that reach programs, WebSockets and other servers.
/** @type {Module} */
(({ native, karate, withHeaders }) => {
  /** @param {string} work @param {any[]} given */
  const outside = (work, ...given) => native("outside", work, ...given);

  /** What the running scenario has opened, and what it has been told. @returns {{ sources: (() => void)[], signals: any[] }} */
  const state = () => native("state");

  /**
   * Listeners run only here, while the scenario waits.
   * @template T @param {() => T} test @param {number} [limit] @returns {T}
   */
  function waitUntil(test, limit = Infinity) {
    for (let end = Date.now() + limit, pause = 1; ; pause = Math.min(2 * pause, 20)) {
      for (const source of state().sources) source();
      const result = test();
      if (result || Date.now() >= end) return result;
      karate.pause(pause);
    }
  }

  /** @param {any} command */
  function fork(command) {
    const options = typeof command === "string" ? { line: command } : Array.isArray(command) ? { args: command } : command;
    const number = outside("start", options);
    /** @type {string[]} */
    const lines = [];
    let [output, code, looked] = ["", /** @type {number | null} */ (null), 0];
    const read = () => {
      if (code !== null) return;
      const fresh = outside("read", number);
      [output, code] = [output + fresh.text, fresh.code];
      for (const line of fresh.text.match(/[^\n]*\n|[^\n]+/g) ?? []) {
        lines.push(line.replace(/\r?\n$/, ""));
        options.listener?.(lines.at(-1));
      }
    };
    state().sources.push(read);
    const program = {
      get sysOut() {
        return (read(), output);
      },
      get stdOut() {
        return program.sysOut;
      },
      get exitCode() {
        return (read(), code ?? -1);
      },
      getSysOut: () => program.sysOut,
      getExitCode: () => program.exitCode,
      isAlive: () => (read(), code === null),
      /** @param {number} [limit] */
      waitSync(limit) {
        if (!waitUntil(() => !program.isAlive(), limit)) throw new Error(`the program has not ended in ${limit} ms`);
        return code;
      },
      /** @param {Visit} test @param {number} [limit] */
      waitForOutput(test, limit) {
        const isFound = () => {
          for (read(); looked < lines.length; ) if (test(lines[looked++])) return true;
          if (code !== null) throw new Error(`the program has ended without such a line; it printed:\n${output}`);
          return false;
        };
        if (!waitUntil(isFound, limit)) throw new Error(`the program has printed no such line in ${limit} ms`);
        return lines[looked - 1];
      },
      close() {
        read();
        outside("close", number);
        code ??= -1;
      },
    };
    return program;
  }

  /** @param {string} url @param {Visit | null} [isWanted] @param {any} [options] */
  function webSocket(url, isWanted, options) {
    const number = outside("connect", url, { ...options?.headers, ...(options?.subProtocol && { "Sec-WebSocket-Protocol": options.subProtocol }) });
    let isOpen = true;
    // One message at a time, so that each is there for a `listen` of its own.
    state().sources.push(() => {
      while (isOpen && state().signals.length === 0) {
        const message = outside("receive", number, 1);
        isOpen = message !== false;
        if (message === null || !isOpen) return;
        if (!isWanted || isWanted(message)) state().signals.push(message);
      }
    });
    const send = (/** @type {unknown} */ message) => void outside("send", number, message);
    return { send, sendBytes: send, listen, close: () => ((isOpen = false), void outside("close", number)) };
  }

  /** @param {number} limit */
  const listen = (limit) => (waitUntil(() => state().signals.length > 0, limit) ? state().signals.shift() : null);

  /** @param {string} url */
  function http(url) {
    /** @returns {Record<string, any>} */
    const fresh = () => ({ url, path: [], params: {}, headers: {}, form: {} });
    let parts = fresh();
    /** @type {Record<string, Visit>} */
    const builder = {
      url: (other) => ((parts.url = url = other), builder),
      path: (...segments) => (parts.path.push(...segments), builder),
      param: (name, ...values) => ((parts.params[name] = values.flat()), builder),
      header: (name, ...values) => ((parts.headers[name] = values.flat()), builder),
      formField: (name, value) => ((parts.form[name] = value), builder),
      params: (all) => (Object.assign(parts.params, all), builder),
      headers: (all) => (Object.assign(parts.headers, all), builder),
      contentType: (type) => builder.header("Content-Type", type),
      body: (body) => ((parts.body = body), builder),
      method: (method) => ((parts.method = method), builder),
      invoke(method = parts.method ?? "get", body = parts.body) {
        const request = { ...parts, method, body };
        parts = fresh();
        return withHeaders(outside("request", request));
      },
    };
    for (const method of ["get", "post", "put", "patch", "delete", "head"]) builder[method] = (body) => builder.invoke(method, body);
    return builder;
  }

  const STARTING = 30_000;

  return {
    fork,
    http,
    listen,
    webSocket,
    webSocketBinary: webSocket,
    /** @param {unknown} value */
    signal: (value) => void state().signals.push(value),
    /** @param {unknown} command */
    exec(command) {
      const program = fork(command);
      if (program.waitSync() !== 0) karate.log(`the program has ended with ${program.exitCode}`);
      return program.sysOut;
    },
    /** @param {string} host @param {number} port */
    waitForPort(host, port) {
      if (!waitUntil(() => outside("isListening", host, port), STARTING)) throw new Error(`nothing listens on ${host}:${port} after ${STARTING} ms`);
      return true;
    },
    /** @param {string} url */
    waitForHttp(url) {
      let last = "";
      const answers = () => {
        try {
          last = `its status is ${http(url).get().status}`;
        } catch (error) {
          last = String(error);
        }
        return /^its status is 2/.test(last);
      };
      if (!waitUntil(answers, STARTING)) throw new Error(`${url} is not ready after ${STARTING} ms: ${last}`);
      return true;
    },
  };
});
