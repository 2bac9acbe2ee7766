import { expect } from 'chai';
import fc from 'fast-check';
import { reachIn } from '../../../src/model/references.ts';
import { createRuleSet } from '../../../src/rules/rule-set.ts';
import { BUILT_IN } from '../../support/built-in-packs.js';
import { object, rulesOf, typeOf } from './world.js';

const DB = 'Db.refs.example.com';
const TYPES = [
  ...['Secret', 'ConfigMap', 'Service', 'PersistentVolumeClaim', 'Pod', 'Role.rbac.authorization.k8s.io', DB],
  ...['Cluster.infra.refs.example.com', 'Cluster.other.example.org', 'Queue.other.example.org'],
  ...['ReplicaSet.apps', 'Job.batch', 'Route.route.openshift.io', 'DeploymentConfig.apps.openshift.io'],
].map((kind) => typeOf(kind));
for (const kind of [
  'ClusterRole.rbac.authorization.k8s.io',
  'StorageClass.storage.k8s.io',
  'DbClass.refs.example.com',
])
  TYPES.push(typeOf(kind, false));

const builtIn = createRuleSet(BUILT_IN).references(TYPES);
const text = ({ field, types, namespace, name, optional }) =>
  `${field}: ${types.map(({ kind, group }) => (group.includes('example') ? `${kind}.${group}` : kind))} ${namespace}/${name}${optional ? '?' : ''}`;
function read(kind, body, reader = builtIn) {
  const holder = object(kind, 'a/holder', body);
  return reader.referencesOf(holder, holder.body).map(text);
}

describe('the API conventions', () => {
  for (const [spec, ...expected] of [
    [{ secretRef: { name: 'x' } }, 'spec.secretRef: Secret a/x'],
    [
      { auth: { passwordSecretKeyRef: { name: 'x', key: 'k', optional: true } } },
      'spec.auth.passwordSecretKeyRef: Secret a/x?',
    ],
    [
      { configMapRefs: [{ name: 'x' }, { name: 'y', namespace: 'b' }] },
      'spec.configMapRefs: ConfigMap a/x',
      'spec.configMapRefs: ConfigMap b/y',
    ],
    [{ secretName: 'x', secretNamespace: 'b' }, 'spec.secretName: Secret b/x'],
    [{ secretName: 'x', namespace: 'b' }, 'spec.secretName: Secret a/x'],
    [{ tls: { secretName: 'x', namespace: 'b' } }, 'spec.tls.secretName: Secret b/x'],
    [{ secretRef: 'b/x' }, 'spec.secretRef: Secret b/x'],
    [{ imagePullSecrets: [{ name: 'x' }] }, 'spec.imagePullSecrets: Secret a/x'],
    [{ storageClass: 'x' }, 'spec.storageClass: StorageClass a/x'],
    [{ storageClassName: 'x' }, 'spec.storageClassName: StorageClass a/x'],
    [{ className: 'x' }, 'spec.className: DbClass.refs.example.com a/x'],
    [{ claimName: 'x' }, 'spec.claimName: PersistentVolumeClaim a/x'],
    [{ adminClusterRoleName: 'x' }, 'spec.adminClusterRoleName: ClusterRole a/x'],
    [{ queueName: 'x' }, 'spec.queueName: Queue.other.example.org a/x'],
    [{ clusterName: 'x' }, 'spec.clusterName: Cluster.infra.refs.example.com a/x'],
    [
      { to: { kind: 'Cluster', apiVersion: 'other.example.org/v1', name: 'x' } },
      'spec.to: Cluster.other.example.org a/x',
    ],
    [{ secretRef: { kind: 'ConfigMap', name: 'x' } }, 'spec.secretRef: ConfigMap a/x'],
    [{ secretRef: { kind: 'Vault', name: 'x' } }],
    [{ secretRef: { group: 'other.example.org', name: 'x' } }],
    [{ name: 'x', role: 'x', service: { name: 'x' }, userName: 'x', secretName: '' }],
  ]) {
    it(`reads ${JSON.stringify(spec)}`, () => expect(read(DB, { spec })).to.deep.equal(expected));
  }

  it('reads nothing outside spec, and nothing of a kind that a rule covers', () => {
    expect(read(DB, { status: { secretName: 'x' } })).to.deep.equal([]);
    const covered = rulesOf({ for: { kind: DB }, uses: { references: [] } }).references(TYPES);
    expect(read(DB, { spec: { secretName: 'x' } }, covered)).to.deep.equal([]);
  });

  const keys = fc.constantFrom(
    'secretRef',
    'secretName',
    'configMap',
    'clusterRefs',
    'to',
    'name',
    'kind',
    'namespace',
    'secretNamespace',
  );
  const { schema } = fc.letrec((tie) => ({
    struct: fc
      .dictionary(keys, tie('schema'), { maxKeys: 4 })
      .map((properties) => ({ type: 'object', properties })),
    schema: fc.oneof(
      { maxDepth: 4 },
      fc.constant({ type: 'string' }),
      tie('struct'),
      tie('struct').map((items) => ({ type: 'array', items })),
    ),
  }));
  const valueOf = ({ type, properties, items }, key) => {
    if (type === 'string') return key === 'kind' ? 'Service' : /amespace$/.test(key) ? 'b' : 'x';
    if (type === 'array') return [valueOf(items, key)];
    return Object.fromEntries(
      Object.entries(properties).map(([name, inner]) => [name, valueOf(inner, name)]),
    );
  };
  const reachOf = (spec) =>
    builtIn.readSchema(typeOf(DB), {
      spec: { versions: [{ schema: { openAPIV3Schema: { properties: { spec } } } }] },
    });

  it('finds in a schema every reference that an object of it has, and whether that leaves the namespace', () => {
    let found = 0;
    const property = fc.property(schema, (spec) => {
      const holder = object(DB, 'a/holder', { spec: valueOf(spec, 'spec') });
      for (const { types, namespace } of builtIn.referencesOf(holder, holder.body)) {
        found++;
        expect(reachIn(reachOf(spec), types[0])).to.be.oneOf(
          namespace === 'a' ? ['namespace', 'cluster'] : ['cluster'],
        );
      }
    });
    fc.assert(property, { seed: 7, numRuns: 500 });
    expect(found).to.be.above(100);
  });

  it('rules out the kinds that a schema cannot name', () => {
    const kind = { type: 'string', enum: ['ConfigMap'] };
    const found = reachOf({ properties: { from: { properties: { kind, name: { type: 'string' } } } } });
    const reach = (type) => reachIn(found, type);
    expect([reach(typeOf('ConfigMap')), reach(typeOf('Secret'))]).to.deep.equal(['namespace', 'nowhere']);
  });
});

