// A teardown's Lease, as it is stored. Anybody can write one, so each field is read as untrusted text.
import type { WholeObject } from '../kube/client.js';
import { groupBy } from '../model/collections.js';
import {
  field,
  RUN_LABEL,
  scopeKey,
  TEARDOWN_LABEL,
  textField,
  type JsonObject,
  type KubeObject,
} from '../model/object.js';
import { TEARDOWN_ID } from '../model/run.js';
import { duration, shorten } from '../model/words.js';
import { fingerprint } from '../runs/tags.js';

export const RENEW_EVERY_MS = 3000;
/** The term that a Lease itself states is ignored, so that none can make a run wait for longer. */
export const TERM_MS = 15_000;

/** Two lists of so many objects, of so many types and namespaces, fit in an object's annotations. */
const MOST_ROOTS = 5000;
const MOST_SCOPES = 200;
const MOST_ACCEPTED = 2000;
const LONGEST_COMMAND = 1000;

const USER = 'safe-delete.dev/user';
const COMMAND = 'safe-delete.dev/command';
const COMMAND_TAG = 'safe-delete.dev/command-tag';
const KEEPS = 'safe-delete.dev/keeps';
const KEEPS_DATA = 'safe-delete.dev/keeps-data';
const ROOTS = 'safe-delete.dev/roots';
const STRAYS = 'safe-delete.dev/unlabelled';
const ALLOWED = 'safe-delete.dev/allowed';
const ACCEPTED = 'safe-delete.dev/accepted';
const FLAGS = 'safe-delete.dev/flags';
const RESUMED = 'safe-delete.dev/resumed';

/** By `scopeKey`: the fingerprints of UIDs. An object that is made again is another one. */
export type Named = ReadonlyMap<string, readonly string[]>;

/** What a run puts in the Lease. Times are on the server's clock. */
export interface LeaseContent {
  /** See `RunIdentity`. */
  readonly number: number;
  /** It is another for each run, and absent once that has stopped in good order. */
  readonly holder?: string;
  readonly user?: string;
  /** When the latest run began. */
  readonly since?: number;
  readonly command?: string;
  /** See `commandTag`. */
  readonly tag?: string;
  /** Each as `TYPE` or `TYPE/NAME`. */
  readonly keeps: readonly string[];
  readonly keepsData: boolean;
  readonly roots: Named;
  /** See `possibleStrays`. */
  readonly strays: Named;
  /** What `--allow` named, and the fingerprints of the hazards that were shown. Only `--resume` reads them. */
  readonly allowed: readonly string[];
  readonly accepted: readonly string[];
  /** `cascade=orphan` and `no-hold`, where they were given. `--resume` obeys them. */
  readonly flags: readonly string[];
  /** The latest run is one of `--resume`. */
  readonly isResumed: boolean;
}

export interface Lease extends LeaseContent, WholeObject {
  readonly id: string;
  readonly renewedAt?: number;
  /** Its holder had renewed it within the term, when it was read. */
  readonly isAlive: boolean;
}

export function leaseName(id: string): string {
  return `safe-delete-${id}`;
}

