// One request and its response, in terms that HTTP/1.1 and HTTP/2 share.
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';

/** `CODE AGENT "TEXT"`, perhaps with a quoted date. A proxy may join several with commas. */
const WARNING = /\s*(\d{3}) \S+ "((?:[^"\\]|\\.)*)"\s*(?:"[^"]*"\s*)?(?:,|$)/gsy;

/** Kubernetes uses this code alone. The others are about caches. */
const PERSISTENT = '299';

/** Warnings, or what a proxy adds, can exceed Node's 16 KiB. */
export const MOST_HEADER_BYTES = 1024 * 1024;

export interface Incoming {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  /** Each Warning header apart. */
  readonly warnings: readonly string[];
  readonly body: Readable;
}

export interface Outgoing {
  readonly method: string;
  readonly path: string;
  readonly headers: OutgoingHttpHeaders;
  readonly body?: Buffer;
  onResponse(response: Incoming): void;
  /** It is called before the end of a body that was cut short. */
  onFault(fault: Error): void;
}

/** Gives a request up. */
export type Abandon = () => void;

export function warningsIn(rawHeaders: readonly string[]): string[] {
  return rawHeaders.filter((_, index) => index % 2 === 1 && /^warning$/i.test(rawHeaders[index - 1]!));
}

export function timedOut(ms: number): NodeJS.ErrnoException {
  return Object.assign(new Error(`no answer in ${ms / 1000}s`), { code: 'ETIMEDOUT' });
}

/** The texts in a response's Warning headers. Each header is read as far as it is well formed. */
export function parseWarnings(headers: readonly string[]): string[] {
  return headers.flatMap((header) =>
    // Node reads a header as Latin-1, and the server writes UTF-8.
    [...Buffer.from(header, 'latin1').toString().matchAll(WARNING)].flatMap(([, code, text]) =>
      code === PERSISTENT && text ? text.replace(/\\(.)/gs, '$1') : [],
    ),
  );
}
