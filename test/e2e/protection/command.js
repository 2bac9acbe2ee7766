import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { stringify } from 'yaml';
import { ConfigMap, KEYS, scratchDirectory, Secret } from '../../support/index.js';
import { expectValid, HOSTILE, UNSAFE } from '../../support/schemas.js';
import { PROTECT, Queue } from './scenes.js';

export function command(cluster, scenes) {
  const { api } = cluster;
  const { untilDenied, untilAllowed } = scenes;
  const isAnnotated = async (object) => PROTECT in ((await api.get(object)).metadata.annotations ?? {});

  describe('by the command', () => {
    it('shows a plan and asks, and changes nothing without a yes', async () => {
      const { namespace, secret, run, records } = await scenes.database();
      const answer = async (text) => {
        const terminal = cluster.terminal(`--protect secret password -n ${namespace}`);
        await terminal.untilOutput('Protect 1 object?');
        terminal.type(text + KEYS.enter);
        return terminal.done;
      };

      const { json } = await run('--protect secret/password --dry-run=server -o json');
      expect(expectValid('protection', json)).to.include({ kind: 'ProtectionPlan', enforced: true });
      expect(
        json.objects[0].takers.map(({ kind, via, guarded }) => `${kind} ${via} ${guarded}`),
      ).to.deep.equal([
        'Database owner true',
        'Namespace container true',
        'CustomResourceDefinition container true',
      ]);
      expect((await run('--protect secret/password', { exit: 3 })).stderr).to.include('no terminal');
      const declined = await answer('n');
      expect(declined.code).to.equal(3);
      expect(declined.output).to.include('Database/orders, which owns Secret/password');
      expect([await isAnnotated(secret), await records()]).to.deep.equal([false, []]);

      expect((await answer('y')).output).to.include('Protected 1 object.');
      expect([await isAnnotated(secret), (await records()).length]).to.deep.equal([true, 2]);
    });

    it('is in the history, which --undo passes over', async () => {
      const { namespace, run } = await scenes.database();
      const home = scratchDirectory('home');
      const settings = await api.create(ConfigMap('settings', { namespace }));
      await run('configmap/settings --yes --backup=backup', { home });
      const protecting = await run(
        ['--protect', 'secret/password', '--yes', '-o', 'json', '--reason', HOSTILE],
        { home },
      );
      const lifting = await run('--unprotect secret/password --yes --reason=moved', { home });

      expect(protecting.stderr + lifting.output).not.to.match(UNSAFE);
      const { record, ending } = expectValid('protection', protecting.json);
      const { teardowns } = expectValid('history', (await cluster.run('--history -o json', { home })).json);
      expect(
        teardowns.map(({ runs: [{ operation, doneCount }] }) => `${operation} ${doneCount}`),
      ).to.deep.equal(['unprotect 1', 'protect 1', 'teardown 1']);
      expect([teardowns[1].id, teardowns[0].runs[0].reason, ending]).to.deep.equal([
        record.id,
        'moved',
        'verified',
      ]);
      await cluster.run(`--restore ${record.id} --yes`, { home, exit: 3 });
      await cluster.run('--undo --yes', { home, exit: 0 });
      expect(await api.get(settings)).not.to.equal(undefined);
    });

    it('takes its roots from a selector, a manifest or a kustomization, and never a record', async () => {
      const { namespace, run, records } = await scenes.place();
      const manifests = [Secret('a', { labels: { tier: 'gold' } }), Secret('b')];
      await api.createAll(manifests.map((one) => ({ ...one, metadata: { ...one.metadata, namespace } })));
      const directory = join(scratchDirectory(), 'app');
      mkdirSync(directory);
      writeFileSync(join(directory, 'b.yaml'), stringify(manifests[1]));
      writeFileSync(join(directory, 'kustomization.yaml'), stringify({ resources: ['b.yaml'] }));
      const changed = async (words, more) => (await run(`${words} --yes -o name`, more)).stdout;

      expect(await changed('--protect secret -l tier=gold')).to.equal('secret/a\n');
      expect(await changed(`--protect -f ${directory}/b.yaml`)).to.equal('secret/b\n');
      expect(await changed('--protect serviceaccount --all')).to.equal('serviceaccount/default\n');
      expect(await changed('--unprotect serviceaccount --all')).to.equal('serviceaccount/default\n');
      expect(await changed(`--unprotect -k ${directory}`, { viaKubectl: true })).to.equal('secret/b\n');
      expect(await records()).to.have.length(1);
    });

    it('clears the records of what has gone: by its name, by --all, or by the record if its type has gone too', async () => {
      const { namespace, home, run, records } = await scenes.place();
      const objects = await api.createAll([
        Secret('a', { namespace }),
        Secret('b', { namespace }),
        Queue('jobs', { namespace }),
      ]);
      await run('--protect secret/a secret/b queue/jobs --yes');
      // As if they had gone while the policy was not installed.
      const saved = await records();
      await run('--unprotect secret/a secret/b queue/jobs --yes');
      for (const object of [...objects, Queue.crd]) {
        await untilAllowed(object);
        await api.delete(object);
        await api.untilGone(object);
      }
      await api.createAll(
        saved.map((one) => ({ ...one, metadata: { ...one.metadata, resourceVersion: '' } })),
      );
      await untilDenied(home);

      expect((await run('--unprotect secret/a --yes')).stderr).to.match(/Gone.*\n {2}Secret\/a\n/);
      expect((await run('--unprotect secret/a --yes', { exit: 1 })).stderr).to.include('was not found');
      expect((await run('--unprotect secret --all --yes -o name')).stdout).to.equal('secret/b\n');
      const [{ metadata }] = await records();
      const { json } = await run(`--unprotect serviceaccount/${metadata.name} --yes -o json`);
      expect(expectValid('protection', json).objects[0]).to.include({ kind: 'Queue', action: 'clear' });
      expect(await records()).to.deep.equal([]);
      await untilAllowed(home);
    });

    it('refuses what is in a Namespace that is terminating', async () => {
      const { home, run } = await scenes.database({ finalizers: ['example.com/stuck'] });
      await api.delete(home);

      const { json } = await run('--protect secret/password --yes -o json', { exit: 3 });

      expect(json.refusals.map(({ code }) => code)).to.deep.equal(['terminating']);
    });

    it('takes off a reason that looks like a copy of an object', async () => {
      const { secret, protect, run } = await scenes.database();
      await protect('--reason', 'data: {"keys": 2}');
      await run('--unprotect secret/password --yes');
      expect((await api.get(secret)).metadata).not.to.have.property('annotations');
    });

    it('says for whose sake an object stays guarded, and refuses one that is terminating', async () => {
      const { namespace, run, protect } = await scenes.database();
      await protect();
      await api.delete(await api.create(Secret('going', { namespace, finalizers: ['example.com/stuck'] })));

      expect((await run('--unprotect database/orders')).stderr).to.include(
        `Database/orders stays guarded for the sake of Secret/password. To lift that: kubectl safe-delete --unprotect secrets/password -n ${namespace}`,
      );
      expect((await run('--protect secret/going --yes -o json', { exit: 3 })).json.refusals[0].code).to.equal(
        'terminating',
      );
      expect((await run('--protect', { exit: 2 })).stderr).to.include('deployment web --protect');
      await run('--protect secret/password --keep secret', { exit: 2 });
    });
  });
}
