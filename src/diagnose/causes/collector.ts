import { failedConversionIn } from '../../admission/faults.js';
import { isMarked } from '../../model/object.js';
import { shorten } from '../../model/words.js';
import { childrenOf, type CauseCheck } from '../context.js';
import { builtIn } from '../controller.js';
import { fullName, kubectlOn, safeDeleteCommands, someObjects } from '../wording.js';
import { withFault } from './webhook.js';

const COLLECTOR = builtIn('the garbage collector');

export const foregroundWaits: CauseCheck = ({ tree, cluster }, owner, finalizer) => {
  if (finalizer !== 'foregroundDeletion') return undefined;
  const dependents = [...childrenOf(tree, owner), ...tree.keptUnder(owner.uid)].filter((child) =>
    child.owners.some((reference) => reference.uid === owner.uid && reference.blockOwnerDeletion),
  );
  if (dependents.length === 0) return undefined;
  const unmarked = dependents.filter((dependent) => !isMarked(dependent));
  return {
    cause: 'waits-for-dependents',
    summary: `a foreground delete waits for ${someObjects(dependents)}`,
    shared: 'a foreground delete waits for their dependents',
    controller: COLLECTOR,
    evidence: unmarked.length > 0 ? [`The collector has not deleted ${someObjects(unmarked)}`] : [],
    fixes: safeDeleteCommands(cluster, [owner]),
    ifForced: 'the owner goes before its dependents, whose finalizers may need it',
    offerStrip: false,
    defers: true,
  };
};

/** The collector acts only on types that it has listed, and waits for all of them before it starts. */
export const collectorIdle: CauseCheck = ({ evidence, cluster, blindSpots }, object, finalizer) => {
  if (finalizer !== 'foregroundDeletion' && finalizer !== 'orphan') return undefined;
  const known = {
    controller: COLLECTOR,
    evidence: blindSpots.slice(0, 3).map((spot) => shorten(spot)),
    fixes: [kubectlOn(cluster, 'describe', object)],
    ifForced:
      finalizer === 'orphan'
        ? 'the collector deletes the dependents that were meant to stay'
        : 'the owner goes before any dependents that could not be seen',
    offerStrip: finalizer !== 'orphan',
  };
  const fault = evidence.once('blind conversion', () =>
    failedConversionIn(evidence, cluster, blindSpots.join('\n')),
  );
  if (fault) {
    const summary = `the ${fault.subject} fails, which can stall the garbage collector`;
    return { ...withFault(known, fault), cause: 'dead-conversion-webhook', summary };
  }
  return {
    ...known,
    cause: 'waits-for-dependents',
    summary: `the garbage collector has not finished with the dependents of ${fullName(object)}`,
    shared: 'the garbage collector has not finished with their dependents',
    defers: true,
  };
};
