import { expect } from 'chai';
import { findHelms, writeChart } from '../../support/helm.js';
import {
  builder,
  ClusterRole,
  ClusterRoleBinding,
  concurrently,
  ConfigMap,
  customType,
  Deployment,
  Endpoints,
  grant,
  Lease,
  Namespace,
  Node,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  podSpec,
  podTemplate,
  Role,
  RoleBinding,
  Secret,
  Service,
  ServiceAccount,
} from '../../support/index.js';
import { ruleFlag } from '../../support/outcomes.js';
import {
  App,
  Budget,
  CLEAN_UP,
  Ingress,
  manifest,
  messagesOf,
  Part,
  reading,
  routeTo,
  sceneOn,
  webhookAt,
} from './scene.js';

export const title = 'a loss or an outage that was not asked for';

const PROTECTED = { annotations: { 'safe-delete.dev/protect': 'true' } };
const LIMITED = { user: 'limited' };

export function tests(cluster) {
  const { api } = cluster;
  const { stops, passes, accepts, podsIn, namespaceOf } = sceneOn(cluster);

  it('stops at a ConfigMap that a Pod reads, unnamed instances, and a database that a pack knows', () =>
    concurrently({
      async reader() {
        const namespace = await cluster.namespace();
        const settings = await api.create(ConfigMap('settings', { namespace }));
        await api.create(Pod('web', { namespace, spec: reading('settings') }));
        const args = `cm settings -n ${namespace}`;
        expect(messagesOf(await stops(args, ['in-use'], [settings]))).to.include('Pod/web');
        await accepts(args, 'in-use', [settings]);
      },
      async instances() {
        const Machine = customType('cloud.example.com', 'Machine');
        await cluster.install([Machine]);
        const namespace = await cluster.namespace();
        const [one, two] = await api.createAll(['one', 'two'].map((name) => Machine(name, { namespace })));
        const rule = { name: 'vm', because: 'its VM ends', for: { kind: 'Machine.cloud.example.com' } };
        const rules = ruleFlag({ ...rule, destroys: { data: false } });
        const { json } = await passes(`machine one -n ${namespace} ${rules}`, [one]);
        expect(json.warnings.join()).to.include('Machine/one: its VM ends');
        await stops('crd machines.cloud.example.com', ['in-use'], [two]);
        await stops(`crd machines.cloud.example.com ${rules}`, ['in-use', 'data-loss'], [two]);
        await accepts(`crd machines.cloud.example.com ${rules}`, 'in-use,data-loss', [Machine.crd]);
      },
      async database() {
        const namespace = await cluster.namespace();
        const app = await api.create(App('orders', { namespace }));
        const rule = {
          name: 'db',
          because: 'its database is dropped',
          for: { kind: 'App.shop.example.com' },
        };
        const args = `app orders -n ${namespace}`;
        await stops(`${args} ${ruleFlag({ ...rule, block: { severity: 'strict' } })}`, ['protected'], [app]);
        await stops(
          `${args} ${ruleFlag({ ...rule, block: { hazard: 'comes-back' } })}`,
          ['comes-back'],
          [app],
        );
        await stops(`${args} ${ruleFlag({ ...rule, destroys: {} })}`, ['data-loss'], [app]);
        await accepts(`${args} ${ruleFlag({ ...rule, destroys: {} })}`, 'data-loss', [app]);
      },
    }));

  it("stops at others' objects in the Namespace of a manifest or a release, but not at what its own made", async () => {
    const { 4: helm } = await findHelms(cluster);
    const operatorIn = (namespace) => {
      const template = podTemplate('operator', { volumes: [{ name: 'tls', secret: { secretName: 'tls' } }] });
      return Deployment('operator', { namespace, spec: { template } });
    };
    const install = {
      async manifest(namespace) {
        await cluster.namespace(namespace);
        await api.create(operatorIn(namespace));
        return `-f ${manifest([Namespace(namespace), operatorIn(namespace)])}`;
      },
      async release(namespace) {
        await helm(`install ${namespace} ${writeChart([Namespace(namespace), operatorIn(namespace)])}`);
        return `--helm ${namespace}`;
      },
    };
    await concurrently(install, async (installIn, name) => {
      const namespace = `${name}-system`;
      const args = await installIn(namespace);
      await api.createAll([Lease('leader', { namespace }), Secret('tls', { namespace })]);
      const others = await api.createAll(['a', 'b', 'c'].map((other) => Deployment(other, { namespace })));
      await podsIn(namespace, 4);

      const plan = await stops(args, ['in-use'], others);
      const { objects } = plan.impacts.find(({ type }) => type === 'strangers');
      expect(objects.map(({ kind, name }) => `${kind}/${name}`)).to.deep.equal(
        ['a', 'b', 'c'].map((n) => `Deployment/${n}`),
      );
      if (name === 'manifest') {
        const file = `${manifest([])}.plan`;
        await cluster.run(`${args} --save-plan ${file}`, { exit: 0 });
        await stops(`--plan ${file}`, ['in-use'], others);
      }

      for (const other of others) await api.delete(other);
      await podsIn(namespace, 1);
      await passes(args, [Namespace(namespace)]);
    });
  });

  it("stops at others' instances and Secrets in a bundle's own Namespace, also once a root is terminating", async () => {
    const Queue = customType('bundle.example.com', 'Queue');
    await cluster.install([Queue]);
    const namespace = await cluster.namespace();
    const stuck = await api.create(ConfigMap('stuck', { namespace, finalizers: [CLEAN_UP] }));
    const args = `-f ${manifest([Namespace(namespace), Queue.crd, stuck])}`;

    const queue = await api.create(Queue('theirs', { namespace }));
    expect(messagesOf(await stops(args, ['in-use'], [queue]))).to.match(
      /^[^\n]*instances that were not named: 1$/,
    );
    await api.delete(queue);
    const secret = await api.create(Secret('theirs', { namespace }));
    await api.delete(stuck);
    expect(messagesOf(await stops(args, ['in-use'], [secret]))).to.include('Secret/theirs');
  });

  it('stops in a protected Namespace, also for its admin, unless a controller replaces the object', () =>
    concurrently({ administrator: undefined, 'namespace admin': LIMITED }, async (user) => {
      const namespace = await namespaceOf('admin', PROTECTED);
      const objects = await api.createAll([Deployment('web', { namespace }), Secret('key', { namespace })]);
      const [pod] = await podsIn(namespace, 1);
      await passes(`pod ${pod.metadata.name} -n ${namespace}`, [pod], user);
      const args = `deploy,secret --all -n ${namespace}`;
      expect((await stops(args, ['protected'], objects, user)).hazards).to.have.length(2);
      await accepts(args, 'protected', objects, user);
    }));

  it('stops at what runs the cluster, and at what Kubernetes ships', async () => {
    const dns = await api.create(Service('kube-dns', { namespace: 'kube-system' }));
    const PriorityClass = builder('scheduling.k8s.io/v1', 'PriorityClass', { namespaced: false });
    const shipped = [ClusterRole('system:heapster'), Service('kubernetes', { namespace: 'default' })];
    await concurrently({
      dns: () => stops('service kube-dns -n kube-system', ['protected'], [dns]),
      role: () => stops('clusterrole system:heapster', ['protected'], shipped),
      service: () => stops('service kubernetes -n default', ['protected'], shipped),
      async priority() {
        const { json } = await cluster.run('priorityclass system-node-critical --dry-run -o json');
        expect(json.hazards.map(({ type }) => type)).to.deep.equal(['protected']);
        expect(await api.exists(PriorityClass('system-node-critical'))).to.equal(true);
      },
    });
    await accepts('service kube-dns -n kube-system', 'protected', [dns]);
  });

  it('stops where Pods go in breach of their budget while their workload stays', async () => {
    const namespace = await cluster.namespace();
    await cluster.kubelet({ namespace, node: 'budget-node' });
    const web = await api.create(Deployment('web', { namespace, spec: { replicas: 3 } }));
    await api.create(
      Budget('web', { namespace, spec: { minAvailable: 2, selector: { matchLabels: { app: 'web' } } } }),
    );
    const pods = await podsIn(namespace, 3, 'Running');

    const plan = await stops(`pods -l app=web -n ${namespace}`, ['disruption'], pods);
    expect(messagesOf(plan)).to.include('PodDisruptionBudget/web needs 2 ready Pods, and 0 would be left');
    await stops(`pods,pdb --all -n ${namespace}`, ['disruption'], pods);
    await stops(`replicasets --all -n ${namespace}`, ['disruption'], pods);
    await passes(`pod ${pods[0].metadata.name} -n ${namespace}`, [pods[0]]);
    await accepts(
      `pods ${pods[1].metadata.name} ${pods[2].metadata.name} -n ${namespace}`,
      'disruption',
      pods,
    );
    await passes(`deploy web -n ${namespace}`, [web]);
  });

  it('stops at a Node that is ready or has Pods or local volumes, and at a volume that is bound', async () => {
    const namespace = await cluster.namespace();
    const { node } = await cluster.kubelet({ namespace, node: 'worker' });
    const on = { key: 'kubernetes.io/hostname', operator: 'In', values: [node] };
    const spec = {
      csi: undefined,
      local: { path: '/data' },
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [on] }] } },
      claimRef: { namespace, name: 'data' },
    };
    const volume = await api.create(PersistentVolume('local-data', { spec }));
    const claim = await api.create(
      PersistentVolumeClaim('data', { namespace, spec: { volumeName: 'local-data' } }),
    );
    await api.until(claim, ({ status }) => status.phase === 'Bound');
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
    await api.create(Pod('db', { namespace, spec: podSpec({ volumes }) }));
    await podsIn(namespace, 1, 'Running');

    expect(messagesOf(await stops(`node ${node}`, ['disruption'], [Node(node)]))).to.include(
      `Node/worker is ready, runs 1 Pod (${namespace}/db) and has 1 local volume (local-data). ` +
        'To evict its Pods first: kubectl drain worker --ignore-daemonsets',
    );
    await stops('pv local-data', ['in-use'], [volume]);
    await passes('node lost', [await api.create(Node('lost'))]);
  });

  it('stops at what stops working at one remove: a webhook, a site, and a workload without its rights', () =>
    concurrently({
      async webhook() {
        const namespace = await cluster.namespace();
        const [guard] = await api.createAll([
          Deployment('guard', { namespace }),
          Service('guard', { namespace }),
        ]);
        await api.create(webhookAt(namespace, 'guard'));
        // A chart's hook leaves such a Pod, with the labels of the workload.
        const finished = await api.create(Pod('certificates', { namespace, labels: { app: 'guard' } }));
        await api.patch(finished, { status: { phase: 'Succeeded' } }, 'status');
        await podsIn(namespace, 2);
        await stops(`deploy guard -n ${namespace}`, ['in-use'], [guard]);
      },
      async 'written endpoints'() {
        const namespace = await cluster.namespace();
        const [endpoints] = await api.createAll([
          Endpoints('outside', { namespace }),
          Service('outside', { namespace, spec: { selector: undefined } }),
        ]);
        await stops(`endpoints outside -n ${namespace}`, ['in-use'], [endpoints]);
        await passes(`service outside -n ${namespace}`, [endpoints]);
      },
      async 'rights as a user, or of the default account'() {
        const namespace = await cluster.namespace();
        const user = `system:serviceaccount:${namespace}:default`;
        const binding = RoleBinding('reader', { namespace, ...grant(Role('reader'), user) });
        await api.createAll([Role('reader', { namespace }), binding, Pod('web', { namespace })]);
        await stops(`role reader -n ${namespace}`, ['in-use'], [binding]);
        await stops(`rolebinding reader -n ${namespace}`, ['in-use'], [binding]);
        // Every Pod that names no account has that one, so a manifest's binding was not made for them.
        await passes(`-f ${manifest([binding])}`, [binding]);
      },
      async site() {
        const namespace = await cluster.namespace();
        const [service] = await api.createAll([
          Service('web', { namespace }),
          Deployment('web', { namespace }),
          Ingress('web', { namespace, spec: routeTo('web') }),
        ]);
        await podsIn(namespace, 1);
        await stops(`service web -n ${namespace}`, ['in-use'], [service]);
      },
      async rights() {
        const namespace = await cluster.namespace();
        const [role, account] = await api.createAll([
          Role('reader', { namespace }),
          ServiceAccount('bot', { namespace }),
        ]);
        const binding = await api.create(RoleBinding('reader', { namespace, ...grant(role, account) }));
        const pod = await api.create(Pod('bot', { namespace, spec: podSpec({ serviceAccountName: 'bot' }) }));
        await stops(`role reader -n ${namespace}`, ['in-use'], [role]);
        await stops(`rolebinding reader -n ${namespace}`, ['in-use'], [binding]);
        await api.delete(pod);
        await passes(`role reader -n ${namespace}`, [role]);
        await passes(`rolebinding reader -n ${namespace}`, [binding]);
      },
    }));

  it("stops at an operator that is the cluster's admin, where a finalizer bears its name", async () => {
    const namespace = await cluster.namespace();
    const account = await api.create(ServiceAccount('root', { namespace }));
    const binding = await api.create(
      ClusterRoleBinding(namespace, grant(ClusterRole('cluster-admin'), account)),
    );
    cluster.track({ stop: () => api.delete(binding) });
    const [operator, bystander] = await api.createAll(
      ['part-operator', 'dashboard'].map((name) =>
        Deployment(name, {
          namespace,
          spec: { template: podTemplate(name, { serviceAccountName: 'root' }) },
        }),
      ),
    );
    const part = await api.create(Part('db', { namespace, spec: { size: 1 } }));
    await api.request('PATCH', `${await api.pathOf(part)}?fieldManager=part-operator`, {
      body: { metadata: { finalizers: ['shop.example.com/audit'] } },
      contentType: 'application/merge-patch+json',
    });

    expect(
      messagesOf(await stops(`deploy part-operator -n ${namespace}`, ['in-use'], [operator])),
    ).to.include('Part/db');
    await passes(`deploy dashboard -n ${namespace}`, [bystander]);
  });

  it('stops at an unknown finalizer only where a convention says that it destroys data', async () => {
    const namespace = await cluster.namespace();
    const DELETING = 'shop.example.com/delete-volumes';
    await cluster.finalizer(Part, CLEAN_UP, { namespace });
    const cases = {
      destroy: { spec: { destroyOnFinalize: true } },
      policy: { spec: { storage: [{ deletionPolicy: 'Delete' }] } },
      name: { finalizers: [DELETING] },
    };
    await concurrently(cases, async (fields, name) => {
      const part = await api.create(Part(name, { namespace, finalizers: [CLEAN_UP], ...fields }));
      const { hazards } = await stops(`part ${name} -n ${namespace}`, ['data-loss'], [part]);
      expect(hazards.map(({ likely }) => likely)).to.deep.equal([true]);
    });

    const spec = { destroyOnFinalize: false, deletionPolicy: 'Orphan', deleteProtection: true };
    const parts = await api.createAll([
      Part('mild', { namespace, finalizers: [CLEAN_UP], spec }),
      Part('inert', { namespace, spec: cases.destroy.spec }),
    ]);
    const { json } = await passes(`part mild inert -n ${namespace}`, parts);
    expect(json.warnings).to.deep.equal([`No rule says what is cleaned up by the finalizer ${CLEAN_UP}`]);
  });

  it('stops at unreadable types under a custom resource, and at claims that cannot be read', async () => {
    const [namespace, bare] = await Promise.all([namespaceOf('edit'), cluster.namespace()]);
    for (const [home, apiGroup, resource] of [
      [namespace, App.group, 'apps'],
      [bare, '', 'pods'],
    ]) {
      const rules = [{ apiGroups: [apiGroup], resources: [resource], verbs: ['*'] }];
      const role = await api.create(Role(resource, { namespace: home, rules }));
      await api.create(RoleBinding(resource, { namespace: home, ...grant(role, 'limited') }));
    }
    const [app, pod] = await api.createAll([App('orders', { namespace }), Pod('web', { namespace: bare })]);
    await stops(`apps.shop.example.com orders -n ${namespace}`, ['blind-spots'], [app], LIMITED);
    const plan = await stops(`pod web -n ${bare}`, ['blind-spots'], [pod], LIMITED);
    expect(messagesOf(plan)).to.match(/^persistentvolumeclaims could not be read[^\n]*$/);
    await accepts(`pod web -n ${bare}`, 'blind-spots', [pod], LIMITED);
  });
}
