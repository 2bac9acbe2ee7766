import { expect } from 'chai';
import { Child, Chore, CLEAN_UP, Parent } from '../../support/family.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import * as faults from '../../support/faults.js';
import {
  concurrently,
  customType,
  ensure,
  isHeld,
  isMarked,
  Namespace,
  Secret,
} from '../../support/index.js';
import { DEADLINE, expectUnmarked } from '../../support/outcomes.js';

export const title = 'a read in mid-run';
export const Bucket = customType('storage.example.com', 'Bucket');

const STUCK = 'family.example.com/stuck';
// The server's own answer while a watch cache fills. Any other 429 is tried for a minute, and ends the same way.
const WARMING = faults.refuse(429, 'TooManyRequests', 'storage is (re)initializing');
const UNAVAILABLE = faults.refuse(503, 'ServiceUnavailable');

export function tests(cluster) {
  const { api } = cluster;
  const finalizers = [CLEAN_UP];

  describe('of a type that has stopped answering', () => {
    /** The root's finalizer makes a Chore, which does not go by itself. From then on, Chores get `fault`. */
    async function tree(fault, { isOwner = true } = {}) {
      const namespace = await cluster.namespace();
      const root = await api.create(Parent('p', { namespace, finalizers }));
      if (isOwner) await api.create(Secret('leaf', { controller: root }));
      const chore = Chore('chore', { controller: root, finalizers: [STUCK] });
      const proxy = await startFaultProxy(cluster);
      // A watch that was open already would go on answering.
      proxy.inject({ verb: 'watch', resource: Chore.plural }, faults.refuse(403, 'Forbidden'), Infinity);
      let hasBegun = false;
      const rule = proxy.inject(({ resource }) => hasBegun && resource === Chore.plural, fault, Infinity);
      const makeChore = () => {
        hasBegun = true;
        return ensure(api, chore);
      };
      await cluster.finalizer(Parent, CLEAN_UP, makeChore, { namespace });
      const start = (words, exit) =>
        cluster.start(`${words} -n ${namespace} --yes -o json ${DEADLINE}`, {
          kubeconfig: proxy.kubeconfig,
          exit,
        });
      return { namespace, root, chore, rule, start };
    }

    async function expectStopped({ chore, start }, words) {
      const { json, stderr } = await start(`${words} --stall-after 2s`, 4).done;
      expect(stderr).to.include(Chore.crd.metadata.name);
      expect(json.ending).not.to.equal('timeout');
      expect(await api.exists(chore)).to.equal(true);
    }

    it('exits with 4, names the type, and does not let the owner go', () =>
      concurrently(
        { 429: WARMING, 403: faults.refuse(403, 'Forbidden'), 503: UNAVAILABLE },
        async (fault) => {
          const scene = await tree(fault);
          await expectStopped(scene, 'parent p');
          expect(isHeld(await api.get(scene.root))).to.equal(true);
        },
      ));

    it('takes no such read as proof', () =>
      concurrently({
        'at the end': async () => expectStopped(await tree(UNAVAILABLE, { isOwner: false }), 'parent p'),

        async 'before a Namespace is marked'() {
          const scene = await tree(faults.refuse(403, 'Forbidden'), { isOwner: false });
          await expectStopped(scene, `namespace ${scene.namespace}`);
          await expectUnmarked(api, Namespace(scene.namespace));
        },

        async 'when a GET finds a member that was thought gone'() {
          const namespace = await cluster.namespace();
          const root = await api.create(Parent('p', { namespace }));
          const child = await api.create(Child('c', { controller: root, finalizers: [STUCK] }));
          const proxy = await startFaultProxy(cluster);
          const success = { apiVersion: 'v1', kind: 'Status', status: 'Success' };
          const lie = proxy.inject({ verb: 'delete', name: 'c', dryRun: false }, ({ answer }) =>
            answer(200, success),
          );
          const isRead = ({ verb, resource }) =>
            ['list', 'watch'].includes(verb) && resource === Child.plural;
          proxy.inject({ verb: 'watch', resource: Child.plural }, faults.silenceWatch, Infinity);
          proxy.inject(
            (request) => lie.hits > 0 && isRead(request),
            faults.refuse(403, 'Forbidden'),
            Infinity,
          );

          const run = cluster.start(`parent p -n ${namespace} --yes -o json --allow=blind-spots`, {
            kubeconfig: proxy.kubeconfig,
            exit: 143,
          });
          const { json, output } = await run.stopWhen(() => run.seen.stderr.includes('was reported gone'));

          expect(await api.exists(child)).to.equal(true);
          expect(json.objects.find(({ name }) => name === 'c').outcome, output).not.to.equal('gone');
        },
      }));

    it('goes on when it can see again, or has consent not to', () =>
      concurrently({
        async 'once the type answers again'() {
          const { root, chore, rule, namespace, start } = await tree(faults.refuse(403, 'Forbidden'));
          await cluster.finalizer(Chore, STUCK, { namespace, needs: [root] });
          const run = start('parent p --stall-after 1m', 0);
          await run.until(() => rule.hits > 1, 'a second try');
          rule.remove();
          await run.done;
          expect(await api.remaining([root, chore])).to.deep.equal([]);
        },

        async 'under --allow=blind-spots'() {
          const { root, rule, start } = await tree(faults.refuse(403, 'Forbidden'));
          await start('parent p --allow=blind-spots', 0).done;
          expect(rule.hits).to.be.above(0);
          expect(await api.exists(root)).to.equal(false);
        },
      }));
  });

  /** The finalizer of `first` makes a Chore, which only a full read finds. `precious` appears while that goes. */
  async function expectReadAgain(container, first, precious, options) {
    const { namespace } = first.metadata;
    const chore = Chore('late', { controller: first, finalizers });
    await cluster.finalizer(first, CLEAN_UP, () => ensure(api, chore), { namespace });
    const words = `${container.kind.toLowerCase()} ${container.metadata.name}`;
    const run = cluster.start(`${words} --yes --allow=in-use -o jsonl ${DEADLINE}`, { exit: 4, ...options });
    await run.untilOutput(/"joined".*"late"/);
    await run.until(async () => isMarked(await api.get(chore)));
    const created = await api.create(precious);
    await api.removeFinalizer(chore, CLEAN_UP);

    const { output } = await run.done;

    await expectUnmarked(api, container, created);
    expect(output).to.include(`${precious.kind}/precious`);
  }

  it('is made again when the wait for a late arrival has made it old', async () => {
    const annotations = { 'safe-delete.dev/keep': 'true' };
    await concurrently({
      async 'before a Namespace is marked'() {
        const namespace = await cluster.namespace();
        const first = await api.create(Parent('p', { namespace, finalizers }));
        await expectReadAgain(Namespace(namespace), first, Secret('precious', { namespace, annotations }));
      },

      async 'before a CRD is marked'() {
        const namespace = await cluster.namespace();
        const first = await api.create(Bucket('b', { namespace, finalizers }));
        // Instances are watched, so the watch has to lag for a new read to be what finds one.
        const proxy = await startFaultProxy(cluster);
        proxy.inject({ verb: 'watch', resource: Bucket.plural }, faults.distant(1500), Infinity);
        const precious = Bucket('precious', { namespace, annotations });
        await expectReadAgain(Bucket.crd, first, precious, { kubeconfig: proxy.kubeconfig });
      },
    });
  });
}
