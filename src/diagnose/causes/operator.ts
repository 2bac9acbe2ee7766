import { groupOf, isContainer, isHeld, isMarked, objectName, type KubeObject } from '../../model/object.js';
import { kubectlOn, safeDelete } from '../commands.js';
import { identify, type Identity } from '../controller.js';
import type { Finding, Judge } from '../finding.js';
import type { Scene } from '../scene.js';
import { childrenOf } from '../tree.js';
import { count, some, someObjects } from '../wording.js';
import { fixWorkload, isUp, stateOf } from '../workloads.js';

const NOT_FOUND = 'No controller was found for this finalizer';
const WHERE_IT_MAY_BE = 'It may be uninstalled, or run outside the cluster';

export function identityOf({ evidence, rules }: Scene, object: KubeObject, finalizer: string): Identity {
  return identify(evidence, object, finalizer, rules.finalizer(finalizer));
}

/** The parts of a diagnosis that are the same for every cause, where a controller should clear the finalizer. */
export function aboutFinalizer(
  scene: Scene,
  object: KubeObject,
  finalizer: string,
): Omit<Finding, 'cause' | 'summary'> {
  const { controller, evidence, workloads } = identityOf(scene, object, finalizer);
  const { leaks, cleansUp } = scene.rules.finalizer(finalizer) ?? {};
  return {
    controller,
    evidence,
    fixes: workloads.slice(0, 2).map((workload) => fixWorkload(scene.cluster, workload)),
    ifForced:
      leaks ??
      (cleansUp
        ? `its clean-up is skipped: ${cleansUp}`
        : 'what this finalizer cleans up is left behind, outside the cluster too'),
    offerStrip: true,
  };
}

export const operatorDown: Judge = (scene, object, finalizer) => {
  const { controller, workloads } = identityOf(scene, object, finalizer);
  const [first] = workloads;
  if (!first || controller.health !== 'down') return undefined;
  const role = controller.confidence === 'possible' ? 'may be what clears it' : 'should clear it';
  const about = aboutFinalizer(scene, object, finalizer);
  return {
    ...about,
    cause: 'operator-down',
    summary:
      workloads.length === 1
        ? `${controller.name}, which ${role}, ${stateOf(first)}`
        : `none of the ${workloads.length} workloads that may clear it is ready`,
    evidence: [...about.evidence, ...describeGoneParents(scene, object)],
  };
};

export const operatorGone: Judge = (scene, object, finalizer) => {
  const { controller } = identityOf(scene, object, finalizer);
  if (controller.health !== 'down') return undefined;
  const about = aboutFinalizer(scene, object, finalizer);
  return {
    ...about,
    cause: 'operator-gone',
    summary: `its operator (${controller.name}) seems to be uninstalled; installing it again lets it finish`,
    evidence: [...about.evidence, ...describeGoneParents(scene, object)],
    lastResort: true,
  };
};

export const parentGone: Judge = (scene, object, finalizer) => {
  const parents = goneParents(scene, object);
  if (parents.length === 0 || scene.rules.finalizer(finalizer)?.controlPlane) return undefined;
  return {
    ...asSuspect(scene, object, finalizer),
    cause: 'parent-gone',
    summary: `its parent ${some(parents)} is gone, and the finalizer may need it`,
    shared: 'their parents are gone, and the finalizer may need them',
    lastResort: true,
  };
};

export const waitsToBeLast: Judge = (scene, object, finalizer) => {
  if (!isHeld(object) || !scene.rules.finalizer(finalizer)?.waitsToBeLast) return undefined;
  return {
    ...aboutFinalizer(scene, object, finalizer),
    cause: 'hold',
    summary: 'its controller waits until no other finalizer is left, and the hold is still on',
    fixes: safeDelete(scene.cluster, [object], '--release'),
    offerStrip: false,
  };
};

