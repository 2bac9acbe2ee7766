// The plan of a `--protect` or an `--unprotect`: the writes for each root, and what is in their way.
import { mayBeAggregated } from '../admission/aggregated.js';
import { ADMISSION_GROUP } from '../admission/configuration.js';
import { outcomeOfError } from '../admission/dry-run.js';
import type { Cluster } from '../cluster/cluster.js';
import { uniqueBy } from '../model/collections.js';
import type { ProtectionObject } from '../model/documents.js';
import { SafeDeleteError } from '../model/error.js';
import { ACCOUNT } from '../model/kinds.js';
import { kubectl } from '../model/kubectl.js';
import {
  isKind,
  isMarked,
  NAMESPACE,
  objectName,
  typeName,
  type KubeObject,
  type ObjectRef,
} from '../model/object.js';
import type { DryRun } from '../model/options.js';
import type { ClusterInfo, Findings, Refusal } from '../model/plan.js';
import type { BlindSpot, Snapshot } from '../model/snapshot.js';
import { some } from '../model/words.js';
import { planProtecting, planUnprotecting, type Protecting, type ProtectionWrite } from './changes.js';
import { commandFor } from './planned.js';
import { isPolicyInstalled } from './policy.js';
import { annotatedProtection, mayBeCopy, protectionsAgainst } from './protections.js';
import type { Protected } from './model.js';
import { asProtected, placeOf } from './record.js';
import type { NamedProtection } from './roots.js';
import type { Taker } from './takers.js';
import { sendWrite } from './write.js';

export interface ProtectionEntry extends Pick<ProtectionObject, 'action' | 'reason'> {
  readonly protects: Protected;
  /** Absent where its type has gone. */
  readonly ref?: ObjectRef;
  readonly takers: readonly Taker[];
  /** The takers that stay unguarded. */
  readonly outOfReach: readonly Taker[];
  readonly writes: readonly ProtectionWrite[];
}

export interface ProtectionPlan extends Findings {
  readonly operation: 'protect' | 'unprotect';
  readonly cluster: ClusterInfo;
  readonly isEnforced?: boolean;
  readonly entries: readonly ProtectionEntry[];
}

/** The API server shows the first two to no policy, and this policy leaves out Events. */
const NEVER_DENIED = new Set([
  `validatingadmissionpolicies.${ADMISSION_GROUP}`,
  `validatingadmissionpolicybindings.${ADMISSION_GROUP}`,
  'events',
  'events.events.k8s.io',
]);

export async function planProtect(
  cluster: Cluster,
  roots: readonly KubeObject[],
  { reason, dryRun, policyFile }: { reason?: string; dryRun?: DryRun; policyFile: string },
): Promise<ProtectionPlan> {
  const going = new Set(
    await cluster.look((snapshot) => roots.filter((object) => isGoing(snapshot, object))),
  );
  const live = roots.filter((object) => !going.has(object));
  const look = (
    barred?: ReadonlySet<string>,
  ): Promise<{ planned: Protecting[]; spots: readonly BlindSpot[] }> =>
    cluster.look((snapshot) => ({
      planned: planProtecting(snapshot, cluster.rules, live, reason, barred),
      spots: snapshot.blindSpots(),
    }));
  const first = await look();
  const unread = failedReads(first.spots);
  const [rejected, isEnforced] = await Promise.all([
    rejections(cluster, first.planned, dryRun),
    live[0] && isPolicyInstalled(cluster, placeOf(live[0])),
  ]);
  // Without a record the object itself is still guarded, so only the annotation is a must.
  const barred = new Map(
    rejected
      .filter(({ write }) => write.kind !== 'annotate')
      .map(({ write, why }) => [placeOf(write.object), why]),
  );
  const { planned } = barred.size > 0 ? await look(new Set(barred.keys())) : first;

  return {
    operation: 'protect',
    cluster: cluster.client.cluster,
    isEnforced,
    entries: planned.map((one) => ({
      ...one,
      protects: asProtected(one.object),
      ref: one.object,
      action: one.writes.length === 0 ? 'none' : annotatedProtection(one.object) ? 'complete' : 'protect',
    })),
    refusals: [
      ...[...going].map((object): Refusal => ({
        code: 'terminating',
        message: `${objectName(object)} is being deleted already, or its Namespace is, which nothing can stop`,
      })),
      ...rejected.filter(({ write }) => write.kind === 'annotate').map(refusalOf),
    ],
    hazards: [],
    gaps: [
      ...(isEnforced === false ? [notEnforced(cluster.client.cluster, policyFile)] : []),
      ...live.filter(({ type }) => NEVER_DENIED.has(typeName(type))).map(neverDenied),
      ...unread,
      ...unguardable(planned, barred),
    ],
    warnings: [
      ...(isEnforced === undefined && live.length > 0
        ? ['Whether the protection policy is installed could not be checked']
        : []),
      ...live
        .filter(mayBeCopy)
        .map(
          (object) =>
            `${objectName(object)} can be replaced by its controller, and the next one will not be protected`,
        ),
    ],
  };
}

