import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { expect } from 'chai';
import { paste } from '../../support/diagnosis.js';
import { Child, CLEAN_UP, Parent } from '../../support/family.js';
import {
  concurrently,
  isHeld,
  KEYS,
  Namespace,
  Secret,
  ValidatingWebhookConfiguration,
  waitFor,
} from '../../support/index.js';
import { DEADLINE, eventsOf, expectSpared, expectUnmarked, resultOf } from '../../support/outcomes.js';
import { parseEvents } from '../../support/schemas.js';
import { hasStalled, timeOutWhen } from '../../support/timeouts.js';

export const title = 'handing over to the cluster';

export function tests(cluster) {
  const { api } = cluster;
  const finalizers = [CLEAN_UP];
  const labels = { guarded: 'true' };

  before('deny the user, and nobody else, the delete of a guarded Child', async () => {
    const key = readFileSync(cluster.caFile.replace(/\.crt$/, '.key'));
    const server = createServer({ cert: cluster.ca, key }, async (incoming, outgoing) => {
      const { apiVersion, kind, request } = await json(incoming);
      const allowed = request.userInfo.username !== 'admin';
      const response = { uid: request.uid, allowed, status: { message: 'only its owner may delete it' } };
      outgoing
        .setHeader('content-type', 'application/json')
        .end(JSON.stringify({ apiVersion, kind, response }));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    cluster.track({ stop: () => server.close() });
    const webhook = {
      name: 'guard.family.example.com',
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      clientConfig: { url: `https://127.0.0.1:${server.address().port}`, caBundle: btoa(cluster.ca) },
      rules: [
        { apiGroups: [Child.group], apiVersions: ['*'], resources: ['children'], operations: ['DELETE'] },
      ],
      objectSelector: { matchLabels: labels },
    };
    await api.createAll([
      ValidatingWebhookConfiguration('guard', { webhooks: [webhook] }),
      Child('probe', { labels }),
    ]);
    await waitFor(async () =>
      (await cluster.kubectl('delete child probe --dry-run=server')).stderr.includes('only its owner'),
    );
  });

  async function waitingFor(awaited, controller) {
    const { namespace } = controller.metadata;
    await cluster.finalizer(Child, CLEAN_UP, async () => !(await api.exists(awaited)), { namespace });
    return api.create(Child('c', { controller, finalizers }));
  }

  // Each gives a child that the order cannot get rid of, and that a plain delete can.
  const WAITING = {
    'a finalizer that waits for its owner to be gone': ({ root }) => waitingFor(root, root),
    'a finalizer that waits for a passive sibling to go': ({ root, sibling }) => waitingFor(sibling, root),
  };
  const OBSTACLES = {
    ...WAITING,
    "admission that denies the user's delete": ({ root }) =>
      api.create(Child('c', { controller: root, labels })),
  };

  async function tree(obstruct) {
    const namespace = await cluster.namespace();
    const root = await api.create(Parent('p', { namespace }));
    const [sibling, kept] = await api.createAll(
      ['sibling', 'kept'].map((name) => Secret(name, { controller: root })),
    );
    const child = await obstruct({ root, sibling });
    return {
      root,
      sibling,
      child,
      args: `parent p -n ${namespace} --keep secret/kept ${DEADLINE}`,
      async expectFinished() {
        expect(await api.remaining([root, sibling, child])).to.deep.equal([]);
        await expectSpared(api, kept);
      },
    };
  }

  it('finishes under --hand-over-after, and spares what is kept', () =>
    concurrently(OBSTACLES, async (obstruct) => {
      const { args, expectFinished } = await tree(obstruct);

      const run = await cluster.run(`${args} --yes --hand-over-after 2s -o jsonl`, { exit: 0 });

      await expectFinished();
      expect(parseEvents(run.stdout).filter(({ type }) => type === 'handed-over')).to.have.length(1);
      expect(resultOf(run)).to.include({ ending: 'verified', handedOver: true });
    }));

  it('finishes by the command that an incomplete run prints', () =>
    concurrently(OBSTACLES, async (obstruct, name) => {
      const { args, child, expectFinished } = await tree(obstruct);
      const first = cluster.start(`${args} --yes --stall-after 1s`);
      if (name in WAITING) {
        await first.untilOutput('has waited');
        first.kill();
      }
      const { output } = await first.done;
      expect(await api.exists(child)).to.equal(true);
      const [command] = /kubectl safe-delete .*--hand-over-after=0s.*/.exec(output) ?? [];
      expect(command, output).to.be.a('string');

      await paste(cluster, command);

      await expectFinished();
    }));

  it('is offered at the prompt', () =>
    concurrently(WAITING, async (obstruct) => {
      const { args, expectFinished } = await tree(obstruct);
      const terminal = cluster.terminal(`${args} --stall-after 1s`, { columns: 200 });
      await terminal.untilOutput('(y/N)');
      terminal.type(`y${KEYS.enter}`);
      await terminal.untilOutput('Enter to answer');
      const choices = terminal
        .output()
        .split('What now?')
        .at(-1)
        .match(/(?<=^[› ] )[A-Z].*/gm);
      const index = choices.findIndex((choice) => choice.startsWith('Hand over'));
      expect(index, `the choice, among ${choices}`).to.be.above(0);

      terminal.type(KEYS.down.repeat(index) + KEYS.enter);

      const { code, output } = await terminal.done;
      expect(code, output).to.equal(0);
      await expectFinished();
    }));

  it('marks a Namespace whose contents wait for each other', async () => {
    const { root } = await tree(WAITING['a finalizer that waits for a passive sibling to go']);
    const { namespace } = root.metadata;

    const run = await cluster.run(`namespace ${namespace} --yes --hand-over-after 1s -o jsonl ${DEADLINE}`, {
      exit: 0,
      ownProcess: true,
    });

    expect(resultOf(run).handedOver).to.equal(true);
    expect(await api.exists(Namespace(namespace))).to.equal(false);
  });

  it('happens only when it is asked for and due', () =>
    concurrently({
      async 'without the flag'() {
        const { args, root, sibling } = await tree(
          WAITING['a finalizer that waits for its owner to be gone'],
        );
        const waits = '--stall-after 1s --strip-after 1s';

        const run = await timeOutWhen(
          cluster,
          `${args.replace(DEADLINE, waits)} --yes -o jsonl`,
          hasStalled,
          { thenMs: 3000 },
        );

        expect(isHeld(await api.get(root))).to.equal(true);
        await expectUnmarked(api, sibling);
        expect(eventsOf(run, 'handed-over')).to.deep.equal([]);
        expect(resultOf(run).commands.handOver).to.be.a('string').that.includes('--hand-over-after=0s');
      },

      async 'in a run that finishes in time'() {
        const { args, root, sibling, expectFinished } = await tree(({ root: controller }) =>
          api.create(Child('c', { controller, finalizers })),
        );
        const { namespace } = root.metadata;
        await cluster.finalizer(Child, CLEAN_UP, { namespace, takesMs: 1000, needs: [root, sibling] });

        const run = await cluster.run(`${args} --yes --hand-over-after 1m -o jsonl`, { exit: 0 });

        await expectFinished();
        expect(resultOf(run).handedOver).not.to.equal(true);
      },

      async 'with a bad duration'() {
        const { args, root } = await tree(() => {});

        const { stderr } = await cluster.run(`${args} --yes --hand-over-after soon`, { exit: 2 });

        expect(stderr).to.include('--hand-over-after does not take "soon"');
        expect(await api.get(root)).to.deep.equal(root);
      },
    }));
}
