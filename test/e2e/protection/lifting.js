import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'chai';
import { ROOT } from '../../support/checkout.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { hang } from '../../support/faults.js';
import { findHelms, hook, writeChart } from '../../support/helm.js';
import {
  concurrently,
  ConfigMap,
  Deployment,
  grant,
  isMarked,
  KEYS,
  Namespace,
  Role,
  RoleBinding,
  scratchDirectory,
  Secret,
  ServiceAccount,
  waitFor,
} from '../../support/index.js';
import { expectValid } from '../../support/schemas.js';
import { Database, PROTECT, PROTECTED } from './scenes.js';

const ALLOW = '--yes --allow=protected';
const STUCK = 'db.example.com/stuck';

export function lifting(cluster, scenes) {
  const { api } = cluster;
  const { denialOf, untilDenied, untilAllowed, expectAlive } = scenes;
  const messagesOf = (findings) => findings.map(({ message }) => message);
  const valueOn = async (object) => (await api.get(object)).metadata.annotations?.[PROTECT];

  /** `Database/orders` owns `Secret/password`, which is protected. */
  async function guarded() {
    const here = await scenes.database();
    await here.protect('--reason=audit');
    await untilDenied(here.database);
    return here;
  }

  /** Sends the signal while the delete of that name is on its way, which then never arrives. */
  async function stopAtDelete(name, args, signal, more) {
    const proxy = await startFaultProxy(cluster);
    const held = proxy.inject(
      (one) => one.verb === 'delete' && one.name === name && !one.dryRun,
      hang,
      Infinity,
    );
    const run = cluster.start(args, { kubeconfig: proxy.kubeconfig, ...more });
    await run.until(() => held.hits > 0);
    run.kill(signal);
    return run.done;
  }

  async function flawsIn({ run }) {
    const { findings } = expectValid('overview', (await run('--explain -o json')).json);
    return findings.filter(({ type }) => type === 'incomplete-protection');
  }

  describe('in a teardown', () => {
    it('is one hazard with its reason, and --allow=protected lifts that protection alone', async () => {
      const { namespace, home, database, secret, run, records } = await guarded();
      const other = await api.create(Secret('other', { namespace }));
      await run('--protect secret/other --yes');

      const { json } = await run('database/orders --yes -o json', { exit: 3 });
      expect([messagesOf(json.hazards), json.refusals]).to.deep.equal([
        [`Secret/password is annotated ${PROTECT} (audit)`],
        [],
      ]);
      await run(`database/orders ${ALLOW} --dry-run=server`);
      expect([await valueOn(secret), (await records()).length]).to.deep.equal(['true', 3]);

      const done = await run(`database/orders ${ALLOW} -o json`);

      expect([await api.remaining([database, secret]), done.json.warnings]).to.deep.equal([[], []]);
      expect(await records()).to.have.length(1);
      expect(await denialOf(other)).to.include('Secret/other is protected');
      await waitFor(async () => (await denialOf(home))?.includes('Secret/other'));
    });

    it('is seen by its record when the annotation has been lost, and comes back with an undo', async () => {
      const { secret, run } = await guarded();
      const home = scratchDirectory('home');
      await api.patch(secret, { metadata: { annotations: null } });

      const { json } = await run('secret/password --yes -o json', { exit: 3 });
      expect(messagesOf(json.hazards)).to.deep.equal(['Secret/password is protected (audit)']);
      await run(`secret/password ${ALLOW} --backup=backup`, { home });
      await cluster.run('--undo --yes', { home, exit: 0 });

      expect(await untilDenied(await api.get(secret))).to.include('is protected (audit)');
    });

    it('is lifted by the typed word, a saved plan and the library, and from one that was annotated by hand', async () => {
      const ways = {
        async terminal({ namespace }) {
          const terminal = cluster.terminal(`secret/password -n ${namespace}`);
          await terminal.untilOutput('Type "password"');
          terminal.type(`password${KEYS.enter}`);
          expect((await terminal.done).code).to.equal(0);
        },
        async saved({ run }) {
          const file = join(scratchDirectory(), 'plan.json');
          await run(`database/orders --save-plan ${file}`);
          await cluster.run(`--plan ${file} --yes`, { exit: 3 });
          await cluster.run(`--plan ${file} ${ALLOW}`, { exit: 0 });
        },
        async library({ namespace }) {
          const file = join(scratchDirectory(), 'program.mjs');
          writeFileSync(
            file,
            `import { plan, teardown } from '${pathToFileURL(join(ROOT, 'dist/index.js'))}';
            const planned = await plan({ roots: [{ type: 'database', name: 'orders', namespace: '${namespace}' }] });
            await teardown(planned, { allow: ['protected'] });`,
          );
          await cluster.run([], { command: [process.execPath, file], exit: 0 });
        },
        async byHand({ run, secret }) {
          await run('--unprotect secret/password --yes');
          await api.patch(secret, { metadata: PROTECTED });
          await run(`secret/password ${ALLOW}`);
        },
      };
      await concurrently(Object.keys(ways), async (way) => {
        const here = await guarded();
        await ways[way](here);
        expect([await api.exists(here.secret), await here.records()]).to.deep.equal([false, []]);
      });
    });

    it("is lifted from a release's objects, and refuses a hook that would replace a protected object", async () => {
      const { namespace, run, records } = await scenes.place();
      const helm = (await findHelms(cluster))[3];
      const chart = writeChart([
        Secret('password'),
        Deployment('web'),
        ConfigMap('note', hook('pre-delete')),
      ]);
      await helm(`install shop ${chart} -n ${namespace}`);
      await run('--protect --helm shop --yes');
      const note = await api.create(ConfigMap('note', { namespace, ...PROTECTED }));

      const { json } = await run(`--helm shop ${ALLOW} -o json`, { exit: 3 });
      expect(json.refusals[0].fix).to.include('--unprotect configmaps/note');
      await run(`--helm shop ${ALLOW} --no-hooks`);

      const objects = [Secret('password', { namespace }), Deployment('web', { namespace })];
      expect([await api.remaining(objects), await records()]).to.deep.equal([[], []]);
      await expectAlive([note]);
    });

    it('stays on an object that is kept while its owner goes, and covers the owner again after an undo', async () => {
      const here = await guarded();
      const { home, database, secret, run } = here;
      const state = scratchDirectory('home');
      const { json } = await run('database/orders --keep secret/password --yes -o json', { exit: 3 });
      expect(messagesOf(json.hazards)).to.deep.equal([
        'Database/orders is guarded for the sake of Secret/password, which stays protected (audit)',
      ]);
      const { stderr } = await run('database/orders --keep secret/password --yes', { exit: 3 });
      expect(stderr).to.include('this would override a protection');

      await run(`database/orders --keep secret/password ${ALLOW} --backup=backup`, { home: state });

      expect([await api.exists(database), await valueOn(secret)]).to.deep.equal([false, 'true']);
      expect(await denialOf(home)).to.include('Secret/password');
      expect(await flawsIn(here)).to.deep.equal([]);
      await cluster.run('--undo --yes', { home: state, exit: 0 });
      await untilDenied(await api.get(database));
    });

    it('is no hazard for an owner that orphans it, nor once its object has gone', async () => {
      const [orphaning, stale] = await Promise.all([guarded(), guarded()]);
      await orphaning.run('database/orders --cascade=orphan --yes');
      expect(await valueOn(orphaning.secret)).to.equal('true');

      await loseObject(stale);
      const { json } = await stale.run('database/orders --yes -o json');
      expect(json.warnings.join()).to.include('Secret/password was protected and has gone');
      expect(await stale.records()).to.deep.equal([]);
    });

    it('is lifted before a finalizer or the collector has to delete the object', async () => {
      const [finalizing, waitless] = await Promise.all([guarded(), guarded()]);
      await api.addFinalizer(finalizing.database, STUCK);
      const running = finalizing.run(`database/orders ${ALLOW}`);
      await api.until(finalizing.database, isMarked);
      await untilAllowed(finalizing.secret);
      await api.removeFinalizer(finalizing.database, STUCK);
      await running;

      await waitless.run(`database/orders ${ALLOW} --wait=false`);
      await api.untilGone(waitless.secret);
      expect(await waitless.records()).to.deep.equal([]);
    });

    it('stops a run that has no consent for it, if it comes while the run waits', async () => {
      const { namespace, run } = await scenes.place();
      const database = await api.create(Database('orders', { namespace, finalizers: [STUCK] }));
      const settings = await api.create(ConfigMap('settings', { controller: database }));
      await api.create(Secret('password', { controller: settings }));
      const running = run('database/orders --keep secret/password --yes', { exit: 4 });
      await api.until(database, isMarked);

      await run('--protect secret/password --yes');

      expect((await running).output).to.match(/guarded\s+for\s+the\s+sake\s+of\s+Secret\/password/);
      await expectAlive([settings]);
    });

    it('is put back by a run that stops before the delete', async () => {
      await concurrently(['orders', 'password'], async (name) => {
        const here = await guarded();
        const { namespace, database, secret } = here;
        await stopAtDelete(name, `database/orders ${ALLOW} -n ${namespace}`, 'SIGTERM', { exit: 143 });

        expect([await valueOn(secret), await flawsIn(here)]).to.deep.equal(['true', []]);
        expect(await untilDenied(name === 'orders' ? database : secret)).to.include('(audit)');
      });
    });

    it('still binds this tool after kill -9, and an undo of the run that carries on puts it back', async () => {
      const here = await guarded();
      const { namespace, home, database, secret, run, records } = here;
      const state = scratchDirectory('home');
      const args = `database/orders ${ALLOW} --backup=backup`;
      await stopAtDelete('password', `${args} -n ${namespace}`, 'SIGKILL', { home: state });

      expect(await denialOf(home)).to.include('Secret/password');
      expect((await flawsIn(here)).map(({ cause }) => cause)).to.deep.equal(['protection-lifted']);
      await run('database/orders --yes', { exit: 3 });
      await run(args, { home: state });
      expect([await api.remaining([database, secret]), await records()]).to.deep.equal([[], []]);

      await cluster.run('--undo --yes', { home: state, exit: 0 });
      expect([await valueOn(secret), await flawsIn(here)]).to.deep.equal(['true', []]);
      expect(await untilDenied(await api.get(database))).to.include('(audit)');
    });

    it('is not lifted by --resume, whatever the teardown had been allowed', async () => {
      const { namespace, database, run } = await guarded();
      const proxy = await startFaultProxy(cluster);
      const held = proxy.inject(
        ({ verb, body, dryRun }) => verb === 'patch' && !dryRun && JSON.stringify(body).includes('lifted'),
        hang,
        Infinity,
      );
      const first = cluster.start(`database/orders ${ALLOW} -n ${namespace}`, {
        kubeconfig: proxy.kubeconfig,
      });
      await api.until(database, isMarked);
      await first.until(() => held.hits > 0);
      first.kill('SIGKILL');
      await first.done;

      const { output } = await run(`--resume ${ALLOW}`, { exit: 4 });

      expect(output).to.include('--unprotect secrets/password');
      expect(await valueOn(Secret('password', { namespace }))).to.equal('true');
    });

    it('is not touched for a delete inside a protected Namespace', async () => {
      const { namespace, home, database, secret, run } = await scenes.database();
      await cluster.run(`--protect namespace/${namespace} --yes`, { exit: 0 });
      await untilDenied(database);
      const before = await api.get(home);

      await stopAtDelete('password', `secret/password ${ALLOW} -n ${namespace}`, 'SIGKILL');
      await run(`secret/password ${ALLOW}`);

      expect([await api.exists(secret), await api.get(home)]).to.deep.equal([false, before]);
      expect(await denialOf(database)).to.include('which is protected');
    });

    it('raises no alarm for the records in a Namespace that goes, which an undo writes anew', async () => {
      const here = await guarded();
      const { namespace, home, database, records } = here;
      const state = scratchDirectory('home');
      await cluster.run(`--protect namespace/${namespace} --yes`, { exit: 0 });
      const { json } = await cluster.run(`namespace/${namespace} --yes -o json`, { exit: 3 });
      expect(messagesOf(json.hazards).map((text) => text.split(' ')[0])).to.have.members([
        `Namespace/${namespace}`,
        'Secret/password',
      ]);

      await cluster.run(`namespace/${namespace} ${ALLOW} --backup=backup`, { home: state, exit: 0 });
      expect([await api.exists(home), await records()]).to.deep.equal([false, []]);

      const undone = await cluster.run('--undo --yes -o json', { home: state, exit: 0 });
      expect(expectValid('restore', undone.json).protections).to.have.members([
        `Namespace/${namespace}`,
        'Secret/password',
      ]);
      expect([(await records()).length, await flawsIn(here)]).to.deep.equal([2, []]);
      await Promise.all([await api.get(database), await api.get(home)].map(untilDenied));
      const again = await cluster.run('--restore backup --yes -o json', { home: state, exit: 0 });
      expect(again.json.protections).to.deep.equal([]);
    });

    it('refuses a user who may not lift it, before any change', async () => {
      await concurrently([['list'], ['get']], async (verbs) => {
        const { namespace, database, secret, run } = await guarded();
        const rules = [
          { apiGroups: ['', 'db.example.com'], resources: ['secrets', 'databases'], verbs: ['*'] },
          { apiGroups: [''], resources: ['serviceaccounts'], verbs },
        ];
        const role = await api.create(Role('deleter', { namespace, rules }));
        await api.create(RoleBinding('deleter', { namespace, ...grant(role, 'limited') }));
        await waitFor(
          async () =>
            (await cluster.kubectl(`auth can-i delete secrets -n ${namespace}`, { user: 'limited' })).code ===
            0,
        );
        const before = [await api.get(database), await api.get(secret)];

        const { json } = await run(`database/orders ${ALLOW} --allow=blind-spots -o json`, {
          user: 'limited',
          exit: 3,
        });

        expect(json.refusals.map(({ code }) => code)).to.deep.equal(['protected']);
        expect(messagesOf(json.hazards).join()).to.include('Secret/password');
        expect([await api.get(database), await api.get(secret)]).to.deep.equal(before);
      });
    });

    it('costs a run that meets none no read of the policy or of a record', async () => {
      const { namespace, run } = await guarded();
      await api.create(ConfigMap('settings', { namespace }));
      const proxy = await startFaultProxy(cluster);

      await run('configmap/settings --yes', { kubeconfig: proxy.kubeconfig });

      const reads = proxy.matching(
        ({ verb, resource }) =>
          verb !== 'watch' && /^(validatingadmissionpolic|serviceaccounts)/.test(resource),
      );
      expect(reads.filter(({ headers }) => !headers.accept.includes('PartialObjectMetadata'))).to.deep.equal(
        [],
      );
      expect(reads.filter(({ verb }) => verb !== 'list')).to.deep.equal([]);
    });
  });

  /** Deletes the protected Secret, and leaves its records. */
  async function loseObject({ secret, records }) {
    const key = 'safe-delete.dev/guards';
    const record = (await records()).find(({ metadata }) =>
      metadata.annotations[key].includes(secret.metadata.uid),
    );
    const guards = record.metadata.annotations[key].replace(secret.metadata.uid, '');
    await api.patch(ServiceAccount(record.metadata.name, { namespace: record.metadata.namespace }), {
      metadata: { annotations: { [key]: guards } },
    });
    await api.patch(secret, { metadata: { annotations: null } });
    await untilAllowed(secret);
    await api.delete(secret);
  }

  describe('in the overview', () => {
    it('is reported where it is incomplete, with the command that mends it', async () => {
      const here = await guarded();
      const { namespace, run } = here;
      const grown = await api.create(Secret('grown', { namespace }));
      await api.create(Deployment('web', { namespace }));
      await run('--protect secret/grown deployment/web --yes');
      expect(await flawsIn(here)).to.deep.equal([]);

      await api.create(Secret('by-hand', { namespace, ...PROTECTED }));
      const { apiVersion, kind, metadata } = await api.create(Database('new', { namespace }));
      await api.patch(grown, {
        metadata: { ownerReferences: [{ apiVersion, kind, name: 'new', uid: metadata.uid }] },
      });
      await loseObject(here);

      const flaws = await flawsIn(here);
      expect(flaws.map(({ cause }) => cause)).to.have.members([
        'protection-unrecorded',
        'protection-outgrown',
        'protection-stale',
      ]);
      const everywhere = await cluster.run('--explain -A --exit-code -o wide', { exit: 4 });
      expect(everywhere.stdout).to.include('Secret/grown would go with Database/new');
      for (const fix of flaws.flatMap(({ fixes }) => fixes))
        await cluster.run(`${fix.replace('kubectl safe-delete ', '')} --yes`, { exit: 0 });
      expect(await flawsIn(here)).to.deep.equal([]);
    });

    it('is complete for a tenant who has guarded all that a tenant can', async () => {
      const { namespace, run } = await scenes.database();
      await scenes.makeAdmin(namespace);
      await run('--protect secret/password --yes', { user: 'limited' });
      const home = scratchDirectory('home');

      await run('--explain --exit-code', { user: 'limited' });
      await run(`secret/password ${ALLOW} --backup=backup`, { user: 'limited', home });
      await cluster.run('--undo --yes', { user: 'limited', home, exit: 0 });
      await untilDenied(Namespace(namespace));
    });
  });
}

/** For a cluster that lacks the policy. */
export async function expectNothingToLift(cluster, scenes) {
  const { namespace, database, run, protect, records } = await scenes.database();
  await cluster.api.create(Secret('by-hand', { controller: database, ...PROTECTED }));
  await protect();
  await run('--explain --exit-code');
  const proxy = await startFaultProxy(cluster);

  await run('database/orders --yes', { exit: 3 });
  await run(`database/orders ${ALLOW}`, { kubeconfig: proxy.kubeconfig });

  expect(proxy.matching({ verb: 'patch', resource: 'serviceaccounts', namespace })).to.deep.equal([]);
  expect(await records()).to.deep.equal([]);
}