/** The cause to give when no check has found a fault. */
export function noFault(scene: Scene, object: KubeObject, finalizer: string): Finding {
  const { controller, workloads } = identityOf(scene, object, finalizer);
  const found = withoutFault(scene, object, finalizer);
  if (controller.health === 'healthy') {
    const beforeComplaint = `${controller.name} is running and has not finished`;
    const summary = `${beforeComplaint}. It may be slow, or failing in a way that only its log shows`;
    return { ...found, cause: 'operator-working', summary, beforeComplaint };
  }
  const unknown = (summary: string): Finding => ({
    ...found,
    cause: 'unknown',
    summary,
    beforeComplaint: summary,
  });
  if (workloads.length > 0) {
    const down = workloads.filter((workload) => !isUp(workload)).map((workload) => workload.object);
    return unknown(`${count(workloads.length, 'workload')} may clear it; not ready: ${someObjects(down)}`);
  }
  if (scene.rules.finalizer(finalizer)?.controlPlane)
    return unknown('the control plane has not cleared it yet');
  return { ...unknown(NOT_FOUND), summary: `${NOT_FOUND}. ${WHERE_IT_MAY_BE}`, lastResort: true };
}

/**
 * The evidence and fixes for a cause that is only a guess. They are those of `noFault`, since the guess may be
 * wrong.
 */
export function asSuspect(
  scene: Scene,
  object: KubeObject,
  finalizer: string,
): Omit<Finding, 'cause' | 'summary'> {
  const about = withoutFault(scene, object, finalizer);
  return { ...about, evidence: [...about.evidence, ...describeAbsence(scene, object, finalizer)] };
}

function withoutFault(
  scene: Scene,
  object: KubeObject,
  finalizer: string,
): Omit<Finding, 'cause' | 'summary'> {
  const about = aboutFinalizer(scene, object, finalizer);
  const hints = hintsFor(scene, object, finalizer);
  return {
    ...about,
    evidence: [...about.evidence, ...hints.evidence],
    fixes: [...about.fixes, kubectlOn(scene.cluster, 'describe', object), ...hints.fixes],
    defers: true,
  };
}

/** Two deadlocks that this tool's own order can cause, and that look just like a slow controller. */
function hintsFor(scene: Scene, object: KubeObject, finalizer: string): Pick<Finding, 'evidence' | 'fixes'> {
  const evidence: string[] = [];
  const fixes: string[][] = [];
  if (scene.rules.finalizer(finalizer)?.controlPlane || isContainer(object)) return { evidence, fixes: [] };
  const unmarked = childrenOf(scene.tree, object).filter((child) => !isMarked(child));
  if (unmarked.length > 0) {
    evidence.push(
      `The finalizer may wait for children that nobody has deleted: ${someObjects(unmarked)}. ` +
        'If so, --children-first deletes them',
    );
    fixes.push(safeDelete(scene.cluster, [object], '--children-first'));
  }
  if (isHeld(object)) {
    evidence.push('The hold is a possible cause: some controllers wait until theirs is the last finalizer');
    fixes.push(safeDelete(scene.cluster, [object], '--release'));
  }
  return { evidence, fixes: fixes.flat() };
}

function describeAbsence(scene: Scene, object: KubeObject, finalizer: string): string[] {
  const { controller, workloads } = identityOf(scene, object, finalizer);
  if (controller.health !== 'unknown' || workloads.length > 0) return [];
  return scene.rules.finalizer(finalizer)?.controlPlane ? [] : [`${NOT_FOUND}. ${WHERE_IT_MAY_BE}`];
}

function describeGoneParents(scene: Scene, object: KubeObject): string[] {
  return goneParents(scene, object).map((parent) => `Its parent ${parent} is gone, too`);
}

/** The object's parents that a read has proved to be gone. */
function goneParents({ evidence, tree }: Scene, object: KubeObject): string[] {
  const owners = object.owners.filter(({ apiVersion, kind, name, uid }) => {
    const type = evidence.type({ group: groupOf(apiVersion), kind });
    if (!type || tree.live.has(uid) || (type.namespaced && !object.namespace)) return false;
    const owner = evidence.find({ type, name, namespace: type.namespaced ? object.namespace : undefined });
    return owner === 'gone' || (owner !== undefined && owner.uid !== uid);
  });
  const roots = tree.above(object.uid).flatMap((uid) => tree.goneRoots.get(uid) ?? []);
  return [...new Set([...owners.map((owner) => `${owner.kind}/${owner.name}`), ...roots.map(objectName)])];
}
