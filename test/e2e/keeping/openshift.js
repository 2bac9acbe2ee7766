import { expect } from 'chai';
import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  grant,
  isMarked,
  Namespace,
  PersistentVolume,
  PersistentVolumeClaim,
  Role,
  RoleBinding,
  Secret,
  waitFor,
} from '../../support/index.js';
import { DEADLINE, expectUnmarked, ruleFlag } from '../../support/outcomes.js';
import { timeOutWhen } from '../../support/timeouts.js';
import { said } from '../packs/checks.js';
import { startOpenShift } from './openshift-api.js';

const FINALIZER = 'example.com/flush';
const listed = ({ objects }) => objects.map(({ apiVersion, kind, name }) => `${apiVersion} ${kind}/${name}`);

export const title = 'on OpenShift';

export function tests(cluster) {
  const { api } = cluster;
  let openShift;
  before(async () => (openShift = await startOpenShift(cluster)));
  beforeEach(() => openShift.writes.splice(0));

  it("takes a Project for its Namespace, with that one's hazards and order, and each object once", async () => {
    const namespace = await cluster.namespace();
    const root = await api.get(Namespace(namespace));
    const [needy, secret] = await api.createAll([
      ConfigMap('needy', { namespace, finalizers: [FINALIZER] }),
      Secret('password', { namespace }),
      RoleBinding('readers', { namespace, ...grant(ClusterRole('view'), 'somebody') }),
      // No run waits for an NFS volume to go: it fails as soon as it is released.
      PersistentVolume('disk', {
        spec: {
          persistentVolumeReclaimPolicy: 'Delete',
          claimRef: { namespace, name: 'data' },
          csi: undefined,
          nfs: { server: 'nfs.invalid', path: '/' },
        },
      }),
      PersistentVolumeClaim('data', { namespace, spec: { volumeName: 'disk' } }),
    ]);
    openShift.addStream(namespace, 'web', ['v1', 'v2']);
    await cluster.finalizer(ConfigMap, FINALIZER, { needs: [secret] });

    const { json } = await cluster.run(`project ${namespace} --yes -o json`, { exit: 3 });

    expect(json.hazards.map(({ type }) => type)).to.deep.equal(['data-loss']);
    expect(listed(json).filter((name) => /openshift|rbac|Namespace/.test(name))).to.have.members([
      `v1 Namespace/${namespace}`,
      'rbac.authorization.k8s.io/v1 RoleBinding/readers',
      'image.openshift.io/v1 ImageStream/web',
    ]);

    const input = JSON.stringify({
      apiVersion: 'project.openshift.io/v1',
      kind: 'Project',
      metadata: { name: namespace },
    });
    await cluster.run(`-f - --yes --allow=data-loss,in-use ${DEADLINE}`, { input, exit: 0 });
    expect(await api.remaining([root, needy])).to.deep.equal([]);
    expect(openShift.writes).to.deep.equal(['DELETE imagestreams/web']);
  });

  it("applies a Namespace's refusals, and the rules that were written for Projects", async () => {
    const namespace = await cluster.namespace();
    await api.create(Secret('precious', { namespace, annotations: { 'safe-delete.dev/keep': 'true' } }));
    const flag = ruleFlag({
      name: 'it',
      because: 'it is leased',
      for: { kind: 'Project.project.openshift.io' },
      block: {},
    });

    const run = await cluster.run(`project ${namespace} default ${flag} --dry-run`, { exit: 3 });

    expect(said(run))
      .to.include('Secret/precious cannot be kept')
      .and.include(`Namespace/${namespace}: it is leased`);
    expect(said(run)).to.include('Namespace/default is one that the cluster itself relies on');
  });

  it('lets the admin of a Project delete it, who has no right to delete or list Namespaces', async () => {
    const namespace = await cluster.namespace();
    const root = await api.get(Namespace(namespace));
    const roles = await api.createAll([
      Role('admin', {
        namespace,
        rules: [
          { apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] },
          { apiGroups: [''], resources: ['configmaps', 'secrets'], verbs: ['delete', 'patch'] },
        ],
      }),
      ClusterRole('projects', {
        rules: [
          { apiGroups: ['project.openshift.io'], resources: ['projects'], verbs: ['list'] },
          {
            apiGroups: ['project.openshift.io'],
            resources: ['projects'],
            resourceNames: [namespace],
            verbs: ['get', 'delete'],
          },
        ],
      }),
    ]);
    const [, , needy, secret] = await api.createAll([
      RoleBinding('admin', { namespace, ...grant(roles[0], 'limited') }),
      ClusterRoleBinding('projects', grant(roles[1], 'limited')),
      ConfigMap('needy', { namespace, finalizers: [FINALIZER] }),
      Secret('password', { namespace }),
    ]);
    await cluster.finalizer(ConfigMap, FINALIZER, { needs: [secret] });

    const run = await cluster.run(`project ${namespace} --yes --allow=blind-spots ${DEADLINE}`, {
      user: 'limited',
      exit: 0,
    });

    expect(said(run)).to.include('no longer listed as a Project');
    expect(openShift.writes).to.deep.equal([`DELETE projects/${namespace}`]);
    expect(await api.exists(needy)).to.equal(false);
    await api.untilGone(root);
  });

  it('does not take a Project that the user can no longer see for gone, with all that is in it', async () => {
    const namespace = await cluster.namespace();
    const bind = async (name, rule) => {
      const role = await api.create(Role(name, { namespace, rules: [rule] }));
      return api.create(RoleBinding(name, { namespace, ...grant(role, 'limited') }));
    };
    await bind('work', { apiGroups: ['*'], resources: ['*'], verbs: ['list', 'watch', 'delete'] });
    await bind('read', { apiGroups: [''], resources: ['configmaps'], verbs: ['get'] });
    const sight = await bind('see', { apiGroups: [''], resources: ['namespaces'], verbs: ['get'] });
    const rules = [{ apiGroups: ['project.openshift.io'], resources: ['projects'], verbs: ['list'] }];
    await api.create(
      ClusterRoleBinding('listing', grant(await api.create(ClusterRole('listing', { rules })), 'limited')),
    );
    const stuck = await api.create(ConfigMap('stuck', { namespace, finalizers: [FINALIZER] }));

    let isBlind = false;
    openShift.beforeProjectList = async () => {
      if (!isMarked(await api.get(stuck))) return;
      await api.delete(sight);
      await waitFor(async () => !(await openShift.maySee('limited', Namespace(namespace))));
      isBlind = true;
    };
    cluster.track({ stop: () => delete openShift.beforeProjectList });

    const args = `configmap stuck -n ${namespace} --yes --stall-after 1s`;
    const run = await timeOutWhen(cluster, args, () => isBlind, { user: 'limited', thenMs: 3000 });

    expect(said(run)).to.include('0 gone, 1 terminating').and.not.include('was reported gone');
  });

  it("deletes an image tag alone, although it has its stream's UID, and never as a dry run", async () => {
    const namespace = await cluster.namespace();
    const stream = openShift.addStream(namespace, 'api', ['v1', 'v2', 'v3']);
    const owned = await api.create(ConfigMap('owned', { owners: [stream] }));
    const tags = `imagestreamtag api:v1 api:v2 -n ${namespace}`;

    const tried = await cluster.run(`${tags} --dry-run=server`, { exit: 0 });
    await cluster.run(tags, { exit: 3 });
    expect(said(tried)).to.include('may ignore a dry run');
    expect(openShift.writes).to.deep.equal([]);

    await cluster.run(`${tags} --yes ${DEADLINE}`, { exit: 0 });
    expect([...stream.tags]).to.deep.equal(['v3']);
    expect(openShift.streams).to.include(stream);
    await expectUnmarked(api, owned);
    await cluster.run(`imagestreamtag none:v1 -n ${namespace} --yes --ignore-not-found`, { exit: 0 });
  });

  it('sends no dry run to an aggregated API for a user who may not see the APIServices', async () => {
    const namespace = await cluster.namespace();
    const stream = openShift.addStream(namespace, 'app', ['v1']);
    const role = await api.create(
      Role('all', { namespace, rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }] }),
    );
    await api.create(RoleBinding('all', { namespace, ...grant(role, 'limited') }));

    await cluster.run(`imagestreamtag app:v1 -n ${namespace}`, { user: 'limited', exit: 3 });

    expect(openShift.writes).to.deep.equal([]);
    expect([...stream.tags]).to.deep.equal(['v1']);
  });

  it('knows a view that no pack names by its UID and name', async () => {
    const namespace = await cluster.namespace();
    await api.create(Secret('password', { namespace }));

    const { json } = await cluster.run(`tenant ${namespace} --dry-run -o json`, { exit: 0 });

    expect(listed(json)).to.include.members([`v1 Namespace/${namespace}`, 'v1 Secret/password']);
    expect(listed(json).join()).not.to.include('Tenant');
  });

  it('tells objects without a UID apart, and leaves them to their Namespace', async () => {
    const namespace = await cluster.namespace();
    for (const name of ['a', 'b']) openShift.gauges.add({ metadata: { namespace, name } });

    const refused = await cluster.run(`gauge a -n ${namespace} --yes`, { exit: 3 });
    const { json } = await cluster.run(`namespace ${namespace} --dry-run -o json`, { exit: 0 });

    expect(said(refused)).to.include('Gauge/a has no UID').and.include('delete gauges.other.example.com');
    expect(json.objects.filter(({ kind }) => kind === 'Gauge').map(({ name }) => name)).to.have.members([
      'a',
      'b',
    ]);
    expect(openShift.writes).to.deep.equal([]);
  });
}
