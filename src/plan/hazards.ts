import { isKind, NAMESPACE, objectName, type KubeObject } from '../model/object.js';
import type { Hazard } from '../model/plan.js';
import type { BlindSpot, Snapshot } from '../model/snapshot.js';
import { dataLoss } from './volumes.js';

const PROTECT = 'safe-delete.dev/protect';

/** Call it last: the blind spots are those among the reads that have been asked for so far. */
export function findHazards(snapshot: Snapshot, members: readonly KubeObject[]): Hazard[] {
  return [
    ...members.flatMap(protection),
    ...dataLoss(snapshot, members),
    ...snapshot.blindSpots().map(blindness),
  ];
}

function protection(object: KubeObject): Hazard[] {
  const hazard = (why: string): Hazard[] => [
    { type: 'protected', message: `${objectName(object)} ${why}`, uid: object.uid },
  ];
  if (object.annotations[PROTECT]?.toLowerCase() === 'true') return hazard(`is annotated ${PROTECT}`);
  const system = isKind(object, NAMESPACE) && (object.name === 'default' || object.name.startsWith('kube-'));
  return system ? hazard('is one that the cluster itself relies on') : [];
}

function blindness({ subject, namespace, cause }: BlindSpot): Hazard {
  const where = namespace ? ` in namespace ${namespace}` : '';
  return { type: 'blind-spots', message: `${subject} could not be read${where}: ${cause}` };
}
