// A workload cluster on IBM Power VS, and controllers that are as strict about order as the real ones.
import { customType, Secret } from '../../support/index.js';
import { deleteAll } from './checks.js';

const type = (group, kind) =>
  customType(`${group}cluster.x-k8s.io`, kind, { versions: ['v1beta1', 'v1beta2'] });
export const Cluster = type('', 'Cluster');
export const ClusterClass = type('', 'ClusterClass');
export const MachineDeployment = type('', 'MachineDeployment');
export const Machine = type('', 'Machine');
export const ControlPlane = type('controlplane.', 'KubeadmControlPlane');
export const Infrastructure = type('infrastructure.', 'IBMPowerVSCluster');
export const Server = type('infrastructure.', 'IBMPowerVSMachine');
export const Template = type('infrastructure.', 'IBMPowerVSMachineTemplate');
export const Image = type('infrastructure.', 'IBMPowerVSImage');
export const TYPES = [
  Cluster,
  ClusterClass,
  MachineDeployment,
  Machine,
  ControlPlane,
  Infrastructure,
  Server,
  Template,
  Image,
];

export const FINALIZER = {
  cluster: 'cluster.cluster.x-k8s.io',
  machine: 'machine.cluster.x-k8s.io',
  controlPlane: 'kubeadm.controlplane.cluster.x-k8s.io',
  infrastructure: 'ibmpowervscluster.infrastructure.cluster.x-k8s.io',
  server: 'ibmpowervsmachine.infrastructure.cluster.x-k8s.io',
  image: 'ibmpowervsimage.infrastructure.cluster.x-k8s.io',
};
export const GENERATED = 'cluster.x-k8s.io/secret';
export const NAME_LABEL = 'cluster.x-k8s.io/cluster-name';

export function reference(Type, name, version) {
  const group = version === 'v1beta1' ? { apiVersion: Type.apiVersion } : { apiGroup: Type.group };
  return { ...group, kind: Type.kind, name };
}

/** Without `reconciled`, nothing has an owner reference or a label yet. */
export async function createCluster(
  api,
  namespace,
  name,
  { version = 'v1beta1', reconciled = true, machines = false } = {},
) {
  const labels = { [NAME_LABEL]: name };
  const under = (relation) => (reconciled ? { namespace, labels, ...relation } : { namespace });
  const spec = {
    infrastructureRef: reference(Infrastructure, name, version),
    controlPlaneRef: reference(ControlPlane, `${name}-cp`, version),
  };
  const root = await api.create(Cluster(name, { namespace, finalizers: [FINALIZER.cluster], spec }));
  // In recent releases, a Cluster without a topology owns these two but is not their controller.
  const referred = under(version === 'v1beta1' ? { controller: root } : { owners: [root] });
  const [controlPlane, infrastructure] = await api.createAll([
    ControlPlane(`${name}-cp`, { ...referred, finalizers: [FINALIZER.controlPlane] }),
    Infrastructure(name, { ...referred, finalizers: [FINALIZER.infrastructure] }),
  ]);
  const [image, kubeconfig] = await api.createAll([
    Image(`${name}-rhcos`, {
      ...under({ owners: [infrastructure] }),
      finalizers: [FINALIZER.image],
      spec: { clusterName: name },
    }),
    Secret(`${name}-kubeconfig`, { ...under({ controller: controlPlane }), type: GENERATED }),
  ]);
  const scene = { root, controlPlane, infrastructure, image, kubeconfig };
  if (!machines) return scene;

  const machine = async (suffix, controller) => {
    const infrastructureRef = reference(Server, `${name}-${suffix}`, version);
    const created = await api.create(
      Machine(`${name}-${suffix}`, {
        controller,
        labels,
        finalizers: [FINALIZER.machine],
        spec: { infrastructureRef },
      }),
    );
    const imageRef = { name: image.metadata.name };
    const spec = version === 'v1beta1' ? { imageRef } : { image: { import: imageRef } };
    const server = Server(`${name}-${suffix}`, {
      controller: created,
      labels,
      finalizers: [FINALIZER.server],
      spec,
    });
    return [created, await api.create(server)];
  };
  const workers = await api.create(MachineDeployment(`${name}-md`, { owners: [root], labels }));
  const [worker, workerServer] = await machine('worker', workers);
  const [master, masterServer] = await machine('master', controlPlane);
  return { ...scene, workers, worker, workerServer, master, masterServer };
}

/**
 * `allAtOnce`: no controller waits. The Cluster's deletes both of its references at once, and the
 * infrastructure's does not see to its images.
 */
export async function startControllers(cluster, namespace, { allAtOnce = false } = {}) {
  const { api } = cluster;
  const run = (Type, finalizer, cleanUp, needs) =>
    cluster.finalizer(Type, finalizer, cleanUp, { namespace, needs });
  const ownedBy = async (Type, { metadata }) =>
    (await api.list(Type, { namespace })).filter((object) =>
      object.metadata.ownerReferences?.some(({ uid }) => uid === metadata.uid),
    );

  await run(Cluster, FINALIZER.cluster, async (root) => {
    const controlPlane = ControlPlane(root.spec.controlPlaneRef.name, { namespace });
    const infrastructure = Infrastructure(root.spec.infrastructureRef.name, { namespace });
    if (allAtOnce) return deleteAll(api, [controlPlane, infrastructure]);
    return (
      (await deleteAll(api, await ownedBy(MachineDeployment, root), { propagationPolicy: 'Foreground' })) &&
      (await deleteAll(api, [controlPlane])) &&
      deleteAll(api, [infrastructure])
    );
  });
  await run(ControlPlane, FINALIZER.controlPlane, async (plane) =>
    deleteAll(api, await ownedBy(Machine, plane)),
  );
  await run(
    Machine,
    FINALIZER.machine,
    ({ spec }) => deleteAll(api, [Server(spec.infrastructureRef.name, { namespace })]),
    ({ metadata }) => [Secret(`${metadata.labels[NAME_LABEL]}-kubeconfig`, { namespace })],
  );
  await run(Server, FINALIZER.server);
  await run(Infrastructure, FINALIZER.infrastructure, async (infrastructure) => {
    if (allAtOnce) return true;
    const labelSelector = `${NAME_LABEL}=${infrastructure.metadata.name}`;
    await deleteAll(api, await ownedBy(Image, infrastructure));
    return (await api.list(Image, { namespace, labelSelector })).length === 0;
  });
  await run(Image, FINALIZER.image, undefined, ({ spec }) => [
    Infrastructure(spec.clusterName, { namespace }),
  ]);
}