function notEnforced(cluster: ClusterInfo, policyFile: string): Refusal {
  const command = kubectl(cluster, undefined, 'apply', '-f', policyFile);
  return {
    code: 'admission',
    message: `The protection policy is not installed, so kubectl and Helm can still delete all this. An administrator can install it, before or after: ${command}`,
  };
}

function neverDenied(object: KubeObject): Refusal {
  return {
    code: 'admission',
    message: `The policy does not see the delete of ${objectName(object)}, so kubectl can still delete it`,
  };
}

function isGoing(snapshot: Snapshot, object: KubeObject): boolean {
  const type = snapshot.type(NAMESPACE);
  const home = type && object.namespace ? snapshot.get({ type, name: object.namespace }) : undefined;
  return isMarked(object) || (home !== undefined && isMarked(home));
}

function unguardable(planned: readonly Protecting[], barred: ReadonlyMap<string, string>): Refusal[] {
  const messages = planned.flatMap(({ takers, outOfReach }) => [
    ...outOfReach.map((taker) => {
      const place = placeOf(taker);
      const why = taker.uid
        ? (barred.get(place) ?? `you may not list the ServiceAccounts of ${place}`)
        : 'you may not read it';
      return `${objectName(taker)} is not guarded, since ${why}`;
    }),
    ...takers
      .filter(({ uid, isUnread }) => uid && isUnread)
      .map((taker) => `${objectName(taker)} cannot be read, so what would take it along may not be guarded`),
  ]);
  return [...new Set(messages)].map((message) => ({
    code: 'forbidden',
    message: `${message}. The same command, run with more rights, completes the protection`,
  }));
}

