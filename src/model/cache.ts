/** Keeps JSON about one server's types between runs. It may lose anything, and what it gives may be out of date. */
export interface Cache {
  read(name: string): unknown;
  write(name: string, value: unknown): void;
}
