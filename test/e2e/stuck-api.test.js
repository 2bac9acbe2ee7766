import { expect } from 'chai';
import { ADMISSION_FLAGS, admissionIn, MutatingWebhookConfiguration, ruleFor } from '../support/admission.js';
import {
  explain,
  finishes,
  fixWith,
  namesIn,
  paste,
  stall,
  terminating,
  withCause,
  writesSince,
} from '../support/diagnosis.js';
import {
  APIService,
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  customType,
  Deployment,
  finalizersOf,
  grant,
} from '../support/index.js';
import {
  isMarked,
  Job,
  Namespace,
  Pod,
  podTemplate,
  Service,
  ServiceAccount,
  useCluster,
} from '../support/index.js';
import { ValidatingWebhookConfiguration, waitFor } from '../support/index.js';

const Database = customType('db.example.com', 'Database');
const Widget = customType('toys.example.com', 'Widget', { versions: ['v1', 'v2'] });
const BACKUP = 'db.example.com/backup';
const service = { namespace: 'ops', name: 'hooks' };

const hasCondition = (type, status) => (object) =>
  object.status.conditions?.some((condition) => condition.type === type && condition.status === status);

describe('something that is stuck on the control plane', () => {
  // With these flags the API server calls a Service's endpoints, of which there are none, and so dials nothing.
  // The Job controller is off, so that its finalizer stays.
  const cluster = useCluster({
    crds: [Database, Widget],
    audit: true,
    apiServerFlags: ADMISSION_FLAGS,
    controllerFlags: ['--controllers=*,-job'],
  });
  const { api } = cluster;

  before(async () => {
    const namespace = await cluster.namespace('ops');
    await api.createAll([
      Service('hooks', { namespace }),
      Deployment('hooks', { namespace, spec: { replicas: 0 } }),
    ]);
  });

  async function createForTest(manifest) {
    const object = await api.create(manifest);
    cluster.track({ stop: () => api.delete(object) });
    return object;
  }

  const webhookFor = (namespace, operation, backend = service) =>
    ValidatingWebhookConfiguration(`guard-${namespace}`, {
      webhooks: [
        {
          name: 'guard.example.com',
          clientConfig: { service: backend },
          rules: [
            { operations: [operation], apiGroups: [Database.group], apiVersions: ['*'], resources: ['*'] },
          ],
          namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
          sideEffects: 'None',
          admissionReviewVersions: ['v1'],
        },
      ],
    });

  /** The API server takes a moment to see a new configuration. */
  async function killWrites(object, operation) {
    const configuration = await createForTest(webhookFor(object.metadata.namespace, operation));
    const path = `${await api.pathOf(object)}?dryRun=All`;
    const probe = () =>
      operation === 'DELETE'
        ? api.delete(object, { dryRun: ['All'] })
        : api.request('PATCH', path, { body: {}, contentType: 'application/merge-patch+json' });
    await waitFor(() =>
      probe().then(
        () => false,
        (error) => error.message.includes('failed calling webhook'),
      ),
    );
    return configuration;
  }

  describe('a dead admission webhook', () => {
    it('is named when it rejects the delete, before anything is changed', async () => {
      const namespace = await cluster.namespace();
      const database = await api.create(Database('orders', { namespace }));
      await api.create(ConfigMap('shard', { controller: database }));
      await killWrites(database, 'DELETE');
      const from = cluster.requests().length;

      const { stderr } = await cluster.run(`database orders -n ${namespace} --yes`, { exit: 3 });

      expect(stderr.replace(/\s+/g, ' ')).to.include(
        `ValidatingWebhookConfiguration guard-${namespace}, Service ops/hooks`,
      );
      expect(writesSince(cluster, from)).to.deep.equal([]);
    });

    it("is named when it rejects a finalizer's removal and the strip, and is left as it is", async () => {
      const namespace = await cluster.namespace();
      const database = await terminating(api, Database('orders', { namespace, finalizers: [BACKUP] }));
      const configuration = await killWrites(database, 'UPDATE');
      const args = `database orders -n ${namespace}`;
      const named = `ValidatingWebhookConfiguration guard-${namespace}, Service ops/hooks`;

      const found = withCause(await explain(cluster, args), 'dead-webhook');
      const { run, diagnosis } = await stall(cluster, args, 'dead-webhook');
      run.kill();
      await run.done;
      const strip = await cluster.run(
        `${args} --yes --strip-finalizer ${BACKUP} --strip-after 0s --stall-after 2s --timeout 90s`,
        { exit: 4 },
      );

      expect(strip.stderr.replace(/\s+/g, ' ')).to.include(`${named}) cannot be called`);
      expect(found.summary).to.include(named).and.equal(diagnosis.summary);
      expect(found.fixes[0]).to.equal(
        'kubectl scale deployments.apps/hooks --replicas=1 -n ops --context lab',
      );
      expect(finalizersOf(await api.get(database))).to.deep.equal([BACKUP]);
      expect(await api.get(configuration)).to.deep.equal(configuration);
    });

    it("is named from a Namespace's conditions when it rejects the deletion of the contents", async () => {
      const namespace = await cluster.namespace();
      await killWrites(await api.create(Database('orders', { namespace })), 'DELETE');
      await api.delete(Namespace(namespace));
      await api.until(Namespace(namespace), hasCondition('NamespaceDeletionContentFailure', 'True'));

      const found = withCause(await explain(cluster, `namespace ${namespace}`), 'dead-webhook');

      expect(found.summary).to.include(
        `ValidatingWebhookConfiguration guard-${namespace}, Service ops/hooks`,
      );
    });
  });

  it("names what denies a finalizer's removal, by dry runs that change nothing", async () => {
    const namespace = await cluster.namespace();
    const names = ['by-policy', 'by-webhook', 'undone', 'admitted'];
    const databases = await Promise.all(
      names.map((name) => terminating(api, Database(name, { namespace, finalizers: [BACKUP] }))),
    );
    const admission = admissionIn(cluster, namespace);
    const rules = [ruleFor(Database, 'UPDATE')];
    const putBack = [{ op: 'add', path: '/metadata/finalizers', value: [BACKUP] }];
    const [policy] = await Promise.all([
      admission.policy('keep', rules, "object.metadata.name != 'by-policy'"),
      admission.webhook('guard', rules, ({ name }) => (name === 'by-webhook' ? 'ask the DBA' : undefined)),
      admission.webhook(
        'restore',
        rules,
        ({ name }) => name === 'undone' && putBack,
        MutatingWebhookConfiguration,
      ),
    ]);

    const { diagnoses } = await explain(cluster, `database --all -n ${namespace}`);

    const about = (name) => diagnoses.find((diagnosis) => namesIn(diagnosis).includes(name));
    const denies = "denies the finalizer's removal";
    expect(names.slice(0, 3).map((name) => `${about(name).cause}: ${about(name).summary}`)).to.deep.equal([
      `admission-denied: ValidatingAdmissionPolicy ${policy} ${denies}: not allowed here`,
      `admission-denied: webhook guard.example.com (ValidatingWebhookConfiguration guard-${namespace}) ${denies}: ask the DBA`,
      `admission-denied: webhook restore.example.com (MutatingWebhookConfiguration restore-${namespace}) ${denies}: it puts the finalizer back`,
    ]);
    expect(names.filter((name) => about(name).fixes.join().includes('--strip'))).to.deep.equal(['admitted']);
    expect((await paste(cluster, about('by-policy').fixes[0])).stdout).to.include('not allowed here');
    expect(await Promise.all(databases.map((database) => api.get(database)))).to.deep.equal(databases);
  });

  it("names a Job's tracking finalizer, and prints a strip that works once the Job has gone", async () => {
    const namespace = await cluster.namespace();
    const job = await api.create(Job('report', { namespace }));
    const pod = await api.create(
      Pod('report-1', { controller: job, finalizers: ['batch.kubernetes.io/job-tracking'] }),
    );

    const { run, diagnosis } = await stall(cluster, `pod report-1 -n ${namespace}`, 'job-tracking');
    await api.delete(job);
    const found = withCause(await explain(cluster, `pod report-1 -n ${namespace}`), 'job-tracking');

    expect(diagnosis.summary).to.include(`Job ${namespace}/report has not yet counted`);
    expect(found.ifForced).to.include('nothing is lost');
    await paste(cluster, `${fixWith(found, '--strip-finalizer')} --yes`);
    await finishes(run);
    expect(await api.exists(pod)).to.equal(false);
  });

  it('names an operator and a Service that objects elsewhere depend on', async () => {
    const [namespace, elsewhere] = [await cluster.namespace(), await cluster.namespace()];
    const account = await api.create(ServiceAccount('db-operator', { namespace }));
    const rules = [{ apiGroups: [Database.group], resources: ['*'], verbs: ['*'] }];
    const role = await api.create(ClusterRole('db-operator', { rules }));
    await createForTest(ClusterRoleBinding('db-operator', grant(role, account)));
    const template = podTemplate('db-operator', { serviceAccountName: 'db-operator' });
    await api.create(Deployment('db-operator', { namespace, spec: { replicas: 0, template } }));
    await api.create(Service('hooks', { namespace }));
    await api.create(Database('a-customer', { namespace: elsewhere, finalizers: [BACKUP] }));
    await createForTest(webhookFor(elsewhere, 'CREATE', { namespace, name: 'hooks' }));
    const impactsOf = async (root) => {
      const { json } = await cluster.run(`${root} --dry-run -o json`, { exit: 0 });
      expect(json.warnings.filter((text) => !text.startsWith('No rule says'))).to.deep.equal([]);
      // Other tests leave Databases behind.
      return json.impacts
        .filter(({ user }) => (user.namespace ?? elsewhere) === elsewhere)
        .map(
          ({ type, object, user, finalizers = [] }) =>
            `${type} ${object.name} < ${user.name} [${finalizers}]`,
        );
    };
    const stranded = `operator db-operator < a-customer [${BACKUP}]`;

    expect(await impactsOf(`namespace ${namespace}`)).to.include.members([
      stranded,
      `reference hooks < guard-${elsewhere} []`,
    ]);
    expect(await impactsOf(`deployment db-operator -n ${namespace}`)).to.deep.equal([stranded]);
    expect(await impactsOf(`namespace ${elsewhere}`)).to.deep.equal([]);
  });

  describe('a dead APIService', () => {
    async function killApi() {
      const spec = {
        group: 'stats.example.com',
        version: 'v1',
        groupPriorityMinimum: 100,
        versionPriority: 1,
      };
      const apiService = await createForTest(
        APIService('v1.stats.example.com', { spec: { ...spec, service, insecureSkipTLSVerify: true } }),
      );
      return api.until(apiService, hasCondition('Available', 'False'));
    }

    it('is a warning before a Namespace is deleted, and the cause once it is', async () => {
      const namespace = await cluster.namespace();
      await killApi();
      const named = 'APIService v1.stats.example.com (Service ops/hooks)';

      const { json: plan } = await cluster.run(`namespace ${namespace} --dry-run -o json`, { exit: 0 });
      const { run, diagnosis } = await stall(
        cluster,
        `namespace ${namespace} --allow=blind-spots`,
        'dead-apiservice',
      );
      await api.until(Namespace(namespace), hasCondition('NamespaceDeletionDiscoveryFailure', 'True'));
      const found = withCause(await explain(cluster, `namespace ${namespace}`), 'dead-apiservice');

      expect(plan.warnings.join()).to.include(`${named} does not answer: Namespace ${namespace} will stay`);
      expect(found.summary).to.include(named).and.equal(diagnosis.summary);
      expect(found.evidence.join())
        .to.include('NamespaceDeletionDiscoveryFailure')
        .and.include('has no ready endpoints');
      await paste(cluster, fixWith(found, 'kubectl delete apiservices'));
      await finishes(run);
      expect(await api.exists(Namespace(namespace))).to.equal(false);
    });

    it("lets a Namespace's spec.finalizers be stripped only once it is empty", async () => {
      const namespace = await cluster.namespace();
      const database = await api.create(Database('orders', { namespace, finalizers: [BACKUP] }));
      const apiService = await killApi();
      await api.delete(Namespace(namespace));
      await api.until(Namespace(namespace), hasCondition('NamespaceFinalizersRemaining', 'True'));
      const args = `namespace ${namespace} --allow=blind-spots --strip-finalizer kubernetes --strip-after 0s`;

      const document = await explain(cluster, `namespace ${namespace}`);
      const from = cluster.requests().length;
      const { run, diagnosis } = await stall(cluster, args, 'unknown');

      expect(withCause(document, 'dead-apiservice').fixes.join()).not.to.include('--strip-finalizer');
      expect(withCause(document, 'dead-apiservice').evidence.join()).to.include(
        'NamespaceFinalizersRemaining=True',
      );
      expect(namesIn(diagnosis)).to.deep.equal(['orders']);
      expect(writesSince(cluster, from).join()).not.to.include('/finalize');
      await api.removeFinalizer(database, BACKUP);
      await finishes(run);
      expect(writesSince(cluster, from).join()).to.include(`/namespaces/${namespace}/finalize`);
      expect(await api.remaining([Namespace(namespace), apiService])).to.deep.equal([
        'APIService/v1.stats.example.com',
      ]);
    });
  });

  it("follows a Namespace's conditions to its contents, and finishes the job", async () => {
    const namespace = await cluster.namespace();
    const database = await api.create(Database('orders', { namespace, finalizers: [BACKUP] }));
    await api.delete(Namespace(namespace));
    await api.until(database, isMarked);
    await api.until(Namespace(namespace), hasCondition('NamespaceFinalizersRemaining', 'True'));

    const { diagnoses } = await explain(cluster, `namespace ${namespace}`);
    await cluster.run(`namespace ${namespace} --yes --strip-finalizer ${BACKUP} --strip-after 0s`, {
      exit: 0,
    });

    expect(diagnoses.map(({ cause }) => cause)).to.deep.equal(['unknown', 'namespace-contents']);
    expect(namesIn(diagnoses[0])).to.deep.equal(['orders']);
    expect(diagnoses[1].evidence.join()).to.include(`${BACKUP} in 1 resource instances`);
    expect(await api.exists(Namespace(namespace))).to.equal(false);
  });

  // Last, because a type that cannot be listed can get in the way of every test after it.
  describe('a dead conversion webhook', () => {
    it('is a blind spot, and is named for the Namespace that it wedges', async () => {
      const namespace = await cluster.namespace();
      await api.create(Widget('old', { namespace }));
      const webhook = { clientConfig: { service }, conversionReviewVersions: ['v1'] };
      await api.patch(Widget.crd, { spec: { conversion: { strategy: 'Webhook', webhook } } });
      const listNewest = () => api.list({ apiVersion: `${Widget.group}/v2`, kind: 'Widget' }, { namespace });
      await waitFor(() =>
        listNewest().then(
          () => false,
          (error) => error.message.includes('conversion webhook'),
        ),
      );

      const { stderr } = await cluster.run(`namespace ${namespace} --yes`, { exit: 3 });
      expect(stderr.replace(/\s+/g, ' ')).to.match(/widgets.toys.example.com[^.]*: .*conversion webhook/);
      expect(isMarked(await api.get(Namespace(namespace)))).to.equal(false);

      const { diagnosis } = await stall(
        cluster,
        `namespace ${namespace} --allow=blind-spots`,
        'dead-conversion-webhook',
      );
      const found = withCause(await explain(cluster, `namespace ${namespace}`), 'dead-conversion-webhook');
      expect(found.summary)
        .to.include('conversion webhook of widgets.toys.example.com (Service ops/hooks)')
        .and.equal(diagnosis.summary);
      expect(found.fixes.join()).not.to.include('--strip-finalizer');
    });
  });
});
