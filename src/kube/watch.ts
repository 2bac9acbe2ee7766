import { StringDecoder } from 'node:string_decoder';
import { field, textField } from '../model/object.js';
import type { Scope, WatchEnd, Watcher } from './client.js';
import { tryParseJson } from './failure.js';
import { ACCEPT_METADATA, toObject, toWhole } from './metadata.js';
import { queryString, scopePath } from './paths.js';
import type { Resources } from './resources.js';
import { timedOut } from './wire.js';

/** The server is asked to end each watch after 30 to 40 s, so one that says nothing for longer is dead. */
const WATCH_SECONDS = 30;
/** Hundreds of these may be open, so they are renewed seldom. */
const LONG_WATCH_SECONDS = 1800;
/** How late the end of a watch, or the event for a write of our own, may be. */
const GRACE_MS = 5000;

export interface Subscription {
  readonly scope: Scope;
  readonly follower: Watcher;
  readonly signal: AbortSignal;
  /** When the latest write that changed something in the scope was sent, on `performance.now()`. */
  readonly lastWrite?: () => number;
  /** The least time for which the server is asked to keep it open. */
  readonly seconds?: number;
}

/** One watch request, until it ends. */
export async function watch(
  resources: Resources,
  { scope, follower, signal, lastWrite, seconds = WATCH_SECONDS }: Subscription,
  from: string,
): Promise<WatchEnd> {
  const { transport } = resources.requester;
  const credential = await transport.credential();
  if (signal.aborted) return { how: 'ended', resourceVersion: from };

  let resourceVersion = from;
  let broken = false;
  const started = performance.now();
  let heardAt = started;
  const timeoutSeconds = seconds + Math.floor((Math.random() * seconds) / 3);
  const path =
    scopePath({ ...scope, type: resources.current(scope.type) }) +
    queryString({ watch: true, allowWatchBookmarks: true, resourceVersion, timeoutSeconds });

  const onLine = (line: string): void => {
    if (broken || signal.aborted) return;
    heardAt = performance.now();
    const event = tryParseJson(line);
    const type = textField(event, 'type');
    const body = field(event, 'object');
    const version = textField(body, 'metadata', 'resourceVersion');
    // An ERROR event, 410 or any other, has a Status for its object, and so no version.
    if (!version || (type !== 'BOOKMARK' && !textField(body, 'metadata', 'name'))) {
      broken = true;
      return cancel(new Error(textField(body, 'message') ?? 'an event could not be read'));
    }
    resourceVersion = version;
    if (type !== 'BOOKMARK') follower.whole?.(toWhole(scope.type, body ?? null));
    if (type === 'DELETED') follower.deleted(toObject(scope.type, body));
    else if (type !== 'BOOKMARK') follower.changed(toObject(scope.type, body));
  };
  const { reply, cancel } = transport.send(
    {
      method: 'GET',
      path,
      type: scope.type,
      accept: follower.whole || resources.isWholeOnly(scope.type) ? undefined : ACCEPT_METADATA,
    },
    credential,
    { ms: timeoutSeconds * 1000 + GRACE_MS, total: false },
    { opened: () => follower.opened?.(), data: splitLines(onLine) },
  );

  const monitor =
    lastWrite &&
    setInterval(() => {
      const wroteAt = lastWrite();
      if (wroteAt > heardAt && performance.now() - wroteAt > GRACE_MS) cancel(timedOut(GRACE_MS));
    }, 1000);
  const stop = (): void => cancel(new Error('no longer needed'));
  signal.addEventListener('abort', stop);
  const { status, fault, retryAfterMs } = await reply;
  signal.removeEventListener('abort', stop);
  clearInterval(monitor);

  // Whatever lost this watch's events may lose the next one's too, so a timeout leads to a list.
  if (broken || fault?.code === 'ETIMEDOUT' || status === 410 || status === 404) {
    return { how: 'expired', resourceVersion };
  }
  if ([400, 403, 405, 406, 501].includes(status)) return { how: 'unwatchable', resourceVersion };
  const worked = resourceVersion !== from || (status === 200 && performance.now() - started > GRACE_MS);
  return { how: worked ? 'ended' : 'failed', resourceVersion, retryAfterMs };
}

/** One long watch. It is given up if the server is slow to accept it. */
export async function watchOnce(
  resources: Resources,
  { scope, follower, signal }: Subscription,
  from: string,
): Promise<WatchEnd> {
  if (signal.aborted) return { how: 'ended', resourceVersion: from };
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), GRACE_MS);
  const stop = (): void => late.abort();
  signal.addEventListener('abort', stop);
  const opened = (): void => {
    clearTimeout(timer);
    follower.opened?.();
  };
  const subscription = {
    scope,
    follower: { ...follower, opened },
    signal: late.signal,
    seconds: LONG_WATCH_SECONDS,
  };
  try {
    return await watch(resources, subscription, from);
  } catch {
    // `watch` throws only if no credential can be fetched. The list that replaces this watch reports that error.
    return { how: 'failed', resourceVersion: from };
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', stop);
  }
}

/** A line that the end of the stream cuts short is dropped: the next watch sends that event again. */
export function splitLines(onLine: (line: string) => void): (chunk: Buffer) => void {
  const decoder = new StringDecoder();
  let rest = '';
  return (chunk) => {
    const lines = decoder.write(chunk).split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    for (const line of lines) if (line.trim()) onLine(line);
  };
}
