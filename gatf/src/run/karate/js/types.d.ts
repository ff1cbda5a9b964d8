/** A function of the user's, or any other whose types only the caller knows. */
type Visit = (...given: any[]) => any;

/** The names and indices that lead into a value. */
type Steps = (string | number)[];

/** Calls `Session::member`. */
type Native = (name: string, ...given: any[]) => any;

/** What the prelude gives to a module. */
interface Host {
  native: Native;
  karate: Record<string, any>;
  module(name: string): Record<string, any>;
  hide<T extends object>(object: T, name: string, value: unknown): T;
  lazily(object: object, name: string, make: () => unknown): void;
  withHeaders(message: any): any;
}

/** A file that is compiled when a script first needs it. */
type Module = (host: Host) => Record<string, any>;

interface Variables {
  has(home: number, name: string): boolean;
  get(home: number, name: string): unknown;
  set(home: number, name: string, value: unknown): void;
  remove(name: string): boolean;
}

type Prelude = (native: Native, load: (name: string) => Module, variables: Variables) => object;
