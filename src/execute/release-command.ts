import { kubectl } from '../model/kubectl.js';
import { typeName, type KubeObject } from '../model/object.js';
import { keepText } from '../model/target.js';
import type { PlanRequest } from '../plan/request.js';

/**
 * The command that lifts a hold. It names no context or kubeconfig, since someone else may run it. It repeats `--keep`,
 * which this user may have been unable to record.
 */
export function releaseCommand({ keep }: Pick<PlanRequest, 'keep'>, object: KubeObject): string {
  const keeps = keep.map((pattern) => `--keep=${keepText(pattern)}`);
  const words = ['safe-delete', `${typeName(object.type)}/${object.name}`, ...keeps, '--release'];
  return kubectl({ context: '', server: '', namespace: '' }, object.namespace, ...words);
}
