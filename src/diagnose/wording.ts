import { groupBy } from '../model/collections.js';
import { kubectl } from '../model/kubectl.js';
import { HOLD, typeName, type KubeObject, type ObjectRef } from '../model/object.js';
import type { ClusterInfo } from '../model/plan.js';
import { some } from '../model/words.js';

const MOST_NAMES = 10;
const MOST_COMMANDS = 3;

/** `Deployment ops/db-operator`: with its namespace, since evidence comes from all over the cluster. */
export function fullName({ type, namespace, name }: ObjectRef): string {
  return `${type.kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

export function someObjects(objects: readonly ObjectRef[], limit = 3): string {
  return some(objects.map(fullName), limit);
}

/** As `TYPE/NAME`, which cannot be taken for a flag, whatever the name. */
function target(object: ObjectRef): string {
  return `${typeName(object.type)}/${object.name}`;
}

export function kubectlOn(cluster: ClusterInfo, verb: string, object: ObjectRef, ...flags: string[]): string {
  return kubectl(cluster, object.namespace, verb, target(object), ...flags);
}

/** One command for each namespace, for as many of the objects as a person would care to read. */
export function safeDeleteCommands(
  cluster: ClusterInfo,
  objects: readonly ObjectRef[],
  ...flags: string[]
): string[] {
  return [...groupBy(objects, (object) => object.namespace)]
    .slice(0, MOST_COMMANDS)
    .map(([namespace, inside]) =>
      kubectl(cluster, namespace, 'safe-delete', ...inside.slice(0, MOST_NAMES).map(target), ...flags),
    );
}

/** The `test` operation makes the patch fail if the list has changed, so that it never removes another finalizer. */
export function liftWithKubectl(cluster: ClusterInfo, object: KubeObject): string {
  const path = `/metadata/finalizers/${object.finalizers.indexOf(HOLD)}`;
  const patch = [
    { op: 'test', path, value: HOLD },
    { op: 'remove', path },
  ];
  return kubectlOn(cluster, 'patch', object, '--type=json', '-p', JSON.stringify(patch));
}
