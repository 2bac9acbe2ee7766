import { expect } from 'chai';
import { ago, explain, marked, outline, stall, stored } from '../../support/evidence.js';
import {
  APIService,
  builder,
  ConfigMap,
  customType,
  Deployment,
  EndpointSlice,
  HOLD,
  Job,
  Namespace,
  Node,
} from '../../support/objects.js';
import {
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  Service,
  ValidatingWebhookConfiguration,
} from '../../support/objects.js';

const Database = customType('db.example.com', 'Database', { versions: ['v1', 'v2'] });
const BACKUP = 'db.example.com/backup';
const service = { namespace: 'ops', name: 'hooks' };
const database = marked(Database('orders', { finalizers: [BACKUP], labels: { tier: 'gold' } }));
const withConditions = (...conditions) => ({ status: { conditions } });

describe('a claim', () => {
  const claim = (name) =>
    marked(PersistentVolumeClaim(name, { finalizers: ['kubernetes.io/pvc-protection'] }));
  const mounting = (volume, phase) => Pod('report', { spec: { volumes: [volume] }, status: { phase } });
  const byName = { name: 'v', persistentVolumeClaim: { claimName: 'data' } };

  for (const [what, name, options] of [
    ['a finished Pod mounts it', 'data', { around: [mounting(byName, 'Succeeded')] }],
    ['a running Pod mounts it', 'data', { around: [mounting(byName, 'Running')] }],
    ["it is a Pod's ephemeral volume", 'report-tmp', { around: [mounting({ name: 'tmp', ephemeral: {} })] }],
    ['the Pods cannot be read', 'data', { unreadable: ['Pod'] }],
  ]) {
    it(`is never to be stripped while ${what}`, () => {
      const [found] = explain([claim(name)], options);
      expect(found).to.include({ cause: 'claim-in-use', offerStrip: false });
      expect(found.fixes.join()).not.to.match(/strip|patch/);
    });
  }

  it('has a plain delete as its fix only where the Pod has finished', () => {
    const fix = (phase) => explain([claim('data')], { around: [mounting(byName, phase)] })[0].fixes[0];
    expect(fix('Failed')).to.equal('kubectl delete pods/report -n shop --context prod');
    expect(fix('Running')).to.equal('kubectl safe-delete pods/report -n shop --context prod');
  });

  it('is not in use by a Pod that mounts another', () => {
    expect(explain([claim('logs')], { around: [mounting(byName)] })[0].cause).to.equal('unknown');
  });

  it('keeps its volume', () => {
    const bound = stored(PersistentVolumeClaim('data'));
    const fields = { finalizers: ['kubernetes.io/pv-protection'], spec: { claimRef: bound.metadata } };
    const [found] = explain([marked(PersistentVolume('disk', fields))], { around: [bound] });
    expect(found).to.include({ cause: 'claim-in-use', offerStrip: false });
    expect(found.summary).to.include('PersistentVolumeClaim shop/data');
  });
});

describe('a Pod', () => {
  const pod = (name, nodeName, overdue = 60) =>
    marked(Pod(name, { spec: { nodeName } }), {
      deletionTimestamp: ago(overdue),
      deletionGracePeriodSeconds: 30,
    });
  const node = (name, status) => Node(name, withConditions({ type: 'Ready', status }));

  it('is grouped with the others on its dead or missing node', () => {
    const pods = [pod('a', 'dead'), pod('b', 'missing'), pod('c', 'dead'), pod('d', 'well')];
    const diagnoses = explain(pods, { around: [node('dead', 'Unknown'), node('well', 'True')] });
    expect(outline(diagnoses)).to.deep.equal(['dead-node: a c', 'dead-node: b', 'grace-period: d']);
    expect(diagnoses[0].ifForced).to.include('containers may run on');
    expect(diagnoses[2].fixes.join()).not.to.include('--force');
  });

  it('is not on a dead node only because the node cannot be read', () => {
    expect(outline(explain([pod('a', 'x')], { unreadable: ['Node'] }))).to.deep.equal(['grace-period: a']);
  });

  it('is only slow within its grace period', () => {
    const [found] = explain([pod('a', 'well', -20)], { around: [node('well', 'True')] });
    expect(found.evidence).to.deep.equal(['The grace period of Pod shop/a ends in 20s']);
  });

  it('loses nothing by a strip of the tracking finalizer only once its Job has gone', () => {
    const job = stored(Job('report'));
    const tracked = marked(Pod('a', { controller: job, finalizers: ['batch.kubernetes.io/job-tracking'] }));
    const [[alive], [gone]] = [explain([tracked], { around: [job] }), explain([tracked])];
    expect([alive.cause, gone.cause]).to.deep.equal(['job-tracking', 'job-tracking']);
    expect(alive.ifForced).to.include('miscount');
    expect(alive.fixes.join()).not.to.include('--strip-finalizer');
    expect(gone.fixes.join()).to.include('--strip-finalizer batch.kubernetes.io/job-tracking');
  });
});

