// What a hook's delete policy takes that the uninstall did not make. No plan covers these objects, so they are
// judged here: for the plan, again before the first write, and once more just before each is deleted.
import { CLAIM, VOLUME } from '../model/kinds.js';
import {
  isAnnotated,
  isKind,
  isProtected,
  KEEP,
  NAMESPACE,
  objectName,
  PROTECT,
  type KubeObject,
} from '../model/object.js';
import type { Hazard, Plan, Refusal } from '../model/plan.js';
import type { Snapshot } from '../model/snapshot.js';
import { covers, type KeepPattern } from '../model/target.js';
import { removeFirst } from './checks.js';
import { otherRelease } from './keeps.js';
import { deletes, hookName, replaces, type HookStep } from './schedule.js';

export interface Replacement {
  readonly step: HookStep;
  /** It has the hook's name. */
  readonly object: KubeObject;
  /** What the garbage collector deletes with it. */
  readonly dependents: readonly KubeObject[];
}

export function findReplacements(snapshot: Snapshot, steps: readonly HookStep[]): Replacement[] {
  return steps.filter(takesExisting).map((step) => replacementOf(snapshot, step, step.existing!));
}

function takesExisting(step: HookStep): boolean {
  const { state, existing, hook } = step;
  return replaces(step) || (state !== 'pending' && existing !== undefined && deletes(hook, 'hook-succeeded'));
}

export function replacementOf(snapshot: Snapshot, step: HookStep, object: KubeObject): Replacement {
  const going = new Map([[object.uid, object]]);
  for (const owner of going.values()) {
    for (const dependent of snapshot.dependentsOf(owner)) {
      const isOrphaned = dependent.owners.every(
        (reference) => going.has(reference.uid) || snapshot.ownerOf(dependent, reference) === 'gone',
      );
      if (isOrphaned) going.set(dependent.uid, dependent);
    }
  }
  return { step, object, dependents: [...going.values()].slice(1) };
}

/** For the backup. What an earlier run created for this uninstall is not worth restoring. */
export function replacedObjects(replacements: readonly Replacement[]): KubeObject[] {
  return replacements.flatMap(({ step, object, dependents }) =>
    step.state === 'pending' ? [object, ...dependents] : [],
  );
}

export function keptTest({ kept }: Plan, keep: readonly KeepPattern[]): (object: KubeObject) => boolean {
  const uids = new Set(kept.map(({ object }) => object.uid));
  return (object) =>
    uids.has(object.uid) || isAnnotated(object, KEEP) || keep.some((pattern) => covers(pattern, object));
}

export function judgeReplacements(
  replacements: readonly Replacement[],
  plan: Plan,
  keep: readonly KeepPattern[],
): Pick<Plan, 'refusals' | 'hazards'> {
  const isKept = keptTest(plan, keep);
  const objection = ({ step, object, dependents }: Replacement): string | undefined => {
    const other = otherRelease(object, step.release);
    if (other) return `an object of ${other}`;
    // Otherwise an earlier run created it for this uninstall, and the clean-up leaves it if it is kept.
    const isOlder = step.state === 'pending';
    if (isKept(object)) return isOlder ? 'an object that is kept' : undefined;
    const kept = dependents.find(isKept);
    if (kept) return `${objectName(kept)}, which is kept, with its owner`;
    const stored = [object, ...dependents].find(holdsData);
    if (isOlder && stored && plan.keptVolumes)
      return `${objectName(stored)}, whose data --keep-data cannot spare`;
    return isOlder && isKind(object, NAMESPACE) ? 'that Namespace, with all that is in it' : undefined;
  };
  return {
    refusals: replacements.flatMap((replacement): Refusal[] => {
      const { step, object } = replacement;
      const what = objection(replacement);
      if (what === undefined) return [];
      const message = `The ${hookName(step)} would delete ${what}`;
      return [{ code: 'helm-hook', message, fix: removeFirst(plan.cluster, object) }];
    }),
    hazards: replacements.filter(({ step }) => step.state === 'pending').flatMap(hazardsOf),
  };
}

function holdsData(object: KubeObject): boolean {
  return isKind(object, CLAIM) || isKind(object, VOLUME);
}

function hazardsOf({ step, object, dependents }: Replacement): Hazard[] {
  return [object, ...dependents].flatMap((one) => {
    const lead = `The ${hookName(step)} deletes the one that exists${one === object ? '' : `, and so ${objectName(one)}`}`;
    const hazards: Hazard[] = [];
    if (holdsData(one)) hazards.push({ type: 'data-loss', message: `${lead}, with its data` });
    if (isProtected(one))
      hazards.push({ type: 'protected', message: `${lead}, which is annotated ${PROTECT}` });
    return hazards;
  });
}