/** Gives nothing for a Lease that is not a teardown's. */
export function parseLease({ object, body }: WholeObject, now: number): Lease | undefined {
  const id = object.labels[TEARDOWN_LABEL] ?? '';
  if (!TEARDOWN_ID.test(id) || object.name !== leaseName(id)) return undefined;
  const annotation = (key: string): string => textField(body, 'metadata', 'annotations', key) ?? '';
  const lines = (key: string): string[] => annotation(key).split('\n').filter(Boolean);
  const time = (key: string): number | undefined =>
    Date.parse(textField(body, 'spec', key) ?? '') || undefined;
  const holder = textField(body, 'spec', 'holderIdentity') || undefined;
  const renewedAt = time('renewTime');
  const named = (key: string): Named =>
    new Map(
      lines(key)
        .map((line) => line.split(' '))
        .map(([scope = '', ...fingerprints]) => [scope, fingerprints]),
    );
  return {
    object,
    body,
    id,
    number: Number(field(body, 'spec', 'leaseTransitions') ?? 0) + 1,
    holder,
    user: shorten(annotation(USER)) || undefined,
    since: time('acquireTime'),
    command: shorten(annotation(COMMAND), LONGEST_COMMAND) || undefined,
    tag: annotation(COMMAND_TAG) || undefined,
    keeps: lines(KEEPS),
    keepsData: annotation(KEEPS_DATA) === 'true',
    roots: named(ROOTS),
    strays: named(STRAYS),
    allowed: lines(ALLOWED),
    accepted: lines(ACCEPTED),
    flags: lines(FLAGS),
    isResumed: annotation(RESUMED) === 'true',
    renewedAt,
    isAlive: holder !== undefined && Math.abs(now - (renewedAt ?? 0)) < TERM_MS,
  };
}

/** With `runTag`, the same command can tell that it has deleted a missing root, although no member took a label. */
export function leaseBody(
  id: string,
  content: LeaseContent & { readonly since: number; readonly runTag?: string },
): JsonObject {
  const { number, holder, user = '', since, command = '', keeps, keepsData, roots, strays, runTag } = content;
  const textOf = (named: Named): string =>
    [...named].map(([scope, fingerprints]) => [scope, ...fingerprints].join(' ')).join('\n');
  const annotations = {
    [USER]: user,
    [COMMAND]: shorten(command, LONGEST_COMMAND),
    [COMMAND_TAG]: content.tag ?? '',
    [KEEPS]: keeps.join('\n'),
    [KEEPS_DATA]: String(keepsData),
    [ROOTS]: textOf(roots),
    [STRAYS]: textOf(strays),
    [ALLOWED]: content.allowed.join('\n'),
    [ACCEPTED]: content.accepted.slice(0, MOST_ACCEPTED).join('\n'),
    [FLAGS]: content.flags.join('\n'),
    [RESUMED]: String(content.isResumed),
  };
  const labels = { [TEARDOWN_LABEL]: id, ...(runTag && { [RUN_LABEL]: runTag }) };
  return {
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: { name: leaseName(id), labels, annotations },
    spec: {
      holderIdentity: holder,
      leaseDurationSeconds: TERM_MS / 1000,
      acquireTime: microTime(since),
      renewTime: microTime(since),
      leaseTransitions: number - 1,
    },
  };
}

/** A run of `--resume` gives way to anybody's own, which can do more: a stuck teardown would never be free otherwise. */
export function isInTheWay({ isAlive, isResumed }: Lease, ofResume: boolean): boolean {
  return isAlive && (ofResume || !isResumed);
}

/** `alice's run of teardown 3fa85f64c0de (begun 2m5s ago)`, less what the Lease does not say. */
export function runText({ id, user, since }: Lease, now: number): string {
  const age = since === undefined ? '' : ` (begun ${duration(now - since)} ago)`;
  return `${user ? `${user}'s` : 'a'} run of teardown ${id}${age}`;
}

/** The server takes a Lease's times only with six decimals. */
export function microTime(time: number): string {
  return new Date(time).toISOString().replace('Z', '000Z');
}

/** The `earlier` ones come first, should there be too many. */
export function toName(objects: readonly KubeObject[], earlier: readonly Named[]): Named {
  const scopes = new Map([
    ...earlier.flatMap((named) =>
      [...named].flatMap(([scope, all]) => all.map((one) => [one, scope] as const)),
    ),
    ...objects.map((object) => [fingerprint(object.uid), scopeKey(object)] as const),
  ]);
  const grouped = groupBy([...scopes.keys()].slice(0, MOST_ROOTS), (one) => scopes.get(one)!);
  return new Map([...grouped].slice(0, MOST_SCOPES));
}
