// Protections that the policy cannot enforce in full, and records that guard for nothing.
import type { Cluster } from '../../cluster/cluster.js';
import { groupBy, uniqueBy } from '../../model/collections.js';
import { ACCOUNT } from '../../model/kinds.js';
import { kubectl } from '../../model/kubectl.js';
import {
  isLifted,
  isMarked,
  isProtected,
  nameKey,
  objectName,
  typeName,
  type KubeObject,
} from '../../model/object.js';
import { sinceCreation, type Problem, type ProtectionFault } from '../../model/overview.js';
import type { Snapshot } from '../../model/snapshot.js';
import { someOf } from '../../model/words.js';
import { planProtecting, type Protecting } from '../../protection/changes.js';
import { isPolicyInstalled } from '../../protection/policy.js';
import { commandFor } from '../../protection/planned.js';
import { annotatedProtection, protectedObject } from '../../protection/protections.js';
import { asProtected, placeOf, recordIn, recordsIn } from '../../protection/record.js';

interface Flaw {
  readonly cause: ProtectionFault;
  readonly object: KubeObject;
  readonly evidence: string;
  readonly fix: string;
}

const SUMMARIES: Record<ProtectionFault, string> = {
  'protection-unrecorded': 'It has only the annotation, so what would take it along can still be deleted',
  'protection-outgrown': 'Its record lacks something that would take it along',
  'protection-lifted': 'A run lifted part of it and did not finish, or its annotation was removed',
  'protection-stale': 'The protected object has gone, and its record still denies deletes',
};

export async function protectionProblems(
  cluster: Cluster,
  objects: readonly KubeObject[],
): Promise<Problem[]> {
  const live = objects.filter((object) => !isMarked(object));
  const hasRecords = live.some(recordIn);
  if (!hasRecords && !live.some(annotatedProtection)) return [];
  if (!((await isPolicyInstalled(cluster)) ?? hasRecords)) return [];
  const flaws = await cluster.look((snapshot) => findFlaws(snapshot, cluster, live));
  return [...groupBy(flaws, ({ cause }) => cause)].map(([cause, alike]) => {
    const subjects = alike.map(({ object }) => object);
    return {
      type: 'incomplete-protection',
      cause,
      objects: subjects,
      waiting: [],
      since: sinceCreation(subjects),
      summary: SUMMARIES[cause],
      evidence: alike.map(({ evidence }) => evidence),
      fixes: alike.map(({ fix }) => fix),
    };
  });
}

function findFlaws(snapshot: Snapshot, { client, rules }: Cluster, objects: readonly KubeObject[]): Flaw[] {
  const { cluster } = client;
  const records = uniqueBy(
    objects.flatMap((object) => recordIn(object) ?? []),
    ({ protects }) => protects.uid,
  );
  const found = records.map((record) => ({ ...record, object: protectedObject(snapshot, record.protects) }));
  const guarded = uniqueBy(
    [
      ...objects.filter(annotatedProtection),
      ...found.flatMap(({ object }) => (typeof object === 'object' ? object : [])),
    ],
    ({ uid }) => uid,
  ).filter((object) => !isMarked(object));
  // `--protect` takes over the record of an earlier object of its name.
  const names = new Set(guarded.map(nameKey));
  const stale = found.filter(
    ({ object, protects: { type, namespace = '', name } }) =>
      object === 'gone' && !names.has(`${type}/${namespace}/${name}`),
  );
  return [
    ...(guarded.length > 0 ? planProtecting(snapshot, rules, guarded) : []).flatMap((protecting) => {
      const flaw = flawOf(snapshot, protecting);
      const { object } = protecting;
      return flaw ? { ...flaw, object, fix: commandFor(cluster, '--protect', asProtected(object)) } : [];
    }),
    ...stale.map(({ account, protects }): Flaw => ({
      cause: 'protection-stale',
      object: account,
      evidence: `${protects.object} has gone`,
      fix: snapshot.types.some((type) => typeName(type) === protects.type)
        ? commandFor(cluster, '--unprotect', protects)
        : kubectl(
            cluster,
            account.namespace,
            'safe-delete',
            '--unprotect',
            `serviceaccounts/${account.name}`,
          ),
    })),
  ];
}

/** What this user cannot read is no flaw, since it may be in order. */
function flawOf(
  snapshot: Snapshot,
  { object, unguarded }: Protecting,
): Pick<Flaw, 'cause' | 'evidence'> | undefined {
  const name = objectName(object);
  const accounts = snapshot.type(ACCOUNT);
  const open = unguarded.filter((one) => one.uid && accounts && snapshot.canList(accounts, placeOf(one)));
  const record = recordsIn(snapshot, placeOf(object)).find(({ protects }) => protects.uid === object.uid);
  if (isLifted(object) || !isProtected(object) || (record && !record.guards.includes(object.uid)))
    return { cause: 'protection-lifted', evidence: `${name} is not fully guarded itself` };
  if (open.length === 0) return undefined;
  return {
    cause: record ? 'protection-outgrown' : 'protection-unrecorded',
    evidence: `${name} would go with ${someOf(open.map(objectName), 60)}`,
  };
}
