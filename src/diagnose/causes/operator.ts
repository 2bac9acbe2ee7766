import { groupOf, isContainer, isHeld, isMarked, objectName, type KubeObject } from '../../model/object.js';
import { count, some } from '../../model/words.js';
import {
  childrenOf,
  clearedByControlPlane,
  type CauseCheck,
  type CauseDetails,
  type DiagnosisContext,
  type FoundCause,
  type Inquiry,
} from '../context.js';
import { identify, type Identity } from '../controller.js';
import { kubectlOn, safeDeleteCommands, someObjects } from '../wording.js';
import { fixWorkload, isUp, stateOf } from '../workloads.js';

const NOT_FOUND = 'No controller was found for this finalizer';
const WHERE_IT_MAY_BE = 'It may be uninstalled, or run outside the cluster';

const identityOf: Inquiry<Identity> = ({ evidence, rules }, object, finalizer) =>
  identify(evidence, object, finalizer, rules.finalizer(finalizer));

/** The parts of a diagnosis that are the same for every cause, where a controller should clear the finalizer. */
export const aboutFinalizer: Inquiry<CauseDetails> = (context, object, finalizer) => {
  const { controller, evidence, workloads } = identityOf(context, object, finalizer);
  const { leaks, cleansUp } = context.rules.finalizer(finalizer) ?? {};
  return {
    controller,
    evidence,
    fixes: workloads.slice(0, 2).map((workload) => fixWorkload(context.cluster, workload)),
    ifForced:
      leaks ??
      (cleansUp
        ? `its clean-up is skipped: ${cleansUp}`
        : 'what this finalizer cleans up is left behind, outside the cluster too'),
    offerStrip: true,
  };
};

export const operatorDown: CauseCheck = (context, object, finalizer) => {
  const { controller, workloads } = identityOf(context, object, finalizer);
  const [first] = workloads;
  if (!first || controller.health !== 'down') return undefined;
  const role = controller.confidence === 'possible' ? 'may be what clears it' : 'should clear it';
  return {
    ...withoutOperator(context, object, finalizer),
    cause: 'operator-down',
    summary:
      workloads.length === 1
        ? `${controller.name}, which ${role}, ${stateOf(first)}`
        : `none of the ${workloads.length} workloads that may clear it is ready`,
  };
};

export const operatorGone: CauseCheck = (context, object, finalizer) => {
  const { controller } = identityOf(context, object, finalizer);
  if (controller.health !== 'down') return undefined;
  return {
    ...withoutOperator(context, object, finalizer),
    cause: 'operator-gone',
    summary: `its operator (${controller.name}) seems to be uninstalled; installing it again lets it finish`,
    lastResort: true,
  };
};

export const parentGone: CauseCheck = (context, object, finalizer) => {
  const parents = goneParents(context, object);
  if (parents.length === 0 || clearedByControlPlane(context, finalizer)) return undefined;
  return {
    ...suspectedCauseDetails(context, object, finalizer),
    cause: 'parent-gone',
    summary: `its parent ${some(parents)} is gone, and the finalizer may need it`,
    shared: 'their parents are gone, and the finalizer may need them',
    lastResort: true,
  };
};

export const waitsToBeLast: CauseCheck = (context, object, finalizer) => {
  if (!isHeld(object) || !context.rules.finalizer(finalizer)?.waitsToBeLast) return undefined;
  return {
    ...aboutFinalizer(context, object, finalizer),
    cause: 'hold',
    summary: 'its controller waits until no other finalizer is left, and the hold is still on',
    fixes: safeDeleteCommands(context.cluster, [object], '--release'),
    offerStrip: false,
  };
};

