// A Cluster API-shaped cluster, with operators that take their time and one that is down.
import {
  ClusterRole,
  ClusterRoleBinding,
  customType,
  Deployment,
  grant,
  isMarked,
  podTemplate,
  Secret,
  ServiceAccount,
} from '../../test/support/index.js';

const typeIn = (group) => (kind) => customType(group, kind, { versions: ['v1beta1'] });
const [Cluster, MachineDeployment, MachineSet, Machine] = [
  'Cluster',
  'MachineDeployment',
  'MachineSet',
  'Machine',
].map(typeIn('cluster.x-k8s.io'));
const [VSCluster, VSMachine, VSImage] = ['IBMPowerVSCluster', 'IBMPowerVSMachine', 'IBMPowerVSImage'].map(
  typeIn('infrastructure.cluster.x-k8s.io'),
);
const ControlPlane = typeIn('controlplane.cluster.x-k8s.io')('KubeadmControlPlane');
const DNSRecord = customType('dns.example.com', 'DNSRecord');

export const TYPES = [
  Cluster,
  MachineDeployment,
  MachineSet,
  Machine,
  ControlPlane,
  VSCluster,
  VSMachine,
  VSImage,
  DNSRecord,
];
export const NAME = 'prod';
export const STUCK = 'dns.example.com/deregister';

const finalizerOf = ({ kind, group }) => `${kind.toLowerCase()}.${group}`;
const referenceTo = ({ apiVersion, kind }, name) => ({ apiVersion, kind, name });

/** Gives every object that goes with the Cluster. */
export async function createWorkloadCluster(cluster) {
  const { api } = cluster;
  const objects = [];
  const labels = { 'cluster.x-k8s.io/cluster-name': NAME };
  async function add(type, name, fields) {
    const finalizers = type.crd ? [finalizerOf(type)] : undefined;
    objects.push(await api.create(type(name, { labels, finalizers, ...fields })));
    return objects.at(-1);
  }
  async function addMachine(name, controller) {
    const spec = { clusterName: NAME, infrastructureRef: referenceTo(VSMachine, name) };
    const machine = await add(Machine, name, { controller, spec });
    await add(VSMachine, name, { controller: machine, spec: { imageRef: { name: 'rhcos' } } });
  }

  const spec = {
    controlPlaneRef: referenceTo(ControlPlane, NAME),
    infrastructureRef: referenceTo(VSCluster, NAME),
  };
  const root = await add(Cluster, NAME, { spec });
  const plane = await add(ControlPlane, NAME, { controller: root });
  await add(Secret, `${NAME}-kubeconfig`, { controller: plane });
  await addMachine(`${NAME}-control`, plane);
  const workers = await add(MachineDeployment, `${NAME}-workers`, {
    owners: [root],
    spec: { clusterName: NAME },
  });
  const set = await add(MachineSet, `${NAME}-workers`, { controller: workers, spec: { clusterName: NAME } });
  for (const letter of 'ab') await addMachine(`${NAME}-worker-${letter}`, set);
  const network = await add(VSCluster, NAME, { controller: root });
  await add(VSImage, 'rhcos', { owners: [network], spec: { clusterName: NAME } });
  await add(DNSRecord, 'api', { controller: network, labels: undefined, finalizers: [STUCK] });

  /** Deletes one group after the other, as the real controllers do. True once all are gone. */
  async function deleteInTurn(...groups) {
    for (const group of groups) {
      const live = (await Promise.all(group.map(api.get))).filter(Boolean);
      await Promise.all(live.filter((object) => !isMarked(object)).map((object) => api.delete(object)));
      if (live.length > 0) return false;
    }
    return true;
  }
  const managedBy = ({ metadata }) =>
    objects.filter(
      (object) => object.kind !== 'Secret' && object.metadata.ownerReferences?.[0].uid === metadata.uid,
    );
  const operate = (type, ...how) => cluster.finalizer(type, finalizerOf(type), ...how);

  await operate(Cluster, () => deleteInTurn([workers], [plane], [network]));
  for (const type of [MachineDeployment, MachineSet, ControlPlane, Machine]) {
    await operate(type, (owner) => deleteInTurn(managedBy(owner)));
  }
  await operate(VSMachine, { takesMs: 1500 });
  await operate(VSCluster, { takesMs: 1000 });
  // Without its IBMPowerVSCluster this one never finishes: kubectl delete strands it.
  await operate(VSImage, { takesMs: 1000, needs: [network] });
  await installStoppedOperator(cluster);
  return objects;
}

async function installStoppedOperator(cluster) {
  const name = 'dns-operator';
  const namespace = await cluster.namespace('dns-system');
  const account = ServiceAccount(name, { namespace });
  const role = ClusterRole(name, {
    rules: [{ apiGroups: [DNSRecord.group], resources: [DNSRecord.plural], verbs: ['*'] }],
  });
  const spec = { replicas: 0, template: podTemplate(name, { serviceAccountName: name }) };
  await cluster.api.createAll([
    account,
    role,
    ClusterRoleBinding(name, grant(role, account)),
    Deployment(name, { namespace, spec }),
  ]);
}
