import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import {
  explain,
  finishes,
  fixWith,
  namesIn,
  paste,
  stall,
  terminating,
  withCause,
} from '../support/diagnosis.js';
import {
  builder,
  ConfigMap,
  customType,
  Deployment,
  finalizersOf,
  grant,
  HOLD,
  isHeld,
  isMarked,
  KEYS,
} from '../support/index.js';
import {
  Node,
  PersistentVolumeClaim,
  Pod,
  podTemplate,
  Role,
  RoleBinding,
  scratchDirectory,
  Secret,
} from '../support/index.js';
import { ServiceAccount, useCluster } from '../support/index.js';

const Database = customType('db.example.com', 'Database');
const Snapshot = customType('db.example.com', 'Snapshot');
const Ticket = customType('desk.example.com', 'Ticket');
const Desk = customType('desk.example.com', 'Desk');
const DeskClass = customType('desk.example.com', 'DeskClass', { namespaced: false });
const Event = builder('v1', 'Event');
const BACKUP = 'db.example.com/backup';

describe('something that is stuck', () => {
  const cluster = useCluster({ crds: [Database, Snapshot, Ticket, Desk, DeskClass], audit: true });
  const { api } = cluster;

  /** An operator's Deployment and rights. No program runs in it: a test clears the finalizer itself. */
  async function install(namespace, replicas) {
    const account = await api.create(ServiceAccount('db-operator', { namespace }));
    const rules = [{ apiGroups: [Database.group], resources: [Database.plural], verbs: ['update'] }];
    const role = await api.create(Role('db-operator', { namespace, rules }));
    await api.create(RoleBinding('db-operator', { namespace, ...grant(role, account) }));
    const template = podTemplate('db-operator', { serviceAccountName: 'db-operator' });
    return api.create(Deployment('db-operator', { namespace, spec: { replicas, template } }));
  }

  async function healthyOperator(namespace) {
    await cluster.kubelet({ namespace });
    await api.until(await install(namespace, 1), ({ status }) => status.readyReplicas === 1);
  }

  describe('on an operator', () => {
    it('names one that is scaled to zero, strips nothing, and finishes after the printed fix', async () => {
      const namespace = await cluster.namespace();
      const operator = await install(namespace, 0);
      const database = await api.create(Database('orders', { namespace, spec: { size: 1 } }));
      const path = `${await api.pathOf(database)}?fieldManager=db-operator`;
      const body = { metadata: { finalizers: [BACKUP] } };
      await api.request('PATCH', path, { body, contentType: 'application/merge-patch+json' });
      await cluster.finalizer(Database, BACKUP, async () => (await api.get(operator)).spec.replicas > 0, {
        namespace,
      });

      const { run, diagnosis } = await stall(cluster, `database orders -n ${namespace}`, 'operator-down');
      const explained = withCause(await explain(cluster, `database orders -n ${namespace}`), 'operator-down');

      expect(explained).to.deep.equal(diagnosis);
      expect(diagnosis.finalizer).to.equal(BACKUP);
      expect(namesIn(diagnosis)).to.deep.equal(['orders']);
      expect(diagnosis.controller).to.deep.equal({
        name: `Deployment ${namespace}/db-operator`,
        confidence: 'likely',
        health: 'down',
      });
      expect(diagnosis.evidence.join()).to.include('field manager "db-operator"');
      expect(finalizersOf(await api.get(database))).to.include(BACKUP);
      await paste(cluster, diagnosis.fixes[0]);
      await finishes(run);
      expect(await api.exists(database)).to.equal(false);
    });

    it('names one that is uninstalled by the rights that it left, and prints a strip that works', async () => {
      const namespace = await cluster.namespace();
      await api.delete(await install(namespace, 0));
      const database = await terminating(api, Database('orders', { namespace, finalizers: [BACKUP] }));

      const { run, diagnosis } = await stall(cluster, `database orders -n ${namespace}`, 'operator-gone');
      run.kill();
      await run.done;

      expect(
        withCause(await explain(cluster, `database orders -n ${namespace}`), 'operator-gone'),
      ).to.deep.equal(diagnosis);
      expect(diagnosis.controller.name).to.equal('test-support');
      expect(diagnosis.evidence.join()).to.include(`ServiceAccount ${namespace}/db-operator`);
      expect(finalizersOf(await api.get(database))).to.deep.equal([BACKUP]);
      await paste(cluster, `${fixWith(diagnosis, '--strip-finalizer')} --yes`);
      expect(await api.exists(database)).to.equal(false);
    });

    it('quotes the conditions and Events of one that runs, and prints it all for a person', async () => {
      const namespace = await cluster.namespace();
      await healthyOperator(namespace);
      const status = {
        conditions: [{ type: 'Ready', status: 'False', message: 'the bucket \x1b[2Jis locked' }],
      };
      const database = await terminating(
        api,
        Database('orders', { namespace, finalizers: [BACKUP], status }),
      );
      const involvedObject = { kind: 'Database', namespace, name: 'orders', uid: database.metadata.uid };
      await api.create(
        Event('denied', {
          namespace,
          involvedObject,
          type: 'Warning',
          reason: 'Denied',
          message: 'no credentials',
        }),
      );

      const { stdout } = await cluster.run(`database orders -n ${namespace} --explain`, { exit: 0 });

      expect(stdout.replace(/\s+/g, ' '))
        .to.include(`Deployment ${namespace}/db-operator is running`)
        .and.include('is locked')
        .and.include('no credentials')
        .and.include(`kubectl logs deployments.apps/db-operator`)
        .and.not.include('\x1b[2J');
    });

    it('says that it is unknown, and what it could not read, to a user with few rights', async () => {
      const namespace = await cluster.namespace();
      const rules = [{ apiGroups: [Database.group], resources: ['*'], verbs: ['get', 'list'] }];
      const role = await api.create(Role('reader', { namespace, rules }));
      await api.create(RoleBinding('reader', { namespace, ...grant(role, 'limited') }));
      await install(namespace, 0);
      await terminating(api, Database('orders', { namespace, finalizers: [BACKUP] }));

      const found = withCause(
        await explain(cluster, `database orders -n ${namespace}`, { user: 'limited' }),
        'unknown',
      );

      expect(found.controller.health).to.equal('unknown');
      expect(found.evidence.join()).to.match(/Could not read .*deployments.apps.*: forbidden/);
    });

    it('suggests --children-first to one that waits for children, which then finishes', async () => {
      const namespace = await cluster.namespace();
      const database = await api.create(Database('orders', { namespace, finalizers: [BACKUP] }));
      const child = await api.create(ConfigMap('shard', { controller: database }));
      await cluster.finalizer(Database, BACKUP, async () => !(await api.exists(child)), { namespace });

      const { run, diagnosis } = await stall(cluster, `database orders -n ${namespace}`, 'unknown');
      run.kill();
      await run.done;

      expect(diagnosis.evidence.join())
        .to.include(`ConfigMap ${namespace}/shard`)
        .and.include('The hold is a possible cause');
      await paste(cluster, `${fixWith(diagnosis, '--children-first')} --yes`);
      expect(await api.remaining([database, child])).to.deep.equal([]);
    });
  });

  it('names a parent that is gone', async () => {
    const namespace = await cluster.namespace();
    const database = await api.create(Database('orders', { namespace }));
    const snapshot = await api.create(Snapshot('daily', { controller: database, finalizers: [BACKUP] }));
    await api.delete(database);
    await api.until(snapshot, isMarked);

    const found = withCause(await explain(cluster, `snapshot daily -n ${namespace}`), 'parent-gone');
    const { diagnosis } = await stall(cluster, `database orders -n ${namespace} --leftovers`, 'parent-gone');

    expect(found.summary).to.include('Database/orders');
    expect(diagnosis.summary).to.equal(found.summary);
  });

  it('names what still refers to it, and then what it refers to that has gone', async () => {
    const namespace = await cluster.namespace();
    const deskClass = await terminating(api, DeskClass('oak', { finalizers: ['desk.example.com/in-use'] }));
    const spec = { deskClassName: 'oak', secretRef: { name: 'absent', optional: true } };
    const desk = await api.create(Desk('front', { namespace, finalizers: [BACKUP], spec }));

    const used = withCause(await explain(cluster, 'deskclass oak'), 'still-referenced');
    await api.removeFinalizer(deskClass, 'desk.example.com/in-use');
    const { run, diagnosis } = await stall(cluster, `desk front -n ${namespace}`, 'reference-gone');

    expect(used.summary).to.include(
      `Desk ${namespace}/front still seems to refer to DeskClass/oak (spec.deskClassName)`,
    );
    expect(diagnosis.summary).to.include('DeskClass oak, which spec.deskClassName seems to name, is gone');
    expect(JSON.stringify(diagnosis)).not.to.include('absent');
    await api.removeFinalizer(desk, BACKUP);
    await finishes(run);
  });

  it('names the Deployment and not its Pods, with a command that deletes it', async () => {
    const namespace = await cluster.namespace();
    const secret = await terminating(api, Secret('password', { namespace, finalizers: [BACKUP] }));
    const template = podTemplate('web', { volumes: [{ name: 'v', secret: { secretName: 'password' } }] });
    const web = await api.create(Deployment('web', { namespace, spec: { replicas: 2, template } }));
    await api.until(web, ({ status }) => status.replicas === 2);

    const found = withCause(await explain(cluster, `secret password -n ${namespace}`), 'still-referenced');

    expect(found.summary).to.include(
      `Deployment ${namespace}/web still refers to Secret/password (spec.template.spec.volumes.secret`,
    );
    expect(found.evidence.join()).not.to.match(/Pod |ReplicaSet /);
    await paste(cluster, `${fixWith(found, 'safe-delete deployments')} --yes`);
    expect(await api.remaining([web, secret])).to.deep.equal(['Secret/password']);
  });

  it('lets the order give way where what still refers to it is a member that waits its turn', async () => {
    const namespace = await cluster.namespace();
    const database = await api.create(Database('orders', { namespace, finalizers: [BACKUP] }));
    const spec = { databaseName: 'orders' };
    const snapshot = await api.create(Snapshot('daily', { controller: database, spec }));
    await cluster.finalizer(Database, BACKUP, async () => !(await api.exists(snapshot)), { namespace });
    await api.delete(database);

    const args = `database/orders snapshot/daily -n ${namespace} --strip-after 2s --timeout 40s`;
    const { run } = await stall(cluster, args, 'still-referenced');

    await finishes(run);
  });

  it("names a pause, with its pack's fix", async () => {
    const namespace = await cluster.namespace();
    const pack = join(scratchDirectory('pack'), 'db.yaml');
    const rule = {
      name: 'paused',
      because: 'it is paused',
      for: { kind: 'Database.db.example.com', annotations: { 'db.example.com/paused': 'true' } },
      block: {
        severity: 'warn',
        hangs: true,
        fix: 'kubectl annotate database {name} -n {namespace} db.example.com/paused-',
      },
    };
    writeFileSync(
      pack,
      JSON.stringify({ apiVersion: 'safe-delete.dev/v1', kind: 'RulePack', name: 'db', rules: [rule] }),
    );
    const annotations = { 'db.example.com/paused': 'true' };
    const database = await api.create(Database('orders', { namespace, annotations, finalizers: [BACKUP] }));
    await cluster.finalizer(Database, BACKUP, ({ metadata }) => !metadata.annotations, { namespace });
    const args = `database orders -n ${namespace} --rules ${pack}`;

    const { run, diagnosis } = await stall(cluster, args, 'paused');

    expect(withCause(await explain(cluster, args), 'paused').fixes).to.deep.equal(diagnosis.fixes);
    await paste(cluster, diagnosis.fixes[0]);
    await finishes(run);
    expect(await api.exists(database)).to.equal(false);
  });

  it('names the finished Pod that still mounts a claim, and does not advise a strip', async () => {
    const namespace = await cluster.namespace();
    await cluster.kubelet({ namespace, phaseOf: () => 'Succeeded' });
    const claim = await api.create(PersistentVolumeClaim('data', { namespace }));
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
    const pod = await api.create(Pod('report', { namespace, spec: { volumes } }));
    await api.until(pod, ({ status }) => status.phase === 'Succeeded');

    const { run, diagnosis } = await stall(
      cluster,
      `pvc data -n ${namespace} --allow=data-loss,in-use`,
      'claim-in-use',
    );

    expect(withCause(await explain(cluster, `pvc data -n ${namespace}`), 'claim-in-use').fixes).to.deep.equal(
      diagnosis.fixes,
    );
    expect(diagnosis.summary).to.include(`Pod ${namespace}/report`);
    expect(diagnosis.fixes).to.deep.equal([`kubectl delete pods/report -n ${namespace} --context lab`]);
    expect(run.seen.output).not.to.include('--strip-finalizer');
    await paste(cluster, diagnosis.fixes[0]);
    await finishes(run);
    expect(await api.exists(claim)).to.equal(false);
  });

  it('names the dead node of a Pod that is past its grace period, and the risk of forcing it', async () => {
    const namespace = await cluster.namespace();
    const node = await api.create(Node('dead'));
    await api.patch(node, { status: { conditions: [{ type: 'Ready', status: 'Unknown' }] } }, 'status');
    const spec = { nodeName: 'dead', terminationGracePeriodSeconds: 1 };
    const pod = await api.create(Pod('web', { namespace, spec }));

    const { run, diagnosis } = await stall(cluster, `pod web -n ${namespace}`, 'dead-node');

    expect(withCause(await explain(cluster, `pod web -n ${namespace}`), 'dead-node').summary).to.equal(
      diagnosis.summary,
    );
    expect(diagnosis.summary).to.include('node dead is not ready');
    expect(diagnosis.ifForced).to.include('containers may run on');
    expect(await api.exists(pod)).to.equal(true);
    for (const fix of diagnosis.fixes) await paste(cluster, fix);
    await finishes(run);
    expect(await api.exists(pod)).to.equal(false);
  });

  it('groups what a foreground delete waits for, reads it in bulk, and finishes the job', async () => {
    const namespace = await cluster.namespace();
    const database = await api.create(Database('orders', { namespace }));
    const data = { key: 'aHVudGVyMg==' };
    const secrets = await api.createAll(
      Array.from({ length: 40 }, (_, n) =>
        Secret(`key-${n}`, { controller: database, finalizers: [BACKUP], data }),
      ),
    );
    await api.delete(database, { propagationPolicy: 'Foreground' });
    for (const secret of secrets) await api.until(secret, isMarked);

    const from = cluster.requests().length;
    const document = await explain(cluster, `database orders -n ${namespace}`);
    const gets = cluster
      .requests()
      .slice(from)
      .filter(({ verb, objectRef }) => verb === 'get' && objectRef?.resource === 'secrets');
    const { run, diagnosis } = await stall(cluster, `database orders -n ${namespace}`, 'unknown');

    expect(document.diagnoses).to.have.length(1);
    expect(namesIn(document.diagnoses[0])).to.have.members(secrets.map((secret) => secret.metadata.name));
    expect(document.diagnoses[0].evidence).to.include('Waiting above: Database/orders (foregroundDeletion)');
    expect(gets.length).to.be.within(1, 3);
    expect(diagnosis.finalizer).to.equal(BACKUP);
    expect(JSON.stringify(document) + run.seen.output).not.to.match(/aHVudGVyMg|hunter2/);
    await cluster.finalizer(Secret, BACKUP, { namespace });
    await finishes(run);
    expect(await api.remaining([database, ...secrets])).to.deep.equal([]);
  });

  it('names the instances that a terminating CRD waits for, and finishes the job', async () => {
    const ticket = await api.create(
      Ticket('open', { namespace: await cluster.namespace(), finalizers: [BACKUP] }),
    );
    await api.delete(Ticket.crd);
    await api.until(ticket, isMarked);
    const args = `crd ${Ticket.crd.metadata.name}`;

    const document = await explain(cluster, args);
    const { run, diagnosis } = await stall(cluster, args, 'unknown');

    expect(document.diagnoses.map(({ cause }) => cause)).to.deep.equal(['unknown', 'crd-instances']);
    expect((await paste(cluster, document.diagnoses[1].fixes[0])).stdout).to.include('open');
    expect(namesIn(diagnosis)).to.deep.equal(['open']);
    await api.removeFinalizer(ticket, BACKUP);
    await finishes(run);
    expect(await api.exists(Ticket.crd)).to.equal(false);
  });

  for (const [way, text, more] of [
    ['the same command', 'safe-delete databases', ' --yes'],
    ['--release', '--release', ' --yes'],
    ['plain kubectl', 'kubectl patch', ''],
  ]) {
    it(`names a hold that an earlier run left, which ${way} lifts`, async () => {
      const namespace = await cluster.namespace();
      const database = await terminating(api, Database('orders', { namespace, finalizers: [HOLD] }));
      const child = await api.create(ConfigMap('shard', { controller: database }));

      const found = withCause(await explain(cluster, `database orders -n ${namespace}`), 'hold');

      expect(isHeld(await api.get(database))).to.equal(true);
      await paste(cluster, fixWith(found, text) + more);
      expect(await api.exists(database)).to.equal(false);
      await api.untilGone(child);
    });
  }

  it('shows the diagnosis at a terminal, and takes one answer for all that share it', async () => {
    const namespace = await cluster.namespace();
    await install(namespace, 0);
    const databases = [];
    for (const name of ['a', 'b', 'c'])
      databases.push(await terminating(api, Database(name, { namespace, finalizers: [BACKUP] })));
    const terminal = cluster.terminal(`database a b c -n ${namespace} --stall-after 1s`, {
      columns: 200,
    });

    await terminal.untilOutput('Delete 3 objects?');
    terminal.type(`y${KEYS.enter}`);
    await terminal.untilOutput(/3 objects[^]*is scaled to zero[^]*Strip /);
    terminal.type(KEYS.down + KEYS.enter);
    const { code, output } = await terminal.done;

    expect(code, output).to.equal(0);
    expect(await api.remaining(databases)).to.deep.equal([]);
    const [copy] = /\/\S+\.(yaml|json)/.exec(output);
    expect(readFileSync(copy, 'utf8')).to.include(BACKUP);
  });
});
