// What the simulated cluster serves, and the names that scenarios, operators and checks share.
export const GROUP = 'sim.example.com';
export const RBAC = 'rbac.authorization.k8s.io';

export const ORPHAN = 'orphan';
export const HOLD = 'safe-delete.dev/hold';
export const KEPT_BY = 'safe-delete.dev/kept-by';
export const KEEP = 'safe-delete.dev/keep';
export const CRD_FINALIZER = 'customresourcecleanup.apiextensions.k8s.io';
export const ROOT_CA = 'kube-root-ca.crt';

export const CLAIM = 'PersistentVolumeClaim';
export const VOLUME = 'PersistentVolume';
/** What a meddling operator adds and removes. It needs nothing, and is cleared at once. */
export const TAG_FINALIZER = 'tags.example.org/untag';

export const ADMISSION = { policy: 'ValidatingAdmissionPolicy', binding: 'ValidatingAdmissionPolicyBinding' };

const VERBS = ['create', 'delete', 'deletecollection', 'get', 'list', 'patch', 'update', 'watch'];
/** In the order that the server gives for a CRD. */
const CUSTOM_VERBS = ['delete', 'deletecollection', 'get', 'list', 'patch', 'create', 'update', 'watch'];

export const TYPES = Object.fromEntries(
  [
    ['Namespace', '', false],
    ['ConfigMap', ''],
    ['Secret', ''],
    ['Pod', ''],
    ['Deployment', 'apps'],
    ['ReplicaSet', 'apps'],
    ['ClusterRole', RBAC, false],
    ['ClusterRoleBinding', RBAC, false],
    ['CustomResourceDefinition', 'apiextensions.k8s.io', false],
    // Served only where a scenario has a policy, since every type costs a list in every scan.
    ...Object.values(ADMISSION).map((kind) => [kind, 'admissionregistration.k8s.io', false]),
    // Likewise only where it has a claim.
    [CLAIM, ''],
    [VOLUME, '', false],
    ['App', GROUP],
    ['Part', GROUP],
    ['Disk', GROUP],
    // No scenario starts with a Backup, so its type is in no plan, and nothing watches it at first.
    ['Backup', GROUP],
    // Served only while its CRD exists.
    ['Widget', GROUP],
  ].map(typeEntry),
);

/** See leases.js. */
export const ASIDE_TYPES = Object.fromEntries(
  [
    ['Lease', 'coordination.k8s.io'],
    ['Event', ''],
  ].map(typeEntry),
);

/** Served only in protecting.js, where they hold the records. */
export const ACCOUNT_TYPES = Object.fromEntries([typeEntry(['ServiceAccount', ''])]);

function typeEntry([kind, group, namespaced = true]) {
  const singular = kind.toLowerCase();
  const names = {
    kind,
    singular,
    plural: `${singular.replace(/y$/, 'ie')}s`,
    shortNames: [],
    categories: [],
  };
  return [
    kind,
    { ...names, group, version: 'v1', namespaced, verbs: group === GROUP ? CUSTOM_VERBS : VERBS },
  ];
}

export const WIDGET_CRD = `widgets.${GROUP}`;

export const apiVersionOf = ({ group }) => (group ? `${group}/v1` : 'v1');
export const isContainer = ({ kind }) => kind === 'Namespace' || kind === 'CustomResourceDefinition';
export const isPassive = ({ kind }) => kind === 'Secret' || kind === 'ConfigMap' || kind === CLAIM;

export const finalizersOf = (body) => body?.metadata.finalizers ?? [];
export const referencesOf = (body) => body?.metadata.ownerReferences ?? [];
export const isHeld = (body) => finalizersOf(body).includes(HOLD);
export const foreignFinalizersOf = (body) => finalizersOf(body).filter((name) => name.startsWith(GROUP));

export function isInside(object, container) {
  if (container.kind === 'Namespace') return object.namespace === container.name;
  return container.name === WIDGET_CRD && object.kind === 'Widget';
}
