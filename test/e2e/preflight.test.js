import { expect } from 'chai';
import { audited, Child, CLEAN_UP, entryOf, FAMILY, Parent } from '../support/family.js';
import {
  ClusterRole,
  ConfigMap,
  ControllerRevision,
  EndpointSlice,
  grant,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  Role,
  RoleBinding,
  Secret,
  Service,
  StatefulSet,
  useCluster,
  ValidatingWebhookConfiguration,
  waitFor,
} from '../support/index.js';

/** Such a volume fails as soon as it is released, so no run waits for a provisioner. */
const UNDELETABLE = { csi: undefined, nfs: { server: 'nfs.invalid', path: '/' } };

describe('looking first', () => {
  const cluster = useCluster({
    crds: FAMILY,
    audit: true,
    apiServerFlags: ['--enable-aggregator-routing'],
  });
  const { api } = cluster;
  const protect = { annotations: { 'safe-delete.dev/protect': 'true' } };
  let namespace, parent;

  before(() => cluster.kubelet());
  beforeEach(async () => {
    namespace = await cluster.namespace();
    parent = await api.create(Parent('p', { namespace }));
  });

  const run = (words, exit, options) =>
    cluster.run(`${words} -n ${namespace} --timeout 80s`, { exit, ...options });
  async function unchanged(words, exit, options) {
    const result = await audited(cluster, () => run(words, exit, options));
    expect(result.writes).to.deep.equal([]);
    expect(await api.get(parent)).to.deep.equal(parent);
    return result;
  }

  async function claimWithVolume(name, policy, fields) {
    const storage = { storage: '200Gi' };
    const volumeName = `${namespace}-${name}`;
    await api.create(
      PersistentVolume(volumeName, {
        spec: {
          ...UNDELETABLE,
          capacity: storage,
          persistentVolumeReclaimPolicy: policy,
          claimRef: { namespace, name },
        },
      }),
    );
    const claim = await api.create(
      PersistentVolumeClaim(name, {
        namespace,
        spec: { volumeName, resources: { requests: storage } },
        ...fields,
      }),
    );
    return api.until(claim, ({ status }) => status.phase === 'Bound');
  }

  async function allow(...rules) {
    const role = await api.create(
      Role('some', {
        namespace,
        rules: rules.map(([verbs, resources]) => ({ apiGroups: ['*'], verbs, resources })),
      }),
    );
    await bind(role);
  }
  async function bind(role) {
    await api.create(RoleBinding('limited', { namespace, ...grant(role, 'limited') }));
    const spec = { user: 'limited', resourceAttributes: { namespace, verb: 'list', resource: 'secrets' } };
    const review = { apiVersion: 'authorization.k8s.io/v1', kind: 'SubjectAccessReview', metadata: {}, spec };
    await waitFor(async () => (await api.create(review)).status.allowed, 'the binding to take effect');
  }
  const limited = { user: 'limited' };
  const READ = ['get', 'list', 'watch'];

  /** Routed to the endpoints of a Service that does not exist, it fails without a connection. */
  async function rejectDeletesOf(object) {
    const labels = { guarded: namespace };
    await api.patch(object, { metadata: { labels } });
    const webhook = {
      name: 'guard.family.example.com',
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      clientConfig: { service: { namespace, name: 'absent' } },
      rules: [{ apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: ['DELETE'] }],
      objectSelector: { matchLabels: labels },
    };
    await api.create(ValidatingWebhookConfiguration(`guard-${namespace}`, { webhooks: [webhook] }));
    await waitFor(() =>
      api.delete(object, { dryRun: ['All'] }).then(
        () => false,
        () => true,
      ),
    );
  }

  describe('a dry run', () => {
    it('prints the plan, led by the context and the server, and writes nothing', async () => {
      await api.create(Child('c', { controller: parent, finalizers: [CLEAN_UP] }));
      const kubeconfig = cluster.writeKubeconfig({ context: 'prod-eu' });
      const { stdout } = await unchanged('parent p --dry-run --yes', 0, { kubeconfig });
      expect(stdout.split('\n')[0]).to.include('prod-eu').and.include(cluster.server);
      expect(stdout).to.include('Child/c').and.include(CLEAN_UP);
    });

    it('gives waves in the order of disappearance', async () => {
      const child = await api.create(Child('c', { controller: parent }));
      const leaf = await api.create(
        Secret('leaf', { controller: child, stringData: { password: 'hunter2' } }),
      );
      const { json, output } = await unchanged('parent p --dry-run -o json', 0);
      expect(json).to.include({ kind: 'Plan', context: cluster.context, server: cluster.server });
      expect([leaf, child, parent].map((object) => entryOf(json, object).wave)).to.deep.equal([1, 2, 3]);
      expect(output).to.not.match(new RegExp(`hunter2|${btoa('hunter2')}`));
    });

    it('asks admission about every member under =server, and really deletes none', async () => {
      const children = await api.createAll([
        Child('c', { controller: parent }),
        Secret('s', { controller: parent }),
      ]);
      const { requests } = await unchanged('parent p --dry-run=server', 0);
      expect(requests.filter((r) => r.verb === 'delete').map((r) => r.objectRef.name)).to.have.members([
        'p',
        'c',
        's',
      ]);
      expect(await api.remaining(children)).to.have.length(2);

      await rejectDeletesOf(children[0]);
      const { output } = await unchanged('parent p --dry-run=server', 3);
      expect(output).to.include('Child/c').and.include(`guard-${namespace}`);
    });
  });

  it('refuses without a terminal and without --yes, after naming the context', async () => {
    const { stderr } = await unchanged('parent p', 3, { input: 'y\n' });
    expect(stderr.split('\n')[0]).to.include(cluster.context).and.include(cluster.server);
    expect(stderr).to.include('--yes');
  });

  describe('data loss', () => {
    it('is a hazard, with the size, that --yes alone does not accept', async () => {
      const claim = await claimWithVolume('data', 'Delete', { controller: parent });
      const { json } = await unchanged('parent p --dry-run -o json', 0);
      expect(json.hazards.map(({ type }) => type)).to.deep.equal(['data-loss']);
      expect(json.hazards[0].message).to.include('200Gi');
      const { stderr } = await unchanged('parent p --yes --allow=protected,blind-spots', 3);
      expect(stderr).to.match(/--allow[= ]\S*data-loss/);

      await run('parent p --yes --allow=data-loss', 0);
      expect(await api.remaining([parent, claim])).to.deep.equal([]);
    });

    it('is no hazard where the volume is retained, unless the volume cannot be read', async () => {
      await claimWithVolume('data', 'Retain', { controller: parent });
      expect((await unchanged('parent p --dry-run -o json', 0)).json.hazards).to.deep.equal([]);
      await allow([['*'], ['*']]);
      const { json } = await unchanged('parent p --dry-run -o json', 0, limited);
      expect(json.hazards.map(({ type }) => type)).to.deep.equal(['data-loss']);
    });

    it('does not befall the claims that a StatefulSet leaves, which are reported as staying', async () => {
      const claim = await claimWithVolume('data-db-0', 'Delete', { labels: { app: 'db' } });
      const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: PersistentVolumeClaim('data').spec }];
      const set = await api.create(StatefulSet('db', { namespace, spec: { volumeClaimTemplates } }));
      await api.until(set, ({ status }) => status.readyReplicas === 1);
      const { json } = await run('sts db --yes -o json', 0);
      expect(entryOf(json, claim)).to.include({ action: 'keep', outcome: 'kept' });
      expect(await api.get(claim)).to.deep.equal(claim);
    });
  });

  describe('protection', () => {
    it('covers an annotated member, until --allow names it', async () => {
      const secret = await api.create(Secret('precious', { controller: parent, ...protect }));
      expect((await unchanged('parent p --yes', 3)).stderr).to.match(/--allow[= ]protected/);
      await run('parent p --yes --allow=protected', 0);
      expect(await api.remaining([parent, secret])).to.deep.equal([]);
    });

    it("covers the system's namespaces", async () => {
      expect((await unchanged('namespace kube-node-lease --yes', 3)).stderr).to.include('protected');
    });
  });

  describe('a user with few rights', () => {
    it('is told of blind spots by name, and may accept them', async () => {
      const secret = await api.create(Secret('s', { controller: parent }));
      await allow([
        [...READ, 'delete', 'patch'],
        ['parents', 'secrets'],
      ]);
      const { json } = await unchanged('parent p --dry-run -o json', 0, limited);
      const spots = json.hazards.filter(({ type }) => type === 'blind-spots').map(({ message }) => message);
      expect(spots.join())
        .to.match(/children/i)
        .and.match(/forbidden/i)
        .and.not.match(/clusterrole/i);
      await unchanged('parent p --yes', 3, limited);

      await run('parent p --yes --allow=blind-spots', 0, limited);
      expect(await api.remaining([parent, secret])).to.deep.equal([]);
    });

    it('is refused before the first write when the root may not be deleted', async () => {
      await api.create(Secret('s', { controller: parent }));
      await allow([[...READ, 'patch'], ['*']], [['delete'], ['secrets']]);
      expect((await unchanged('parent p --yes', 3, limited)).stderr).to.match(
        /delete.*parent|parent.*delete/i,
      );
    });

    it('leaves to the collector what it may not delete, and goes without holds that it may not place', async () => {
      const middle = await api.create(ConfigMap('middle', { controller: parent }));
      const leaf = await api.create(Secret('leaf', { controller: middle }));
      await allow([READ, ['*']], [['delete'], ['parents', 'secrets']]);
      expect((await run('parent p --yes -o wide', 0, limited)).stderr).to.match(/hold/);
      expect(await api.remaining([parent, middle, leaf])).to.deep.equal([]);
    });

    it('tears down a StatefulSet and a Service with the built-in admin role and no extra flag', async () => {
      const roots = await api.createAll([StatefulSet('db', { namespace }), Service('db', { namespace })]);
      await api.until(roots[0], ({ status }) => status.readyReplicas === 1);
      // As operators do for their types, which would otherwise be blind spots.
      const labels = { 'rbac.authorization.k8s.io/aggregate-to-admin': 'true' };
      const rules = [{ apiGroups: [Parent.group], resources: ['*'], verbs: READ }];
      await api.create(ClusterRole('family', { labels, rules }));
      await bind(
        await api.until(ClusterRole('admin'), (role) => JSON.stringify(role).includes(Parent.group)),
      );
      await run('sts/db svc/db --yes', 0, limited);
      for (const type of [StatefulSet, Service, Pod, ControllerRevision, EndpointSlice]) {
        expect(await api.list(type, { namespace }), type.kind).to.deep.equal([]);
      }
    });

    it('hears of every refusal at once', async () => {
      const guarded = await api.create(Parent('guarded', { namespace }));
      await rejectDeletesOf(guarded);
      await claimWithVolume('data', 'Delete', { controller: parent });
      await api.create(Secret('precious', { controller: parent, ...protect }));
      await api.create(Child('undeletable', { controller: parent, finalizers: [CLEAN_UP] }));
      const own = ['parents', 'secrets', 'persistentvolumeclaims'];
      await allow(
        [
          [...READ, 'patch'],
          [...own, 'children'],
        ],
        [['delete'], own],
      );

      const { stderr } = await unchanged('parent p guarded --yes', 3, limited);
      for (const word of ['data-loss', 'protected', 'blind-spots', 'guard.family.example.com'])
        expect(stderr).to.include(word);
      expect(stderr).to.match(/delete.*child|child.*delete/i);
    });
  });
});
