// What the fault proxy can do to a request. Each fault is a function of the exchange.
import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { sleep } from './wait.js';

function status(code, reason, message) {
  return { apiVersion: 'v1', kind: 'Status', status: 'Failure', code, reason, message };
}

const named = (name, fault) => Object.defineProperty(fault, 'name', { value: name });

/** Refuses as the API server does, with a Status. */
export const refuse = (code, reason, message = `${reason}, by injection`, headers = undefined) =>
  named(`${code}`, ({ answer }) => answer(code, status(code, reason, message), headers));

/** Refuses as a load balancer does, with a page. */
export const errorPage = (code) =>
  named(`${code} page`, ({ answer }) => answer(code, `<html><body>Error ${code}</body></html>`));

export const throttle = (seconds = 1) =>
  refuse(429, 'TooManyRequests', 'Too many requests, please try again later.', { 'retry-after': seconds });

export const conflict = refuse(409, 'Conflict', 'the object has been modified');

export function reset(exchange) {
  exchange.reset();
}

/** The request goes nowhere, and the connection stays open. */
export function hang() {}

/** The server acts on the request, and the connection breaks before the client hears of it. A refusal gets through. */
export async function loseResponse(exchange) {
  const upstream = await exchange.forward();
  const body = await buffer(upstream);
  if (upstream.statusCode < 300) return exchange.reset();
  exchange.begin(upstream);
  exchange.response.end(body);
}

/** The connection breaks halfway through the body. Not for a watch. */
export async function truncate(exchange) {
  const upstream = await exchange.forward();
  const body = await buffer(upstream);
  exchange.begin(upstream);
  exchange.response.write(body.subarray(0, body.length >> 1), exchange.reset);
}

/** Passes the request on once `action(request)` has finished. */
export const after = (action) =>
  named('delay', async ({ request, pass }) => {
    await action(request);
    await pass();
  });

/** Delays a request on its way to the server, and each event of a watch on its way back. */
export const distant = (ms) =>
  named('distance', async ({ request, pass, forward, begin, response }) => {
    await sleep(ms);
    if (request.verb !== 'watch') return pass();
    const upstream = await forward();
    begin(upstream);
    // Timers of one length fire in the order in which they were set.
    upstream.on('data', (chunk) => setTimeout(() => response.write(chunk), ms));
    upstream.on('close', () => setTimeout(() => response.end(), ms));
  });

/** Has the server send a list in pages of this size. A list that asks for no pages gets none. */
export const smallPages = (size) =>
  named('small pages', ({ request, pass }) => {
    if (request.url.searchParams.has('limit')) request.url.searchParams.set('limit', size);
    return pass();
  });

export const expireToken = refuse(410, 'Expired', 'The provided continue parameter is too old');

/** Ends a watch cleanly after its first event, or with `midEvent` in the middle of it. */
export const endWatch = ({ midEvent = false } = {}) =>
  named('ended watch', async ({ forward, begin, response }) => {
    const upstream = await forward();
    begin(upstream);
    let text = '';
    for await (const chunk of upstream.setEncoding('utf8')) if ((text += chunk).includes('\n')) break;
    const length = text.indexOf('\n') + 1;
    response.end(text.slice(0, midEvent ? length >> 1 : length));
  });

/** A watch that opens, and then says nothing and never ends. */
export function silenceWatch({ response }) {
  response.writeHead(200, { 'content-type': 'application/json' }).flushHeaders();
}

/** A watch that misses an event, and then says that its version is too old. */
export async function expireWatch({ forward, answer }) {
  for await (const chunk of await forward()) if (chunk.length > 0) break;
  answer(200, { type: 'ERROR', object: status(410, 'Expired', 'too old resource version') });
}

/**
 * A fault that hits a share `rate` of the requests. The choice for one request depends only on `seed`, on what
 * it asks for and on how often that was asked before, so it does not change with the order of requests. No
 * request is hit more than `streak` times in a row. `slow` adds the faults that only a deadline ends.
 */
export function randomFaults({ seed, rate = 0.1, streak = 2, slow = false }) {
  const anywhere = [throttle(), refuse(500, 'InternalError'), errorPage(502), errorPage(503), reset];
  anywhere.push(after(() => sleep(200)));
  const forReads = [...anywhere, truncate, ...(slow ? [hang] : [])];
  const forWrites = [...forReads, loseResponse, loseResponse, conflict];
  const forWatches = [...anywhere, endWatch(), endWatch({ midEvent: true }), expireWatch];
  if (slow) forWatches.push(silenceWatch);
  const history = new Map();

  return (exchange) => {
    const { request } = exchange;
    const key = `${request.verb} ${request.url.pathname}`;
    const { asked = 0, hits = 0 } = history.get(key) ?? {};
    const dice = createHash('sha256').update(`${seed} ${key} ${asked}`).digest();
    const hit = hits < streak && dice.readUInt32BE(0) / 2 ** 32 < rate;
    history.set(key, { asked: asked + 1, hits: hit ? hits + 1 : 0 });
    const writes = ['delete', 'patch', 'update'].includes(request.verb) && !request.dryRun;
    const choices = writes ? forWrites : request.verb === 'watch' ? forWatches : forReads;
    const fault = hit ? choices[dice.readUInt32BE(4) % choices.length] : undefined;
    request.fault = fault?.name;
    return fault ? fault(exchange) : exchange.pass();
  };
}
