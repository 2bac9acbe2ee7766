import { expect } from 'chai';
import { Child, CLEAN_UP, entryOf, FAMILY, Parent } from '../../support/family.js';
import {
  ClusterRole,
  ClusterRoleBinding,
  concurrently,
  Deployment,
  grant,
  Namespace,
  Pod,
  podTemplate,
  Secret,
  ServiceAccount,
  waitFor,
} from '../../support/index.js';
import { DEADLINE, expectUnmarked } from '../../support/outcomes.js';
import { hasStalled, timeOutWhen } from '../../support/timeouts.js';

export const title = 'several roots of one kind';

const STUCK = 'family.example.com/stuck';

export function tests(cluster) {
  const { api } = cluster;

  /** How long a Namespace takes to go is up to the cluster, so the first run is stopped and not timed. */
  async function expectOnlyOneStays(words, { gone, stuck }) {
    const first = cluster.start(`${words} --yes -o json ${DEADLINE}`);
    await first.until(async () => (await api.remaining(gone)).length === 0, 'the other roots had gone');
    first.kill();
    await first.done;

    const { json } = await timeOutWhen(cluster, `${words} --yes -o json --stall-after 1s`, hasStalled);
    expect(entryOf(json, stuck).outcome).to.equal('stuck');
    return json;
  }

  it('takes the others while one is stuck', () =>
    concurrently({
      async Namespaces() {
        const fill = async (name, finalizers) => {
          const namespace = await cluster.namespace(name, { labels: { batch: 'nightly' } });
          const [resource, ...rest] = await api.createAll([
            Parent('p', { namespace, finalizers }),
            Deployment('web', { namespace, spec: { replicas: 0 } }),
            Secret('credentials', { namespace }),
          ]);
          return { root: await api.get(Namespace(namespace)), resource, rest };
        };
        const [plain, slow, third] = [
          await fill('plain'),
          await fill('slow', [CLEAN_UP]),
          await fill('stuck', [STUCK]),
        ];
        await cluster.finalizer(Parent, CLEAN_UP, { namespace: 'slow', needs: slow.rest });

        const json = await expectOnlyOneStays('namespace -l batch=nightly', {
          gone: [plain.root, slow.root],
          stuck: third.resource,
        });

        await expectUnmarked(api, third.root, ...third.rest);
        expect(entryOf(json, third.root).outcome).to.equal('pending');
      },

      async 'custom resources'() {
        const namespace = await cluster.namespace();
        const roots = await api.createAll(['a', 'b', 'c'].map((name) => Parent(name, { namespace })));
        const [stuck, secret, ...children] = await api.createAll([
          Child('stuck', { controller: roots[0], finalizers: [STUCK] }),
          Secret('credentials', { controller: roots[0] }),
          Secret('of-b', { controller: roots[1] }),
          Deployment('of-c', { controller: roots[2], spec: { replicas: 0 } }),
        ]);

        await expectOnlyOneStays(`parent a b c -n ${namespace}`, {
          gone: [...roots.slice(1), ...children],
          stuck,
        });

        await expectUnmarked(api, secret);
      },
    }));

  it("keeps an operator's Namespace for the resources that it may update in another", async () => {
    const [system, namespace] = [await cluster.namespace(), await cluster.namespace()];
    const rules = [{ apiGroups: [Parent.group], resources: [Parent.plural], verbs: ['update'] }];
    const [account, role] = await api.createAll([
      ServiceAccount('operator', { namespace: system }),
      ClusterRole('family-operator', { rules }),
    ]);
    const binding = await api.create(ClusterRoleBinding('family-operator', grant(role, account)));
    cluster.track({ stop: () => api.delete(binding) });
    const template = podTemplate('operator', { serviceAccountName: 'operator' });
    const operator = await api.create(Deployment('operator', { namespace: system, spec: { template } }));
    const pod = await waitFor(async () => (await api.list(Pod, { namespace: system }))[0]);
    const resource = await api.create(Parent('p', { namespace, finalizers: [CLEAN_UP] }));
    await cluster.finalizer(Parent, CLEAN_UP, { namespace, takesMs: 1500, needs: [pod, account] });
    const order = await cluster.record([...FAMILY, Deployment]);

    // The operator also serves the Parents that other tests have left.
    await cluster.run(`namespace ${system} ${namespace} --yes --allow=in-use ${DEADLINE}`, { exit: 0 });

    await order.sync();
    order.assertOrder([resource, 'gone'], [operator, 'marked']);
    expect(await api.remaining([Namespace(system), Namespace(namespace)])).to.deep.equal([]);
  });
}
