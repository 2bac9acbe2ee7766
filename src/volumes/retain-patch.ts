// The patch that keeps a volume's data when its claim goes.
import { annotationPatch } from '../execute/patches.js';
import type { PatchOperation } from '../kube/client.js';
import type { KubeObject } from '../model/object.js';
import { FORMER_POLICY, POLICY_PATH } from './model.js';

/** It notes the former `policy`, with any other `annotations`, and is pinned to that policy. */
export function retainPatch(
  volume: KubeObject,
  policy: string,
  annotations: Record<string, string> = {},
): PatchOperation[] {
  return [
    { op: 'test', path: POLICY_PATH, value: policy },
    { op: 'add', path: POLICY_PATH, value: 'Retain' },
    ...annotationPatch(volume, { [FORMER_POLICY]: policy, ...annotations }),
  ];
}