describe("OpenShift's kinds, which have no CRD to read conventions from", () => {
  it('gives the Services and the certificate of a Route', () => {
    const spec = {
      to: { kind: 'Service', name: 'blue' },
      alternateBackends: [{ kind: 'Service', name: 'green' }],
      tls: { externalCertificate: { name: 'tls' } },
    };
    expect(read('Route.route.openshift.io', { spec })).to.deep.equal([
      'spec.to: Service a/blue',
      'spec.alternateBackends: Service a/green',
      'spec.tls.externalCertificate: Secret a/tls',
    ]);
  });

  it('reads the template of a DeploymentConfig', () => {
    const template = { spec: { volumes: [{ configMap: { name: 'x' } }] } };
    expect(read('DeploymentConfig.apps.openshift.io', { spec: { template } })).to.deep.equal([
      'spec.template.spec.volumes.configMap: ConfigMap a/x',
    ]);
  });
});

describe('a uses rule', () => {
  const reader = (entry) =>
    rulesOf({ for: { kind: DB }, uses: { under: 'spec', references: [entry] } }).references(TYPES);

  it('takes the first kind where the reference gives none, and only kinds that it lists', () => {
    const to = [{ name: 'x' }, { kind: 'Queue', name: 'y' }, { kind: 'Secret', name: 'z' }];
    expect(read(DB, { spec: { to } }, reader({ at: 'to', kind: ['Service', '*.*.*'] }))).to.deep.equal([
      'spec.to: Service a/x',
      'spec.to: Queue.other.example.org a/y',
    ]);
  });

  it('takes an empty selector for none', () => {
    const selectors = [{}, { matchLabels: {} }, { app: 'x' }, { matchLabels: { app: 'x' } }];
    const holder = object(DB, 'a/holder', { spec: { selectors } });
    const found = reader({ at: 'selectors', kind: 'Pod', selector: 'any' }).referencesOf(holder, holder.body);
    expect(found.map(({ selector }) => selector)).to.deep.equal([selectors[3], selectors[3]]);
  });

  it('cannot depend on other objects', () => {
    const rule = { for: { kind: DB, has: { kind: 'Pod' } }, uses: { references: [] } };
    expect(() => rulesOf(rule)).to.throw(/cannot be used in a uses rule/);
  });

  it('leaves out a finished Job, and a revision that is scaled down', () => {
    const template = { spec: { serviceAccountName: 'x', imagePullSecrets: [{ name: 'x' }] } };
    const done = { conditions: [{ type: 'Complete', status: 'True' }] };
    expect(read('Job.batch', { spec: { template } })).to.have.length(1);
    expect(read('Job.batch', { spec: { template }, status: done })).to.deep.equal([]);
    const revision = object('ReplicaSet.apps', 'a/old', { spec: { replicas: 0, template } });
    expect(builtIn.referencesOf(revision, revision.body)).to.have.length(1);
    expect(
      builtIn.referencesOf({ ...revision, owners: [{ controller: true }] }, revision.body),
    ).to.deep.equal([]);
  });
});
