// Which of a plan's objects the default tree gives a row to, and what it says of them.
import { append, groupBy } from '../model/collections.js';
import { type KubeObject, isMarked, ownFinalizers } from '../model/object.js';
import type { Reason, ReviewedPlan } from '../model/plan.js';
import { FEW_ROOTS } from './by-kind.js';
import { type PlanEntry, type Foldable, isMember } from './fold.js';
import type { RowRemark } from './remarks.js';
import { count, listText, number } from '../model/words.js';

/** By group and kind: what a built-in controller makes for such an object. */
const PARTS = new Map([
  ['apps/Deployment', ['apps/ReplicaSet']],
  ['apps/ReplicaSet', ['/Pod']],
  ['apps/StatefulSet', ['/Pod', 'apps/ControllerRevision']],
  ['apps/DaemonSet', ['/Pod', 'apps/ControllerRevision']],
  ['batch/CronJob', ['batch/Job']],
  ['batch/Job', ['/Pod']],
  ['/ReplicationController', ['/Pod']],
  ['/Service', ['/Endpoints', 'discovery.k8s.io/EndpointSlice']],
  ['/Endpoints', ['discovery.k8s.io/EndpointSlice']],
]);

const CONTROL_PLANE_FINALIZER = /^(batch\.)?kubernetes\.io\//;
/** Reasons that the place in the tree gives already. */
const EVIDENT = /^(managed|owned|instance|in \w+\/\S+)$/;
const OF_A_ROOT = /^(named|selected|in the release)$/;
const PLAINER = new Map([
  ['named', 'you named it'],
  ['selected', 'you selected it'],
  ['--keep', '--keep covers it'],
]);
const MAX_OF_A_SORT = 2;

function kindOf({ object: { type } }: PlanEntry): string {
  return `${type.group}/${type.kind}`;
}

function awaitedFinalizers(object: KubeObject): string[] {
  return ownFinalizers(object).filter((name) => !CONTROL_PLANE_FINALIZER.test(name));
}

export interface Outline extends Foldable {
  /** A root's row says why it is one. Where there are many, every row would say the same. */
  readonly saysRoots: boolean;
}

export function outlineOf(plan: ReviewedPlan): Outline {
  const all: PlanEntry[] = [...plan.members, ...plan.kept];
  const byUid = new Map(all.map((entry) => [entry.object.uid, entry]));
  const below = groupBy(all, ({ parent }) => parent);
  const risky = new Set(plan.hazards.map(({ uid }) => uid));
  const parentOf = (entry: PlanEntry): PlanEntry | undefined => byUid.get(entry.parent ?? '');
  const isPlain = (entry: PlanEntry): boolean =>
    !risky.has(entry.object.uid) &&
    (!isMember(entry) || (!entry.root && awaitedFinalizers(entry.object).length === 0));

  // A part is counted in its parent's row. If an object needs its own row, so do all its ancestors.
  const isPart = (entry: PlanEntry): boolean => {
    const parent = parentOf(entry);
    return (
      parent !== undefined &&
      isMember(parent) === isMember(entry) &&
      PARTS.get(kindOf(parent))?.includes(kindOf(entry)) === true &&
      isPlain(entry) &&
      (!isMarked(entry.object) || isMarked(parent.object)) &&
      (below.get(entry.object.uid) ?? []).every(isPart)
    );
  };
  // The control plane makes these in every Namespace, and removes them with it.
  const isTidied = (entry: PlanEntry): boolean =>
    isMember(entry) &&
    isPlain(entry) &&
    !below.has(entry.object.uid) &&
    entry.reasons.some(({ kind }) => kind === 'remade');

  const counted = new Set(all.filter(isPart));
  const parts = new Map<string, KubeObject[]>();
  for (const part of counted) {
    let whole = part;
    while (counted.has(whole)) whole = parentOf(whole)!;
    append(parts, whole.object.uid, part.object);
  }
  const entries = all.filter((entry) => !counted.has(entry) && !isTidied(entry));
  return { entries, parts, saysRoots: !plan.helm && plan.roots.length <= FEW_ROOTS };
}

function partsText(parts: readonly KubeObject[]): string {
  const kinds = [...groupBy(parts, ({ type }) => type.kind)];
  const counts = kinds.map(([kind, { length }]) =>
    kind.endsWith('s') ? `${number(length)} ${kind}` : count(length, kind),
  );
  return `with ${listText(counts)}`;
}

/** Why a row's objects go or stay, what is counted with them, and what they wait for. */
export function outlineRemarks(entries: readonly PlanEntry[], { parts, saysRoots }: Outline): RowRemark[] {
  const few = (all: readonly string[]): string[] => {
    const texts = [...new Set(all)];
    return texts.length > MAX_OF_A_SORT ? [`${texts[0]}, and the like`] : texts;
  };
  const reasons = entries
    .flatMap((entry) => entry.reasons.slice(0, isMember(entry) ? 1 : undefined))
    .filter(({ text }) => !EVIDENT.test(text) && (saysRoots || !OF_A_ROOT.test(text)))
    .map(({ text }) => PLAINER.get(text)?.replace(/it$/, entries.length > 1 ? 'them' : 'it') ?? text);
  // These two are what the user could regret about a place in the order.
  const briefly = (all: readonly Reason[], wanted: Reason['kind']): string[] =>
    all.filter(({ kind }) => kind === wanted).map(({ text, brief = text }) => brief);
  const access = entries.flatMap((entry) => briefly(entry.reasons, 'own-access'));
  const unheld = entries.filter(isMember).flatMap(({ exceptions }) => briefly(exceptions, 'no-hold'));
  const counted = entries.flatMap(({ object }) => parts?.get(object.uid) ?? []);
  const finalizers = entries.filter(isMember).flatMap(({ object }) => awaitedFinalizers(object));
  return [
    ...few(reasons).map((text) => ({ text })),
    ...few(access).map((text) => ({ text, tone: 'red' as const })),
    ...few(unheld).map((text) => ({ text, tone: 'yellow' as const })),
    ...(entries.some((entry) => isMember(entry) && entry.deletedBy === 'nobody')
      ? [{ text: 'left in place', tone: 'yellow' as const }]
      : []),
    ...(counted.length > 0 ? [{ text: partsText(counted) }] : []),
    ...(entries.some(({ object }) => isMarked(object))
      ? [{ text: 'terminating', tone: 'yellow' as const }]
      : []),
    ...few(finalizers).map((name) => ({ text: `waits for ${name}` })),
  ];
}
