/** `CODE AGENT "TEXT"`, perhaps with a quoted date. A proxy may join several with commas. */
const WARNING = /\s*(\d{3}) \S+ "((?:[^"\\]|\\.)*)"\s*(?:"[^"]*"\s*)?(?:,|$)/gsy;

/** Kubernetes uses this code alone. The others are about caches. */
const PERSISTENT = '299';

/** The texts in a response's Warning headers. Each header is read as far as it is well formed. */
export function parseWarnings(headers: readonly string[]): string[] {
  return headers.flatMap((header) =>
    // Node reads a header as Latin-1, and the server writes UTF-8.
    [...Buffer.from(header, 'latin1').toString().matchAll(WARNING)].flatMap(([, code, text]) =>
      code === PERSISTENT && text ? text.replace(/\\(.)/gs, '$1') : [],
    ),
  );
}
