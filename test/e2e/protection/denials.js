import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { stringify } from 'yaml';
import { findHelms, writeChart } from '../../support/helm.js';
import {
  concurrently,
  ConfigMap,
  Deployment,
  PersistentVolume,
  PersistentVolumeClaim,
  ReplicaSet,
  Role,
  scratchDirectory,
  Secret,
  ServiceAccount,
  waitFor,
} from '../../support/index.js';
import { Database, Engine, PROTECT, PROTECTED } from './scenes.js';

export function denials(cluster, scenes) {
  const { api } = cluster;
  const { denialOf, untilDenied, untilAllowed, expectAlive } = scenes;

  describe('of an object', () => {
    it('denies kubectl the object and all that would take it along, until the command in the denial is run', async () => {
      const { namespace, home, run, kubectl, records } = await scenes.place();
      const engine = await api.create(Engine(namespace));
      const database = await api.create(Database('orders', { namespace, controller: engine }));
      const secret = await api.create(Secret('password', { controller: database }));
      const takers = [database, engine, await api.get(home), await api.get(Database.crd)];
      await run(['--protect', 'secret/password', '--yes', '--reason', 'the only\ncopy']);
      await Promise.all(takers.map(untilDenied));
      const lift = `kubectl safe-delete --unprotect secrets/password -n ${namespace}`;

      const deletes = {
        'secret password': '',
        'secret --all': '',
        [`--raw /api/v1/namespaces/${namespace}/secrets`]: '',
        'database orders': 'Database/orders would take along ',
        'database --all --cascade=foreground': 'Database/orders would take along ',
        [`engine ${namespace}`]: `Engine/${namespace} would take along `,
        [`namespace ${namespace}`]: `Namespace/${namespace} would take along `,
        'crd engines.db.example.com': 'CustomResourceDefinition/engines.db.example.com would take along ',
        'serviceaccount -l safe-delete.dev/protection': ' guards ',
      };
      for (const [words, lead] of Object.entries(deletes)) {
        const { stderr } = await kubectl(`delete ${words}`, { exit: 1 });
        expect(stderr).to.include(
          `${lead}Secret/password${lead && ', which'} is protected (the only copy). To lift that: ${lift}\n`,
        );
      }

      await expectAlive([secret, ...takers]);
      for (const taker of takers)
        expect((await api.get(taker)).metadata.resourceVersion, `${taker.kind} is not written to`).to.equal(
          taker.metadata.resourceVersion,
        );

      await cluster.run(`${lift.replace('kubectl safe-delete ', '')} --yes`, { exit: 0 });
      expect(await records()).to.deep.equal([]);
      expect((await api.get(secret)).metadata).not.to.have.property('annotations');
      await Promise.all([engine, Engine.crd, home].map(untilAllowed));
      await kubectl(`delete engine ${namespace}`);
      await api.untilGone(secret);
    });

    it('keeps two protections under one owner apart, and lets that owner go if it orphans them', async () => {
      const { database, secret, home, run, kubectl } = await scenes.database();
      const key = await api.create(Secret('key', { controller: database }));
      await run('--protect secret --all --yes');
      await run('--unprotect secret/password --yes');

      await untilAllowed(secret);
      expect(await denialOf(database)).to.include('would take along Secret/key');
      expect(await denialOf(home, { propagationPolicy: 'Orphan' })).to.include('Secret/key');
      await kubectl('delete database orders --cascade=orphan --wait=false');
      await api.untilGone(database);
      await expectAlive([key]);
    });

    it('guards one that was annotated by hand, and --protect completes that, as it does after a new owner', async () => {
      const { namespace, database, secret, protect } = await scenes.database({
        annotations: { [PROTECT]: 'True' },
      });
      expect(await denialOf(secret)).to.equal(
        `Secret/password is protected. To lift that: kubectl safe-delete --unprotect secrets/password -n ${namespace}`,
      );
      expect(await denialOf(database)).to.equal(undefined);

      const actionOf = async (...more) => (await protect('-o', 'json', ...more)).json.objects[0].action;
      expect(await actionOf('--reason=audit')).to.equal('complete');
      await untilDenied(database);
      expect(await actionOf()).to.equal('none');

      const heir = await api.create(ConfigMap('heir', { namespace }));
      await api.patch(secret, Secret('password', { controller: heir }));
      expect(await actionOf()).to.equal('complete');
      expect(await untilDenied(heir)).to.include('is protected (audit)');
      expect(await denialOf(database), 'the former owner').to.equal(undefined);
    });

    it('does not hold up a Namespace that is terminating', async () => {
      const { home } = await scenes.database(PROTECTED);
      await api.delete(home);
      await api.untilGone(home);
    });

    it('does not hold up what a Namespace has left that was removed by force', async () => {
      const { namespace, home } = await scenes.place();
      const stuck = await api.create(ConfigMap('stuck', { namespace, finalizers: ['example.com/stuck'] }));
      await api.delete(home);
      await api.request('PUT', await api.pathOf(home, 'finalize'), {
        body: { ...home, spec: { finalizers: [] } },
      });
      await api.untilGone(home);
      // Admission sees the Namespace go a moment later.
      const create = () => api.create(ConfigMap('new', { namespace })).catch(({ status }) => status);
      await waitFor(async () => (await create()) === 404, 'admission to miss the Namespace');

      const deleted = await api.request('DELETE', await api.pathOf(stuck));

      expect(deleted.metadata).to.have.property('deletionTimestamp');
    });

    it('guards what a rule says takes it along, in another namespace too', async () => {
      const [here, there] = [await scenes.place(), await scenes.place()];
      await api.create(Secret('orders-password', { namespace: here.namespace }));
      const [orders, other] = await api.createAll(
        ['orders', 'other'].map((name) => Database(name, { namespace: there.namespace })),
      );
      const manager = await api.create(ConfigMap('orders', { namespace: here.namespace }));
      const objects = { kind: 'Secret', namespace: here.namespace, name: '{name}-password' };
      const rules = [
        {
          name: 'member',
          because: 'it is its password',
          for: { kind: 'Database.db.example.com' },
          member: { objects },
        },
        { name: 'deletes', because: 'it deletes {by}', for: { kind: 'ConfigMap' }, deletes: { objects } },
      ];
      const pack = join(scratchDirectory(), 'pack.yaml');
      writeFileSync(
        pack,
        stringify({ apiVersion: 'safe-delete.dev/v1', kind: 'RulePack', name: 'db', rules }),
      );

      await here.run(`--protect secret/orders-password --yes --rules ${pack}`);

      await Promise.all([orders, there.home, manager].map(untilDenied));
      expect(await denialOf(orders, { propagationPolicy: 'Orphan' })).to.include('Secret/orders-password');
      expect(await denialOf(other)).to.equal(undefined);
      await here.run('--unprotect secret/orders-password --yes');
      expect(await here.records()).to.deep.equal([]);
    });

    it('lets a protected Deployment roll out, outlasts its annotation, and leaves no copy of that', async () => {
      const { namespace, run, kubectl } = await scenes.place();
      await cluster.kubelet({ namespace });
      const web = await api.create(Deployment('web', { namespace, spec: { revisionHistoryLimit: 0 } }));
      const sets = () => api.list(ReplicaSet, { namespace });
      const isCopied = ({ metadata }) => PROTECT in metadata.annotations;
      await run('--protect deployment/web --yes --reason=shop');
      const first = await waitFor(async () => (await sets()).find(isCopied), 'the copy');

      await kubectl('rollout restart deployment/web');
      await api.untilGone(first);
      await kubectl(`annotate deployment/web ${PROTECT}-`);
      expect(await denialOf(web)).to.include('Deployment/web is protected (shop)');

      await api.until(web, ({ metadata, status }) => status.observedGeneration === metadata.generation);
      expect((await sets()).filter(isCopied)).to.have.length(1);
      await run('--unprotect deployment/web --yes');
      expect((await sets()).filter(isCopied)).to.deep.equal([]);
      await untilAllowed(web);
    });

    it('denies helm uninstall, and --helm protects all of a release', async () => {
      const helms = await findHelms(cluster);
      const chart = writeChart([Secret('password'), ConfigMap('settings')]);
      await concurrently([3, 4], async (major) => {
        const { namespace, run } = await scenes.place();
        const helm = (words, more) => helms[major](`${words} -n ${namespace}`, more);
        const objects = [Secret('password', { namespace }), ConfigMap('settings', { namespace })];
        await helm(`install shop ${chart}`);
        await run('--protect --helm shop --yes --reason=live');
        await helm(`upgrade shop ${chart}`);

        const { stderr } = await helm('uninstall shop', { exit: 1 });

        expect(stderr).to.include(
          'Secret/password is protected (live). To lift that: kubectl safe-delete --unprotect',
        );
        await expectAlive(objects);
        await helm('rollback shop 2');
        expect((await helm('status shop')).stdout).to.include('STATUS: deployed');
        await run('--unprotect --helm shop --yes');
        await Promise.all(objects.map(untilAllowed));
        await helm('uninstall shop');
        expect(await api.remaining(objects)).to.deep.equal([]);
      });
    });

    it('guards the claim of a volume that is erased when that claim goes', async () => {
      const { namespace, home, run } = await scenes.place();
      const bound = async (name, persistentVolumeReclaimPolicy) => {
        const volumeName = `${namespace}-${name}`;
        const claim = await api.create(PersistentVolumeClaim(name, { namespace, spec: { volumeName } }));
        const claimRef = { namespace, name, uid: claim.metadata.uid };
        const spec = { claimRef, persistentVolumeReclaimPolicy };
        await api.create(PersistentVolume(volumeName, { ...PROTECTED, spec }));
        return claim;
      };
      const [erased, retained] = [await bound('erased', 'Delete'), await bound('retained', 'Retain')];
      const hazardsOf = async (words) =>
        (await run(`${words} --dry-run -o json`)).json.hazards.map(({ type }) => type);

      const byHand = [await hazardsOf('pvc/erased'), await hazardsOf('pvc/erased --keep-data')];
      await run(`--protect pv/${namespace}-retained pv/${namespace}-erased --yes`);

      expect(await untilDenied(erased)).to.include(`would take along PersistentVolume/${namespace}-erased`);
      await untilDenied(home);
      expect(await denialOf(retained)).to.equal(undefined);
      expect(await hazardsOf('pvc/retained')).to.deep.equal([]);
      expect(byHand.map((types) => types.sort())).to.deep.equal([['data-loss', 'protected'], []]);
    });

    it('puts no control character in a denial, and no command that a name would change', async () => {
      const { database, secret, protect } = await scenes.database();
      await protect('--reason', 'a\u001b[2Jb\u202ec');
      for (const object of [secret, database])
        expect(await untilDenied(object)).to.include('is protected (a [2Jb c). To lift that');

      const other = await scenes.place();
      const name = 'a;echo $(id)';
      await api.create(Role(name, { namespace: other.namespace }));
      await other.run(['--protect', 'role', name, '--yes']);
      expect(await untilDenied(other.home))
        .to.include('--dry-run')
        .and.not.include(name);
      const { stderr } = await other.kubectl(['delete', 'role', name], { exit: 1 });
      expect(stderr).to.match(/It is protected. To lift that, use kubectl safe-delete --unprotect\n$/);
    });

    it('says where the policy cannot guard the object itself', async () => {
      const word = 'validatingadmissionpolicybinding/safe-delete-protection-helm';
      const { json } = await cluster.run(`--protect ${word} --dry-run -o json`, { exit: 0 });
      expect(json.warnings.join()).to.include('kubectl can still delete it');
    });

    it('denies nothing else for a record that is damaged', async () => {
      const { namespace, database, secret, home } = await scenes.database();
      const labels = { 'safe-delete.dev/protection': 'x' };
      const annotations = { 'safe-delete.dev/guards': database.metadata.uid };
      await api.createAll([
        ServiceAccount('empty', { namespace, labels }),
        ServiceAccount('partial', { namespace, labels, annotations }),
      ]);

      expect(await untilDenied(database)).to.include('would take along something that is');
      expect([await denialOf(secret), await denialOf(home)]).to.deep.equal([undefined, undefined]);
      await cluster.run(`--unprotect serviceaccount/partial -n ${namespace} --yes`, { exit: 0 });
      await untilAllowed(database);
    });

    it('costs a teardown of other objects no hold, and no warning', async () => {
      const { namespace, protect, run } = await scenes.database();
      await protect();
      const billing = await api.create(Database('billing', { namespace }));
      await api.create(Secret('token', { controller: billing }));

      const { json } = await run('database/billing --yes -o json');

      expect(json).to.deep.include({ ending: 'verified', warnings: [], hazards: [] });
      expect(json.objects.find(({ name }) => name === 'billing').hold).to.equal(true);
    });
  });
}