export async function planUnprotect(
  cluster: Cluster,
  named: readonly NamedProtection[],
  { dryRun }: { dryRun?: DryRun },
): Promise<ProtectionPlan> {
  const info = cluster.client.cluster;
  const { planned, obstacles, spots } = await cluster.look((snapshot) => ({
    planned: planUnprotecting(snapshot, named),
    obstacles: protectionsAgainst(
      snapshot,
      named.flatMap(({ object }) => object ?? []),
    ),
    spots: snapshot.blindSpots(),
  }));
  const unread = failedReads(spots);
  const rejected = await rejections(cluster, planned, dryRun);
  const denied = new Set(rejected.map(({ write }) => write));
  const tags = new Set(named.map(({ tag }) => tag));
  const left: Refusal[] = [];
  const entries = named.map(({ protects, ref, object, home }, index): ProtectionEntry => {
    const { records, hidden, writes } = planned[index]!;
    // A record elsewhere guards only takers, so the object is free to go without its removal.
    const staying = writes.filter((write) => denied.has(write) && placeOf(write.object) !== home);
    for (const write of staying) denied.delete(write);
    for (const place of [...hidden, ...staying.map((write) => placeOf(write.object))]) {
      const message = `You may not remove ServiceAccounts in ${place}, so a record of ${protects.object} there goes on guarding. Ask an administrator to run: ${commandFor({ ...info, flags: [] }, '--unprotect', protects)}`;
      left.push({ code: 'forbidden', message });
    }
    const due = writes.filter((write) => !staying.includes(write));
    const action = due.length === 0 ? 'none' : object ? 'unprotect' : 'clear';
    const reason = (object && annotatedProtection(object)?.reason) ?? records[0]?.reason;
    return { protects, ref, action, reason, takers: [], outOfReach: [], writes: due };
  });
  return {
    operation: 'unprotect',
    cluster: info,
    entries,
    refusals: rejected.filter(({ write }) => denied.has(write)).map(refusalOf),
    hazards: [],
    gaps: [...unread, ...left],
    warnings: obstacles
      .filter(({ tag }) => !tags.has(tag))
      .map(
        ({ guarded, protects }) =>
          `${some(guarded.map(objectName))} stays guarded for the sake of ${protects.object}. To lift that: ${commandFor(info, '--unprotect', protects)}`,
      ),
  };
}

/** A plan that could not read the records would be wrong, so that is an error. Any other failure may hide a taker. */
function failedReads(spots: readonly BlindSpot[]): Refusal[] {
  const failed = uniqueBy(
    spots.filter(({ forbidden }) => !forbidden),
    ({ subject }) => subject,
  );
  const records = failed.find(({ subject }) => subject === 'serviceaccounts');
  if (records)
    throw new SafeDeleteError(
      `The ServiceAccounts, which have the records of protection, could not be read: ${records.cause}`,
      ['Nothing was changed. Try again.'],
      'api',
    );
  return failed.map(({ subject, cause }) => ({
    code: 'not-served',
    message: `Something may be missed, since ${subject} could not be read (${cause}). Run this again once it can be`,
  }));
}

interface Rejection {
  readonly write: ProtectionWrite;
  readonly code: 'forbidden' | 'admission';
  readonly why: string;
}

function refusalOf({ write, code, why }: Rejection): Refusal {
  return { code, message: `${objectName(write.object)} cannot be changed, since ${why}` };
}

/** The writes that the user's rights or admission would not let through. */
async function rejections(
  cluster: Cluster,
  planned: readonly { readonly writes: readonly ProtectionWrite[] }[],
  dryRun: DryRun | undefined,
): Promise<Rejection[]> {
  const { client, inventory } = cluster;
  const writes = planned.flatMap((one) => one.writes);
  const isTriable = await inventory.answer((snapshot) =>
    writes.map(({ object }) => dryRun !== 'client' && !mayBeAggregated(snapshot, object.type)),
  );
  const tried = writes.map(async (write, index): Promise<Rejection[]> => {
    const { type, namespace, name } = write.object;
    const verb = write.kind === 'clear' ? 'delete' : 'uid' in write.object ? 'patch' : 'create';
    const outcome = isTriable[index]
      ? await sendWrite(cluster, write, { dryRun: true }).then(() => 'admitted' as const, outcomeOfError)
      : undefined;
    if (outcome === 'admitted') return [];
    if (!(await client.may(verb, { type, namespace, name }))) {
      const what = isKind(write.object, ACCOUNT) ? `the ServiceAccounts of ${namespace}` : typeName(type);
      return [{ write, code: 'forbidden', why: `you may not ${verb} ${what}` }];
    }
    if (!outcome || !('denial' in outcome)) return [];
    return [
      {
        write,
        code: 'admission',
        why: `${outcome.denial.by} does not admit that (${outcome.denial.message})`,
      },
    ];
  });
  return (await Promise.all(tried)).flat();
}
