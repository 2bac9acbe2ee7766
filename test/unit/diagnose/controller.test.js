import { expect } from 'chai';
import { ago, explain, marked, operatorOf, setBy } from '../../support/evidence.js';
import { customType, Deployment, grant, Lease, Pod, RoleBinding, Secret } from '../../support/objects.js';
import { ServiceAccount } from '../../support/objects.js';

const Database = customType('db.example.com', 'Database');
const BACKUP = 'db.example.com/backup';

function diagnose(around, { manager, fields, type = Database, ...options } = {}) {
  const object = marked(type('orders', { finalizers: [BACKUP] }), manager && setBy(manager, BACKUP, fields));
  const diagnoses = explain([object], { around, ...options });
  expect(diagnoses).to.have.length(1);
  return { ...diagnoses[0], ...diagnoses[0].controller };
}

const lease = (name, renewedAgo) =>
  Lease(name, { namespace: 'ops', spec: { renewTime: ago(renewedAgo), leaseDurationSeconds: 15 } });

describe('who clears a finalizer', () => {
  it('is unknown, and not down, where nothing points to anyone', () => {
    const found = diagnose([Deployment('bystander')], { manager: 'manager' });
    expect(found).to.include({ cause: 'unknown', name: 'unknown', confidence: 'unknown', health: 'unknown' });
    expect(found.summary).to.match(/^No controller was found for this finalizer.* outside the cluster/);
  });

  it('is the field manager, of unknown health, where that is the only sign', () => {
    const found = diagnose([], { manager: 'db-operator' });
    expect(found).to.include({ name: 'db-operator', confidence: 'possible', health: 'unknown' });
  });

  it("is certain where a pack's labels match a workload, whoever else has the rights", () => {
    const facts = {
      [BACKUP]: { pack: 'db', clearedBy: 'the agent', workloadLabels: { role: 'agent' }, leaks: 'a bucket' },
    };
    const around = [
      ...operatorOf(Database, 'other'),
      ...operatorOf(Database, 'agent', { ready: 0, labels: { role: 'agent' } }),
    ];
    expect(diagnose(around, { facts })).to.include({
      cause: 'operator-down',
      name: 'Deployment ops/agent',
      confidence: 'certain',
      ifForced: 'a bucket',
    });
  });

  it('is the workload that is named like the field manager, among several with the rights', () => {
    const around = [
      ...operatorOf(Database, 'console'),
      ...operatorOf(Database, 'db-operator', { replicas: 0 }),
    ];
    const found = diagnose(around, { manager: 'db-operator' });
    expect(found).to.include({ name: 'Deployment ops/db-operator', confidence: 'likely', health: 'down' });
    expect(found.fixes[0]).to.equal(
      'kubectl scale deployments.apps/db-operator --replicas=1 -n ops --context prod',
    );
  });

  it('is not a deployment tool that only applied a manifest with the finalizer in it', () => {
    const everything = { apiGroups: ['*'], resources: ['*'], verbs: ['*'] };
    const around = [
      ...operatorOf(Database, 'syncer', { rule: everything }),
      ...operatorOf(Database, 'db-operator', { ready: 0 }),
    ];
    const nameWith = (fields) => diagnose(around, { manager: 'syncer', fields }).name;
    expect(nameWith({ 'f:spec': {} })).to.equal('Deployment ops/db-operator');
    expect(nameWith({})).to.equal('Deployment ops/syncer');
  });

  it('is the one that may write the status, among several that may write the object', () => {
    const rule = { resources: ['databases', 'databases/status'] };
    const around = [
      ...operatorOf(Database, 'console', { ready: 0 }),
      ...operatorOf(Database, 'reconciler', { rule }),
    ];
    expect(diagnose(around)).to.include({ cause: 'operator-working', name: 'Deployment ops/reconciler' });
  });

  it('is not called down while another candidate is up', () => {
    const found = diagnose([...operatorOf(Database, 'one'), ...operatorOf(Database, 'two', { ready: 0 })]);
    expect(found).to.include({ cause: 'unknown', confidence: 'possible', health: 'unknown' });
    expect(found.workloads).to.have.length(2);
    expect(found.summary).to.include('not ready: Deployment ops/two');
  });

  for (const [what, rule] of [
    ['every group', { apiGroups: ['*'], resources: ['*'], verbs: ['*'] }],
    ['reading only', { verbs: ['get', 'list', 'watch'] }],
    ['another type', { resources: ['users'] }],
    ['some objects by name', { resourceNames: ['billing'] }],
  ]) {
    it(`is not a workload whose role is for ${what}`, () => {
      expect(diagnose(operatorOf(Database, 'other', { ready: 0, rule }))).to.include({ name: 'unknown' });
    });
  }

  it('is not a workload that has only a default role', () => {
    const around = operatorOf(Database, 'other', { ready: 0 });
    around[1].metadata.labels = { 'kubernetes.io/bootstrapping': 'rbac-defaults' };
    expect(diagnose(around)).to.include({ name: 'unknown' });
  });

  it('counts a RoleBinding only in its own namespace', () => {
    const [deployment, role] = operatorOf(Database, 'local');
    const fields = grant(role, ServiceAccount('local', { namespace: 'ops' }));
    const nameWith = (namespace) =>
      diagnose([deployment, role, RoleBinding('local', { namespace, ...fields })]).name;
    expect([nameWith('shop'), nameWith('bank')]).to.deep.equal(['Deployment ops/local', 'unknown']);
  });

  it('does not blame a workload only because it may change Secrets', () => {
    const around = operatorOf({ group: '', plural: 'secrets' }, 'vault', { ready: 0 });
    expect(diagnose(around, { type: Secret })).to.include({ name: 'unknown', health: 'unknown' });
  });

  describe('without a workload', () => {
    const rights = operatorOf(Database, 'db-operator').slice(1);

    it('is gone where its rights are left', () => {
      expect(diagnose(rights)).to.include({
        cause: 'operator-gone',
        health: 'down',
        name: 'ServiceAccount ops/db-operator',
      });
    });

    it('is gone where its Lease has lapsed', () => {
      expect(diagnose([lease('1a2b.db.example.com', 3600)])).to.include({
        cause: 'operator-gone',
        health: 'down',
      });
    });

    it("is not taken for the holder of another program's Lease", () => {
      const around = [lease('db-operators', 3600), lease('mydb.example.com', 3600)];
      expect(diagnose(around, { manager: 'db-operator' })).to.include({ health: 'unknown' });
    });

    it('runs elsewhere where its Lease is being renewed', () => {
      const found = diagnose([...rights, lease('db-operator-lock', 2)], { manager: 'db-operator' });
      expect(found).to.include({ cause: 'operator-working', health: 'healthy' });
    });

    it('runs as a bare Pod where one uses its ServiceAccount', () => {
      const pod = Pod('op', {
        namespace: 'ops',
        spec: { serviceAccountName: 'db-operator' },
        status: { phase: 'Running' },
      });
      expect(diagnose([...rights, pod])).to.include({ health: 'healthy', name: 'Pod ops/op' });
    });

    it('is not called gone by a user who cannot see the workloads', () => {
      const found = diagnose([...rights, lease('db.example.com', 3600)], { unreadable: ['Deployment'] });
      expect(found).to.include({ cause: 'unknown', health: 'unknown' });
      expect(found.evidence).to.include('Could not read Deployment');
    });
  });
});