/** The cause to give when no check has found a fault. */
export const noFault: Inquiry<FoundCause> = (context, object, finalizer) => {
  const { controller, workloads } = identityOf(context, object, finalizer);
  const found = withoutFault(context, object, finalizer);
  if (controller.health === 'healthy') {
    const beforeComplaint = `${controller.name} is running and has not finished`;
    const summary = `${beforeComplaint}. It may be slow, or failing in a way that only its log shows`;
    return { ...found, cause: 'operator-working', summary, beforeComplaint };
  }
  const unknown = (summary: string): FoundCause => ({
    ...found,
    cause: 'unknown',
    summary,
    beforeComplaint: summary,
  });
  if (workloads.length > 0) {
    const down = workloads.filter((workload) => !isUp(workload)).map((workload) => workload.object);
    return unknown(`${count(workloads.length, 'workload')} may clear it; not ready: ${someObjects(down)}`);
  }
  if (clearedByControlPlane(context, finalizer)) return unknown('the control plane has not cleared it yet');
  return { ...unknown(NOT_FOUND), summary: `${NOT_FOUND}. ${WHERE_IT_MAY_BE}`, lastResort: true };
};

/**
 * The evidence and fixes for a cause that is only a guess. They are those of `noFault`, since the guess may be
 * wrong.
 */
export const suspectedCauseDetails: Inquiry<CauseDetails> = (context, object, finalizer) => {
  const about = withoutFault(context, object, finalizer);
  const { controller, workloads } = identityOf(context, object, finalizer);
  const isFound = controller.health !== 'unknown' || workloads.length > 0;
  if (isFound || clearedByControlPlane(context, finalizer)) return about;
  return { ...about, evidence: [...about.evidence, `${NOT_FOUND}. ${WHERE_IT_MAY_BE}`] };
};

/** It names two deadlocks that this tool's own order can cause, and that look just like a slow controller. */
const withoutFault: Inquiry<CauseDetails> = (context, object, finalizer) => {
  const { cluster, tree } = context;
  const about = aboutFinalizer(context, object, finalizer);
  const evidence = [...about.evidence];
  const fixes = [...about.fixes, kubectlOn(cluster, 'describe', object)];
  const mayDeadlock = !clearedByControlPlane(context, finalizer) && !isContainer(object);
  const unmarked = mayDeadlock ? childrenOf(tree, object).filter((child) => !isMarked(child)) : [];
  if (unmarked.length > 0) {
    evidence.push(
      `The finalizer may wait for children that nobody has deleted: ${someObjects(unmarked)}. ` +
        'If so, --children-first deletes them',
    );
    fixes.push(...safeDeleteCommands(cluster, [object], '--children-first'));
  }
  if (mayDeadlock && isHeld(object)) {
    evidence.push('The hold is a possible cause: some controllers wait until theirs is the last finalizer');
    fixes.push(...safeDeleteCommands(cluster, [object], '--release'));
  }
  return { ...about, evidence, fixes, defers: true };
};

const withoutOperator: Inquiry<CauseDetails> = (context, object, finalizer) => {
  const about = aboutFinalizer(context, object, finalizer);
  const parents = goneParents(context, object).map((parent) => `Its parent ${parent} is gone, too`);
  return { ...about, evidence: [...about.evidence, ...parents] };
};

/** The object's parents that a read has proved to be gone. */
function goneParents({ evidence, tree }: DiagnosisContext, object: KubeObject): string[] {
  const owners = object.owners.filter(({ apiVersion, kind, name, uid }) => {
    const type = evidence.type({ group: groupOf(apiVersion), kind });
    if (!type || tree.live.has(uid) || (type.namespaced && !object.namespace)) return false;
    const owner = evidence.find({ type, name, namespace: type.namespaced ? object.namespace : undefined });
    return owner === 'gone' || (owner !== undefined && owner.uid !== uid);
  });
  const roots = tree.above(object.uid).flatMap((uid) => tree.goneRoots.get(uid) ?? []);
  return [...new Set([...owners.map((owner) => `${owner.kind}/${owner.name}`), ...roots.map(objectName)])];
}