describe('an admission webhook', () => {
  const rule = { operations: ['UPDATE'], apiGroups: ['db.example.com'], resources: ['*'] };
  const configuration = (fields) =>
    ValidatingWebhookConfiguration('guard', {
      webhooks: [{ name: 'guard.example.com', clientConfig: { service }, rules: [rule], ...fields }],
    });
  const slice = (ready) =>
    EndpointSlice('hooks-1', {
      namespace: 'ops',
      labels: { 'kubernetes.io/service-name': 'hooks' },
      endpoints: [{ conditions: { ready } }],
    });
  const hooks = Service('hooks', { namespace: 'ops' });

  it('is dead where its Service has no ready endpoint, and the fix is its workload', () => {
    const backend = Deployment('hooks', { namespace: 'ops', spec: { replicas: 0 } });
    const [found] = explain([database], { around: [configuration(), hooks, slice(false), backend] });
    expect(found).to.include({ cause: 'dead-webhook', offerStrip: false });
    expect(found.summary).to.include('(ValidatingWebhookConfiguration guard, Service ops/hooks)');
    expect(found.fixes[0]).to.equal(
      'kubectl scale deployments.apps/hooks --replicas=1 -n ops --context prod',
    );
  });

  it('is named where it keeps a hold from being lifted', () => {
    const held = marked(Database('orders', { finalizers: [HOLD] }));
    expect(stall([held], { around: [configuration()] })[0]).to.include({
      cause: 'dead-webhook',
      finalizer: HOLD,
    });
  });

  const notIn = { matchExpressions: [{ key: 'tier', operator: 'NotIn', values: ['gold'] }] };
  for (const [what, around] of [
    ['has a ready endpoint', [configuration(), hooks, slice(true)]],
    ['fails open', [configuration({ failurePolicy: 'Ignore' })]],
    ['sees only creation', [configuration({ rules: [{ ...rule, operations: ['CREATE'] }] })]],
    ['sees only cluster-scoped objects', [configuration({ rules: [{ ...rule, scope: 'Cluster' }] })]],
    ['selects other objects', [configuration({ objectSelector: notIn })]],
    [
      'selects other namespaces',
      [configuration({ namespaceSelector: { matchLabels: { a: 'b' } } }), Namespace('shop')],
    ],
    [
      'has an address that says nothing of its health',
      [configuration({ clientConfig: { url: 'https://a.invalid' } })],
    ],
  ]) {
    it(`is not blamed where it ${what}`, () => {
      expect(explain([database], { around })[0].cause).to.equal('unknown');
    });
  }

  it('is known from an Event only if that came after the delete', () => {
    const fields = { involvedObject: database.metadata, message: 'failed calling webhook "a.example.com"' };
    const causeWith = (age) =>
      explain([database], {
        around: [builder('v1', 'Event')('e', { ...fields, lastTimestamp: ago(age) })],
      })[0].cause;
    expect([causeWith(10), causeWith(900)]).to.deep.equal(['dead-webhook', 'unknown']);
  });

  it('is known from a condition where it has an address, whose path is left out', () => {
    const message = 'failed calling webhook "guard.example.com": connection refused';
    const object = { ...database, ...withConditions({ type: 'Ready', status: 'False', message }) };
    const [found] = explain([object], {
      around: [configuration({ clientConfig: { url: 'https://a.invalid/key' } })],
    });
    expect(found.cause).to.equal('dead-webhook');
    expect(found.summary).to.include('(ValidatingWebhookConfiguration guard, https://a.invalid)');
  });
});

describe('a conversion webhook', () => {
  const conversion = { strategy: 'Webhook', webhook: { clientConfig: { service } } };
  const crd = { ...Database.crd, spec: { ...Database.crd.spec, conversion } };
  const message = 'conversion webhook for db.example.com/v1, Kind=Database failed: no endpoints';

  it('is named for a stuck object of its type', () => {
    const [found] = explain([database], { around: [crd] });
    expect(found.cause).to.equal('dead-conversion-webhook');
    expect(found.evidence).to.include('Service ops/hooks does not exist');
  });

  it('is named for a foreground delete that waits on nothing that can be seen', () => {
    const owner = marked(ConfigMap('owner', { finalizers: ['foregroundDeletion'] }));
    const [found] = explain([owner], { around: [crd], hazards: [{ type: 'blind-spots', message }] });
    expect(found.summary).to.include('conversion webhook of databases.db.example.com (Service ops/hooks)');
  });
});

describe('a Namespace', () => {
  const namespace = (finalizers = ['kubernetes']) => marked(Namespace('shop', { spec: { finalizers } }));
  const apiService = (status) =>
    APIService('v1.stats.example.com', {
      spec: { service },
      ...withConditions({ type: 'Available', status }),
    });

  it('may be stripped only when every type is seen to be empty', () => {
    const offered = (options) => explain([namespace()], options)[0].offerStrip;
    const elsewhere = ConfigMap('other', { namespace: 'bank' });
    expect(offered({ around: [elsewhere] })).to.equal(true);
    expect(offered({ around: [elsewhere], unreadable: ['ConfigMap'] })).to.equal(false);
    expect(offered({ around: [ConfigMap('late')] })).to.equal(false);
  });

  it('is wedged only by an APIService that is not available', () => {
    const diagnose = (status) => explain([namespace()], { around: [apiService(status)] })[0];
    expect(diagnose('True').cause).to.equal('namespace-contents');
    expect(diagnose('False')).to.include({ cause: 'dead-apiservice', finalizer: 'kubernetes' });
    expect(diagnose('False').summary).to.include('APIService v1.stats.example.com (Service ops/hooks)');
  });

  it('names an entry of spec.finalizers that is not the usual one', () => {
    const [found] = explain([namespace(['example.com/tenant'])], { around: [apiService('False')] });
    expect(found).to.include({ cause: 'namespace-contents', finalizer: 'example.com/tenant' });
  });
});
