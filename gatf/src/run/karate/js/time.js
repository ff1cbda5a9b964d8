// Java's classes for dates. Each time is milliseconds since 1970 and a zone; null is the zone of the machine.
/** @type {Module} */
(({ native }) => {
  const UNITS = { Years: NaN, Months: NaN, Weeks: 604_800_000, Days: 86_400_000, Hours: 3_600_000, Minutes: 60_000, Seconds: 1000, Millis: 1 };
  const FIELDS = { Year: "y", MonthValue: "M", DayOfMonth: "d", DayOfYear: "D", Hour: "H", Minute: "m", Second: "s" };
  const WALL = "yyyy-MM-dd'T'HH:mm:ss.SSS";

  /** @typedef {string | null} Zone */
  /** @type {(millis: number, zone: Zone, pattern: string) => string} */
  const write = (millis, zone, pattern) => native("dateFormat", millis, zone, pattern);
  /** @type {(text: string, zone: Zone, pattern: string) => number} */
  const read = (text, zone, pattern) => native("dateParse", text, zone, pattern);
  /** The time at which clocks in another zone show the same. @type {(millis: number, from: Zone, to: Zone) => number} */
  const moved = (millis, from, to) => read(write(millis, from, WALL), to, WALL);

  /** Tests parse a date to check its form, so each kind takes only its own. @param {string} text @param {Kind} kind */
  function readIso(text, kind) {
    const [, day, time, seconds = ":00", fraction = "", offset] = /^(\d{4}-\d\d-\d\d)(?:T(\d\d:\d\d)(:\d\d)?(?:\.(\d{1,9}))?)?(Z|[-+]\d\d:\d\d)?(?:\[.+\])?$/.exec(text) ?? [];
    if (!day || !time !== (kind === "LocalDate") || !offset !== kind.startsWith("Local")) throw new TypeError(`"${text}" is not in the ISO form of ${kind}`);
    return { millis: read(`${day}T${time ?? "00:00"}${seconds}.${fraction.padEnd(3, "0").slice(0, 3)}`, offset ?? "UTC", WALL), zone: offset ?? "UTC" };
  }

  /** Each field must have the width of its letters. @param {string} text @param {Formatter} formatter */
  function readExactly(text, { pattern, zone: own }) {
    const zone = (/[XZ]/.test(pattern.replace(/'[^']*'/g, "")) ? /(Z|[-+]\d\d:?\d\d)$/.exec(text)?.[0] : own) ?? "UTC";
    const millis = read(text, zone, pattern);
    if (write(millis, zone, pattern).replace(/Z$/, "+00:00") !== text.replace(/Z$/, "+00:00")) throw new TypeError(`"${text}" is not a date of the form \`${pattern}\``);
    return { millis, zone };
  }

  class Formatter {
    /** @param {string} pattern @param {Zone} [zone] @param {boolean} [isIso] */
    constructor(pattern, zone, isIso = false) {
      this.pattern = pattern;
      this.zone = zone;
      this.isIso = isIso;
    }
    /** @param {Time} time */
    format(time) {
      const text = write(time.millis, this.zone === undefined || time.isLocal ? time.zone : this.zone, this.pattern);
      return this.isIso ? text.replace(/\.000/, "") : text;
    }
    /** @param {Zone} zone */
    withZone = (zone) => new Formatter(this.pattern, zone, this.isIso);
    /** Here `u` is the year, and `x` an offset. @param {string} pattern */
    static ofPattern = (pattern) => new Formatter(pattern.replace(/'[^']*'|[ux]/g, (found) => ({ u: "y", x: "X" })[found] ?? found));
    static ISO_LOCAL_DATE = new Formatter("yyyy-MM-dd", undefined, true);
    static ISO_DATE = this.ISO_LOCAL_DATE;
    static BASIC_ISO_DATE = new Formatter("yyyyMMdd");
    static ISO_LOCAL_DATE_TIME = new Formatter(WALL, undefined, true);
    static ISO_OFFSET_DATE_TIME = new Formatter(`${WALL}XXX`, undefined, true);
    static ISO_INSTANT = this.ISO_OFFSET_DATE_TIME.withZone("UTC");
  }

  /** @typedef {"LocalDate" | "LocalDateTime" | "ZonedDateTime" | "Instant"} Kind */

  /** A local one is kept as if it were in UTC. */
  class Time {
    /** @param {Kind} kind @param {number} millis @param {Zone} zone */
    constructor(kind, millis, zone) {
      this.kind = kind;
      this.isLocal = kind.startsWith("Local");
      this.zone = kind === "ZonedDateTime" ? zone : "UTC";
      this.millis = this.isLocal ? moved(millis, zone, "UTC") : millis;
      if (kind === "LocalDate") this.millis = Math.floor(this.millis / UNITS.Days) * UNITS.Days;
    }
    /** @param {Formatter} formatter */
    format(formatter) {
      return formatter.format(this);
    }
    toString() {
      const text = this.format(this.kind === "LocalDate" ? Formatter.ISO_DATE : this.isLocal ? Formatter.ISO_LOCAL_DATE_TIME : Formatter.ISO_OFFSET_DATE_TIME);
      return this.kind === "Instant" ? text : text.replace(/(T\d\d:\d\d):00(?!\.)/, "$1");
    }
    toJSON() {
      return this.toString();
    }
    /** @param {number} amount @param {string} unit */
    plus(amount, unit) {
      return new Time(this.kind, native("dateShift", this.millis, this.zone, String(unit).toLowerCase(), amount), this.zone);
    }
    /** @param {number} amount @param {string} unit */
    minus(amount, unit) {
      return this.plus(-amount, unit);
    }
    /** @param {keyof UNITS} unit */
    truncatedTo(unit) {
      const wall = moved(this.millis, this.zone, "UTC");
      return new Time(this.kind, this.millis - (wall - Math.floor(wall / UNITS[unit]) * UNITS[unit]), this.zone);
    }
    /** @param {Zone} zone */
    atZone(zone) {
      return new Time("ZonedDateTime", this.isLocal ? moved(this.millis, "UTC", zone) : this.millis, zone);
    }
    /** @param {Zone} [zone] */
    atStartOfDay(zone) {
      return zone === undefined ? this.toLocalDateTime() : this.atZone(zone);
    }
    /** @param {Zone} [zone] */
    toInstant(zone = "UTC") {
      return new Time("Instant", this.atZone(zone).millis, "UTC");
    }
    toLocalDate() {
      return new Time("LocalDate", this.millis, this.zone);
    }
    toLocalDateTime() {
      return new Time("LocalDateTime", this.millis, this.zone);
    }
  }

  /** @type {Record<string, (time: Time, other: any) => unknown>} */
  const more = {
    atOffset: (time, zone) => time.atZone(zone),
    withZoneSameInstant: (time, zone) => time.atZone(zone),
    withDayOfMonth: (time, day) => time.plus(day - Number(write(time.millis, time.zone, "d")), "days"),
    toEpochMilli: (time) => time.millis,
    toEpochSecond: (time, zone) => Math.floor(time.toInstant(zone).millis / 1000),
    getEpochSecond: (time) => Math.floor(time.millis / 1000),
    getDayOfWeek: (time) => write(time.millis, time.zone, "EEEE").toUpperCase(),
    getMonth: (time) => write(time.millis, time.zone, "MMMM").toUpperCase(),
    compareTo: (time, other) => Math.sign(time.millis - other.millis),
    isBefore: (time, other) => time.millis < other.millis,
    isAfter: (time, other) => time.millis > other.millis,
    isEqual: (time, other) => time.millis === other.millis,
    equals: (time, other) => other instanceof Time && String(time) === String(other),
  };
  for (const unit of Object.keys(UNITS)) {
    more[`plus${unit}`] = (time, amount) => time.plus(amount, unit);
    more[`minus${unit}`] = (time, amount) => time.minus(amount, unit);
  }
  for (const [field, letter] of Object.entries(FIELDS)) more[`get${field}`] = (time) => Number(write(time.millis, time.zone, letter));
  for (const [name, method] of Object.entries(more)) {
    Reflect.set(Time.prototype, name, /** @this {Time} @param {unknown} other */ function (other) {
      return method(this, other);
    });
  }

  /** @param {Kind} kind */
  const statics = (kind) => ({
    /** @param {Zone} [zone] */
    now: (zone = null) => new Time(kind, Date.now(), zone),
    /** @param {string} text @param {Formatter} [formatter] */
    parse(text, formatter) {
      const isoKind = formatter?.pattern.endsWith("X") ? "Instant" : formatter?.pattern === WALL ? "LocalDateTime" : formatter ? "LocalDate" : kind;
      const { millis, zone } = !formatter || formatter.isIso ? readIso(text, isoKind) : readExactly(text, formatter);
      return new Time(kind, millis, zone);
    },
    /** @param {number} year @param {number} month @param {number} day */
    of: (year, month, day, hour = 0, minute = 0, second = 0) => new Time(kind, read([year, month, day, hour, minute, second].join(" "), "UTC", "yyyy M d H m s"), "UTC"),
    /** @param {Time} instant @param {Zone} zone */
    ofInstant: (instant, zone) => new Time(kind, instant.millis, zone),
    /** @param {number} millis */
    ofEpochMilli: (millis) => new Time(kind, millis, "UTC"),
    /** @param {number} seconds */
    ofEpochSecond: (seconds) => new Time(kind, 1000 * seconds, "UTC"),
  });

  class JavaDate extends Date {
    get time() {
      return this.getTime();
    }
    /** @param {Date} other */
    before(other) {
      return this < other;
    }
    /** @param {Date} other */
    after(other) {
      return this > other;
    }
    toInstant() {
      return new Time("Instant", this.time, "UTC");
    }
    /** @param {Time} instant */
    static from = (instant) => new JavaDate(instant.millis);
  }

  class SimpleDateFormat {
    /** @type {Zone} */
    zone = null;
    /** @param {string} pattern */
    constructor(pattern) {
      this.pattern = pattern;
    }
    /** @param {Date | number} date */
    format = (date) => write(Number(date), this.zone, this.pattern);
    /** @param {string} text */
    parse = (text) => new JavaDate(read(text, this.zone, this.pattern));
    /** @param {Zone} zone */
    setTimeZone = (zone) => void (this.zone = zone);
    /** It is never lenient. */
    setLenient() {}
  }

  class Calendar {
    /** @param {Zone} zone */
    constructor(zone) {
      this.millis = Date.now();
      this.zone = zone;
    }
    getTime = () => new JavaDate(this.millis);
    getTimeInMillis = () => this.millis;
    /** Months count from 0. @param {string} unit */
    get = (unit) => Number(write(this.millis, this.zone, { years: "y", months: "M", days: "d", hours: "H", minutes: "m", seconds: "s" }[unit] ?? unit)) - Number(unit === "months");
    /** @param {Date} date */
    setTime = (date) => void (this.millis = Number(date));
    /** @param {string} unit @param {number} amount */
    add = (unit, amount) => void (this.millis = native("dateShift", this.millis, this.zone, unit, amount));
    /** @param {Zone} [zone] */
    static getInstance = (zone = null) => new Calendar(zone);
  }
  Object.assign(Calendar, { YEAR: "years", MONTH: "months", DATE: "days", DAY_OF_MONTH: "days", HOUR_OF_DAY: "hours", MINUTE: "minutes", SECOND: "seconds" });

  /** @param {string} name @param {number} length */
  const chronoUnit = (name, length) => ({
    toString: () => name,
    /** @param {Time} from @param {Time} to */
    between: (from, to) => (length ? Math.trunc((to.millis - from.millis) / length) : native("lacks", `\`ChronoUnit.${name.toUpperCase()}.between\``)),
  });

  return {
    "java.text.SimpleDateFormat": SimpleDateFormat,
    "java.util.Date": JavaDate,
    "java.util.Calendar": Calendar,
    "java.util.TimeZone": { getTimeZone: String, getDefault: () => null },
    "java.util.Locale": { US: "US", ENGLISH: "en", ROOT: "" },
    "java.time.format.DateTimeFormatter": Formatter,
    "java.time.ZoneId": { of: String, systemDefault: () => null },
    "java.time.ZoneOffset": { of: String, UTC: "UTC" },
    "java.time.temporal.ChronoUnit": Object.fromEntries(Object.entries(UNITS).map(([name, length]) => [name.toUpperCase(), chronoUnit(name, length)])),
    "java.time.Instant": statics("Instant"),
    "java.time.LocalDate": statics("LocalDate"),
    "java.time.LocalDateTime": statics("LocalDateTime"),
    "java.time.ZonedDateTime": statics("ZonedDateTime"),
    "java.time.OffsetDateTime": statics("ZonedDateTime"),
  };
});
