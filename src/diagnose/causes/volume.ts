import { bodyOf, every, named, type Evidence } from '../../cluster/evidence.js';
import type { WholeObject } from '../../kube/client.js';
import { isFinishedPod } from '../../model/body.js';
import { append } from '../../model/collections.js';
import { CLAIM, POD } from '../../model/kinds.js';
import { kubectl } from '../../model/kubectl.js';
import { field, isMarked, listField, textField } from '../../model/object.js';
import type { ClusterInfo } from '../../model/plan.js';
import type { CauseCheck } from '../context.js';
import { builtIn } from '../controller.js';
import { fullName, kubectlOn, someObjects } from '../wording.js';

export const claimInUse: CauseCheck = ({ evidence, cluster }, claim, finalizer) => {
  if (finalizer !== 'kubernetes.io/pvc-protection') return undefined;
  const mounts = mountsIn(evidence, claim.namespace);
  const pods = mounts?.get(claim.name) ?? [];
  if (mounts && pods.length === 0) return undefined;
  const shown = pods.slice(0, 3);
  const names = someObjects(pods.map((pod) => pod.object));
  return {
    cause: 'claim-in-use',
    summary: mounts
      ? `${names} still ${pods.length === 1 ? 'mounts' : 'mount'} claim ${claim.name}`
      : 'a Pod may still mount it, but the Pods could not be read',
    shared: mounts && 'Pods still mount these claims',
    controller: builtIn('the claim protection controller'),
    evidence: shown.map(describeMount),
    fixes: mounts
      ? shown.map((pod) => fixMount(cluster, pod))
      : [kubectl(cluster, claim.namespace, 'get', 'pods')],
    ifForced: 'the volume can be deleted while a Pod is using it, and its data lost',
    offerStrip: false,
  };
};

export const volumeInUse: CauseCheck = ({ evidence, cluster }, volume, finalizer) => {
  if (finalizer !== 'kubernetes.io/pv-protection') return undefined;
  const reference = field(bodyOf(evidence, volume), 'spec', 'claimRef');
  const name = textField(reference, 'name');
  const claim = name ? named(evidence, CLAIM, name, textField(reference, 'namespace')) : undefined;
  if (typeof claim !== 'object' || claim.object.uid !== field(reference, 'uid')) return undefined;
  return {
    cause: 'claim-in-use',
    summary: `${fullName(claim.object)} is still bound to volume ${volume.name}`,
    shared: 'claims are still bound to these volumes',
    controller: builtIn('the volume protection controller'),
    evidence: [],
    fixes: [
      kubectlOn(cluster, 'safe-delete', claim.object, isMarked(claim.object) ? '--explain' : '--dry-run'),
    ],
    ifForced: 'the claim loses its volume, and the storage behind it may never be reclaimed',
    offerStrip: false,
  };
};

/** The Pods of a namespace, by the name of each claim that they mount. */
function mountsIn(evidence: Evidence, namespace: string | undefined): Map<string, WholeObject[]> | undefined {
  return evidence.once(`mounts ${namespace}`, () => {
    const pods = every(evidence, POD, { namespace });
    if (!pods) return undefined;
    const mounts = new Map<string, WholeObject[]>();
    for (const pod of pods) for (const claim of claimsOf(pod)) append(mounts, claim, pod);
    return mounts;
  });
}

function claimsOf({ object, body }: WholeObject): Set<string> {
  return new Set(
    listField(body, 'spec', 'volumes').flatMap((volume) =>
      field(volume, 'ephemeral')
        ? `${object.name}-${textField(volume, 'name')}`
        : (textField(volume, 'persistentVolumeClaim', 'claimName') ?? []),
    ),
  );
}

function describeMount(pod: WholeObject): string {
  const name = fullName(pod.object);
  const phase = textField(pod.body, 'status', 'phase') ?? 'Unknown';
  if (isMarked(pod.object)) return `${name} is terminating`;
  if (isFinishedPod(pod.body))
    return `${name} has finished (${phase}), but counts as a user until it is deleted`;
  const owner = pod.object.owners.find(({ controller }) => controller);
  return `${name} is ${phase}${owner ? `, and ${owner.kind}/${owner.name} manages it` : ''}`;
}

/** Only a Pod that has finished is surely safe to delete. */
function fixMount(cluster: ClusterInfo, pod: WholeObject): string {
  if (isMarked(pod.object)) return kubectlOn(cluster, 'safe-delete', pod.object, '--explain');
  return kubectlOn(cluster, isFinishedPod(pod.body) ? 'delete' : 'safe-delete', pod.object);
}
