// Variations that test/e2e/cloud-packs.test.js leaves out.
import { expect } from 'chai';
import { builtInRules } from '../../../support/built-in-packs.js';
import { blocksIn, membership, names, object, world } from '../world.js';
import { impactsIn } from './impacts.js';

const PACKS = ['config-connector', 'aws-controllers', 'karpenter', 'external-secrets'];
const CRD = 'CustomResourceDefinition.apiextensions.k8s.io';

describe('the packs for clouds', () => {
  const rules = builtInRules(...PACKS);

  function ask(members, others = []) {
    const { matcher, asked } = world(rules, [...members, ...others]);
    const effects = matcher.effects(membership(members));
    const { blocks, breakages, losses, remnants } = matcher.advice(membership(members));
    const path = ({ type, name }) => `${type.kind}/${name}`;
    return {
      asked,
      destroyed: names(losses),
      data: names(losses.filter(({ data }) => data)),
      left: names(remnants),
      blocks: [...blocksIn(effects), ...blocks].map(({ rule, severity }) => `${rule} ${severity}`),
      broken: breakages.map(({ rule, users }) => `${rule}: ${names(users)}`),
      fixes: blocks.map(({ fix }) => fix),
      delegated: names(effects.delegations.flatMap(({ objects }) => objects)),
      recreated: names(effects.recreations.flatMap(({ objects }) => objects)),
      orders: effects.orders
        .filter(({ step }) => step === 'marked')
        .map(({ first, then }) => `${first.map(path)} before ${then.map(path)}`),
    };
  }

  it('read nothing in a cluster without their operators', () => {
    const labelled = (name, labels) => object('Deployment.apps', `a/${name}`, { labels });
    const members = [
      object('Namespace', 'a'),
      object('Node', 'one'),
      object('Service', 'a/web'),
      object('Secret', 'a/key'),
      object(CRD, 'widgets.example.com'),
      labelled('chart', { 'k8s-app': 'my-chart' }),
      labelled('karpenter', { 'app.kubernetes.io/name': 'karpenter' }),
      labelled('secrets', { 'app.kubernetes.io/name': 'external-secrets' }),
    ];
    expect(ask(members, [object('Pod', 'a/web')]).asked).to.deep.equal({ lists: [], bodies: [] });
  });

  describe('Config Connector', () => {
    it('takes every kind for data, except those that are known to hold none', () => {
      const members = ['SQLInstance.sql', 'ComputeDisk.compute', 'ComputeNetwork.compute'].map((type) =>
        object(`${type}.cnrm.cloud.google.com`, `a/${type}`, {
          finalizers: ['cnrm.cloud.google.com/finalizer'],
        }),
      );
      expect(ask(members)).to.deep.include({
        destroyed: names(members),
        data: ['ComputeDisk.compute', 'SQLInstance.sql'],
      });
    });

    const DOMAIN = 'cnrm.cloud.google.com';
    const finalizers = [`${DOMAIN}/finalizer`, `${DOMAIN}/deletion-defender`];
    const operated = { finalizers: [`configconnector.${DOMAIN}/finalizer`] };
    const sql = (kind, name, more) => object(`${kind}.sql.${DOMAIN}`, `a/${name}`, { finalizers, ...more });
    const policy = (value) => ({ annotations: { [`${DOMAIN}/deletion-policy`]: value } });
    const installation = (spec) => object(`ConfigConnector.core.${DOMAIN}`, 'main', { ...operated, spec });
    const context = (spec) =>
      object(`ConfigConnectorContext.core.${DOMAIN}`, 'a/main', { ...operated, spec });
    const definition = object(CRD, `sqlinstances.sql.${DOMAIN}`, {
      labels: { [`${DOMAIN}/managed-by-kcc`]: 'true', [`${DOMAIN}/system`]: 'true' },
    });

    it('spares a resource only for the exact policy, or for a CRD that goes while it is defended', () => {
      const members = [
        definition,
        sql('SQLInstance', 'defended'),
        sql('SQLInstance', 'undefended', { finalizers: finalizers.slice(0, 1) }),
        sql('SQLUser', 'other-type'),
        sql('SQLUser', 'abandoned', policy('abandon')),
        sql('SQLUser', 'misspelt', policy('Abandon')),
      ];
      expect(ask(members).destroyed).to.deep.equal(['misspelt', 'other-type', 'undefended']);
    });

    it('does not count on a CRD that another tool deletes', () => {
      const destroyed = (root) => ask([root, definition, sql('SQLInstance', 'db')]).destroyed;
      expect(destroyed(object('Bundle.example.com', 'a/all'))).to.deep.equal(['db']);
      expect(destroyed(installation({}))).to.deep.equal([]);
    });

    it('puts children before a parent that is destroyed, and not before one that is abandoned', () => {
      const children = ['SQLDatabase', 'SQLUser'].map((kind) =>
        sql(kind, 'db', { spec: { instanceRef: { name: 'db' } } }),
      );
      expect(ask([sql('SQLInstance', 'db'), ...children]).orders).to.deep.equal([
        'SQLDatabase/db,SQLUser/db before SQLInstance/db',
      ]);
      expect(ask([sql('SQLInstance', 'db', policy('abandon')), ...children]).orders).to.deep.equal([]);
    });

    it("knows a pause, in which a context's setting wins", () => {
      const blocks = (...others) => ask([sql('SQLInstance', 'db')], others).blocks;
      const paused = { actuationMode: 'Paused' };
      expect(blocks(installation({ ...paused, mode: 'cluster' }))).to.deep.equal(['paused warn']);
      expect(blocks(installation(paused), context({}))).to.deep.equal(['paused warn']);
      expect(blocks(installation({}), context(paused))).to.deep.equal(['paused warn']);
      expect(blocks(installation(paused), context({ actuationMode: 'Reconciling' }))).to.deep.equal([]);
      expect(ask([sql('SQLInstance', 'db')], [context(paused)]).fixes[0]).to.include(
        `-p '{"spec":{"actuationMode":"Reconciling"}}'`,
      );
    });

    it('refuses to keep a CRD that the operator would delete', () => {
      expect(ask([installation({})], [definition]).blocks).to.deep.equal(['kept-definition refuse']);
      expect(ask([installation({}), definition]).blocks).to.deep.equal([]);
    });

    it('says that a context waits for the resources of its own namespace', () => {
      const tuning = object(`NamespacedControllerResource.customize.core.${DOMAIN}`, 'a/manager');
      const elsewhere = object(`SQLInstance.sql.${DOMAIN}`, 'b/db');
      expect(ask([context({})], [tuning, elsewhere]).broken).to.deep.equal([]);
      expect(ask([context({})], [sql('SQLInstance', 'db')]).broken).to.deep.equal(['context-in-use: db']);
    });

    it("warns of a manager's Namespace only if the operator made it", () => {
      const destroyed = (labels) =>
        ask([context({ managerNamespace: 'm' })], [object('Namespace', 'm', { labels })]).destroyed;
      expect(destroyed({ [`${DOMAIN}/managed-by-kcc`]: 'true' })).to.deep.equal(['main']);
      expect(destroyed({})).to.deep.equal([]);
    });

    it('lists the webhooks that outlive their Service', () => {
      const webhook = object(
        'MutatingWebhookConfiguration.admissionregistration.k8s.io',
        `mutating-webhook.${DOMAIN}`,
      );
      const service = object('Service', 'cnrm-system/cnrm-validating-webhook');
      expect(ask([service], [webhook]).left).to.deep.equal([webhook.name]);
    });
  });

  describe('AWS Controllers for Kubernetes', () => {
    const POLICY = 'services.k8s.aws/deletion-policy';
    function resource(type, path, more) {
      const [kind, service] = type.split('.');
      const finalizers = [`finalizers.${service}.services.k8s.aws/${kind}`];
      return object(`${type}.services.k8s.aws`, path, { finalizers, ...more });
    }
    const retaining = (name) => object('Namespace', name, { annotations: { [`s3.${POLICY}`]: 'retain' } });

    it('takes every kind for data, except those that are known to hold none', () => {
      for (const annotations of [{}, { [POLICY]: 'delete' }]) {
        const members = ['Bucket.s3', 'Subnet.ec2', 'Role.iam', 'Widget.ec2'].map((type) =>
          resource(type, `a/${type}`, { annotations }),
        );
        expect(ask(members)).to.deep.include({
          destroyed: names(members),
          data: ['Bucket.s3', 'Widget.ec2'],
        });
      }
    });

    it("does not trust a Namespace's policy under a controller that watches only that namespace", () => {
      const controller = (service, value) =>
        object('Deployment.apps', 'ack/controller', {
          labels: { 'k8s-app': `${service}-chart` },
          spec: { template: { spec: { containers: [{ env: [{ name: 'ACK_WATCH_NAMESPACE', value }] }] } } },
        });
      const dataUnder = (...args) =>
        ask([resource('Bucket.s3', 'a/logs')], [retaining('a'), controller(...args)]).data;
      expect(dataUnder('s3', 'a')).to.deep.equal(['logs']);
      expect([dataUnder('s3', 'a,b'), dataUnder('s3', ''), dataUnder('rds', 'a')].flat()).to.deep.equal([]);
    });

    it("reads the object's own policy", () => {
      const bucket = (name, annotations) => resource('Bucket.s3', `a/${name}`, { annotations });
      const members = [
        bucket('plain', {}),
        bucket('deleted', { [POLICY]: 'delete' }),
        bucket('retained', { [POLICY]: 'retain' }),
        bucket('unknown-policy', { [POLICY]: 'Delete' }),
        bucket('read-only', { [POLICY]: 'delete', 'services.k8s.aws/read-only': 'True' }),
        resource('Bucket.s3', 'a/never-reconciled', { finalizers: [] }),
      ];
      expect(ask(members)).to.deep.include({ destroyed: ['deleted', 'plain'], blocks: [] });
    });

    it("applies a Namespace's policy to its own service only, and not in a system Namespace", () => {
      const members = [
        resource('Bucket.s3', 'a/retained'),
        resource('Table.dynamodb', 'a/other-service'),
        resource('Bucket.s3', 'kube-system/system'),
      ];
      expect(ask(members, [retaining('a'), retaining('kube-system')])).to.deep.include({
        destroyed: ['other-service', 'system'],
        blocks: ['namespace-policy warn'],
      });
    });

    it('makes no cycle of resources that share a name', () => {
      const main = { from: { name: 'main' } };
      const members = [
        resource('Subnet.ec2', 'a/main', { spec: { vpcRef: main, routeTableRefs: [main] } }),
        resource('RouteTable.ec2', 'a/main', { spec: { vpcRef: main } }),
        resource('VPC.ec2', 'a/main'),
      ];
      expect(ask(members).orders).to.deep.equal([
        'Subnet/main before VPC/main,RouteTable/main',
        'RouteTable/main before VPC/main',
      ]);
    });

    it("knows each service's controller, and the finalizer of any other service", () => {
      const facts = (service) => rules.finalizer(`finalizers.${service}.services.k8s.aws/Thing`);
      expect(facts('s3').workloadLabels).to.deep.equal({ 'app.kubernetes.io/name': 's3-chart' });
      expect(facts('mq')).to.include({ pack: 'aws-controllers' }).and.not.have.property('workloadLabels');
    });
  });

  describe('Karpenter', () => {
    const finalizers = ['karpenter.sh/termination'];
    const nodeClassRef = { group: 'karpenter.k8s.aws', kind: 'EC2NodeClass', name: 'default' };
    const pool = object('NodePool.karpenter.sh', 'pool', { spec: { template: { spec: { nodeClassRef } } } });
    function machine(spec) {
      const claim = object('NodeClaim.karpenter.sh', 'claim', { finalizers, owners: [pool], spec });
      return [claim, object('Node', 'node', { finalizers, owners: [claim] })];
    }
    const pod = (nodeName, phase) =>
      object('Pod', 'a/job', {
        annotations: { 'karpenter.sh/do-not-disrupt': 'true' },
        spec: { nodeName },
        status: { phase },
      });

    it('says once that a machine is terminated, also for a Node that is named alone', () => {
      const [claim, node] = machine();
      expect(ask([claim, node]).destroyed).to.deep.equal(['claim']);
      expect(ask([node], [claim]).destroyed).to.deep.equal(['node']);
    });

    it('knows which Pods hold up a drain', () => {
      const running = pod('node', 'Running');
      expect(ask(machine(), [running]).blocks).to.deep.equal(['do-not-disrupt warn']);
      expect(ask(machine(), [pod('node', 'Succeeded'), pod('other', 'Running')]).blocks).to.deep.equal([]);
      expect(ask(machine({ terminationGracePeriod: '1h' }), [running]).blocks).to.deep.equal([
        'disrupted-at-deadline disruption',
      ]);
      expect(ask([...machine(), running])).to.deep.include({
        blocks: [],
        orders: ['Pod/job before Node/node'],
      });
    });

    it('marks a CRD or a class first where a NodePool stays', () => {
      const [claim] = machine({ nodeClassRef });
      const definition = object(CRD, 'nodeclaims.karpenter.sh');
      const nodeClass = object('EC2NodeClass.karpenter.k8s.aws', 'default', {
        finalizers: ['karpenter.k8s.aws/termination'],
      });
      expect(ask([definition, nodeClass, claim], [pool])).to.deep.include({
        delegated: ['claim'],
        orders: [],
      });
      expect(impactsIn([nodeClass, claim], [pool])).to.deep.equal([
        `EC2NodeClass/default < NodePool/${pool.name} (reference)`,
      ]);
      expect(ask([definition, nodeClass, claim, pool])).to.deep.include({
        delegated: [],
        orders: ['NodeClaim/claim before EC2NodeClass/default'],
        blocks: [],
      });
    });
  });

  describe('External Secrets', () => {
    const GROUP = 'external-secrets.io';
    const pull = (name, spec, more) =>
      object(`ExternalSecret.${GROUP}`, `a/${name}`, {
        finalizers: ['externalsecrets.external-secrets.io/externalsecret-cleanup'],
        spec,
        ...more,
      });
    const push = (deletionPolicy, store) =>
      object(`PushSecret.${GROUP}`, 'a/push', {
        finalizers: deletionPolicy === 'Delete' ? ['pushsecret.externalsecrets.io/finalizer'] : [],
        spec: { deletionPolicy, secretStoreRefs: [store] },
      });
    const shared = { kind: 'ClusterSecretStore', name: 'vault' };
    const clusterStore = (provider) => object(`ClusterSecretStore.${GROUP}`, 'vault', { spec: { provider } });

    it('tells who still needs a store, by its kind as well as its name', () => {
      const broken = (other) => ask([clusterStore()], [other]).broken;
      expect(broken(push('Delete', shared))).to.deep.equal(['store-in-use: push']);
      expect(broken(push('None', shared))).to.deep.equal([]);
      const users = [
        pull('app', { secretStoreRef: shared }),
        push('Delete', { ...shared, kind: 'SecretStore' }),
      ];
      expect(impactsIn([clusterStore()], users)).to.deep.equal([
        'ClusterSecretStore/vault < ExternalSecret/app (reference)',
      ]);
    });

    it("finds several providers' credentials through a store that stays", () => {
      const reference = { name: 'login', namespace: 'system' };
      for (const provider of [
        { vault: { auth: { tokenSecretRef: reference } } },
        { azurekv: { authSecretRef: { clientSecret: reference } } },
        { gcpsm: { auth: { secretRef: { secretAccessKeySecretRef: reference } } } },
      ]) {
        const members = [
          push('Delete', shared),
          object('Secret', 'system/login'),
          object('Secret', 'a/login'),
        ];
        expect(ask(members, [clusterStore(provider)]).orders).to.deep.equal([
          'PushSecret/push before Secret/login',
        ]);
      }
    });

    it("lists an unowned Secret by the target's name, or else by the ExternalSecret's", () => {
      const secrets = [object('Secret', 'a/app'), object('Secret', 'a/named')];
      const left = (target) => ask([pull('app', { target })], secrets).left;
      expect(left({ creationPolicy: 'Orphan' })).to.deep.equal(['app']);
      expect(left({ creationPolicy: 'Orphan', name: 'named' })).to.deep.equal(['named']);
      expect(left({ creationPolicy: 'Owner' })).to.deep.equal([]);
    });

    it('warns that a target of another kind is deleted although it is not owned', () => {
      const target = { creationPolicy: 'Orphan', deletionPolicy: 'Delete' };
      const manifest = { apiVersion: 'v1', kind: 'ConfigMap' };
      const members = [pull('secret', { target }), pull('generic', { target: { ...target, manifest } })];
      expect(ask(members).destroyed).to.deep.equal(['generic']);
    });

    it('waits for the mark of a Namespace or CRD only while the cluster-wide owner stays', () => {
      const owner = object(`ClusterExternalSecret.${GROUP}`, 'registry');
      const copy = pull('copy', {}, { owners: [owner] });
      const state = object(`GeneratorState.generators.${GROUP}`, 'a/state', { owners: [copy] });
      const members = [object('Namespace', 'a'), object(CRD, `externalsecrets.${GROUP}`), copy];
      expect(ask(members, [owner])).to.deep.include({ recreated: ['copy'], delegated: ['copy'] });
      expect(ask([...members, owner, state])).to.deep.include({ recreated: ['state'], delegated: [] });
    });

    it('says that the operator still has finalizers to clear', () => {
      const operator = object('Deployment.apps', 'system/operator', {
        labels: { 'app.kubernetes.io/name': 'external-secrets' },
      });
      expect(impactsIn([operator], [pull('app')])).to.deep.equal([
        'Deployment/operator < ExternalSecret/app (operator)',
      ]);
      expect(impactsIn([operator, pull('app')], [push('None', shared)])).to.deep.equal([]);
    });
  });
});
