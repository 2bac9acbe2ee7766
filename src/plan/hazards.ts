import {
  isAnnotated,
  isKind,
  isMarked,
  NAMESPACE,
  objectName,
  PROTECT,
  type KubeObject,
} from '../model/object.js';
import type { ClusterInfo, Hazard } from '../model/plan.js';
import type { RuleLoss } from '../model/rules.js';
import type { BlindSpot, Snapshot } from '../model/snapshot.js';
import { describeWithFix } from './rule-text.js';

/** The blind spots are those among the reads that have been asked for so far. */
export function findHazards(
  snapshot: Snapshot,
  members: readonly KubeObject[],
  dataLoss: readonly Hazard[],
): Hazard[] {
  return [...members.flatMap(protection), ...dataLoss, ...snapshot.blindSpots().map(blindSpotHazard)];
}

/**
 * The hazards that the rules' advice adds to the `known` ones: data loss, and reads that failed. Those reads
 * cannot hide a member, so these hazards are advisory, and `--yes` accepts them.
 */
export function advisoryHazards(
  snapshot: Snapshot,
  losses: readonly RuleLoss[],
  known: readonly Hazard[],
  cluster: ClusterInfo,
): Hazard[] {
  const said = new Set(known.map(({ message }) => message));
  return [
    ...losses
      .filter(({ object }) => !isMarked(object))
      .map((loss): Hazard => ({
        type: 'data-loss',
        message: describeWithFix(loss, cluster),
        uid: loss.object.uid,
      })),
    ...snapshot
      .blindSpots()
      .map(blindSpotHazard)
      .filter(({ message }) => !said.has(message)),
  ].map((hazard) => ({ ...hazard, advisory: true }));
}

function protection(object: KubeObject): Hazard[] {
  const hazard = (why: string): Hazard[] => [
    { type: 'protected', message: `${objectName(object)} ${why}`, uid: object.uid },
  ];
  if (isAnnotated(object, PROTECT)) return hazard(`is annotated ${PROTECT}`);
  const system = isKind(object, NAMESPACE) && (object.name === 'default' || object.name.startsWith('kube-'));
  return system ? hazard('is one that the cluster itself relies on') : [];
}

export function blindSpotHazard(spot: BlindSpot): Hazard {
  const { subject, namespace, cause } = spot;
  const where = namespace ? ` in namespace ${namespace}` : '';
  return { type: 'blind-spots', message: `${subject} could not be read${where}: ${cause}`, spot };
}
