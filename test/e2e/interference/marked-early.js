import { expect } from 'chai';
import { Child, CLEAN_UP, FAMILY, Parent } from '../../support/family.js';
import { concurrently, Deployment, isMarked, Pod, ReplicaSet } from '../../support/index.js';
import { DEADLINE, ruleFlag } from '../../support/outcomes.js';

export const title = "an operator's Deployment that is marked before its turn";

export function tests(cluster) {
  const { api } = cluster;
  const finalizers = [CLEAN_UP];
  before(() => cluster.kubelet());

  /** An app owns a part and its operator. The part's finalizer needs the Pod for 3 s after the operator's mark. */
  async function install({ app: appFields, operator: operatorFields, isReady = () => true } = {}) {
    const namespace = await cluster.namespace();
    const app = await api.create(Parent('app', { namespace, ...appFields }));
    const part = await api.create(Child('part', { controller: app, finalizers }));
    const operator = await api.create(Deployment('operator', { controller: app, ...operatorFields }));
    await api.until(operator, ({ status }) => status.readyReplicas === 1);
    const [[pod], [set]] = await Promise.all([Pod, ReplicaSet].map((type) => api.list(type, { namespace })));
    const order = await cluster.record([...FAMILY, Deployment, ReplicaSet, Pod], { namespace });
    const canBegin = () => order.at(operator, 'marked') !== undefined && isReady();
    const { stranded } = await cluster.finalizer(Child, CLEAN_UP, canBegin, {
      namespace,
      takesMs: 3000,
      needs: [pod],
    });

    return {
      namespace,
      app,
      operator,
      start: (flags = '') => cluster.start(`parent app -n ${namespace} --yes ${DEADLINE} ${flags}`),
      untilPartIsMarked: (run) => run.until(() => order.at(part, 'marked')),
      untilHeld: (run) => run.until(() => order.at(operator, 'held') && order.at(set, 'held')),

      async expectPodOutlivesPart(run) {
        await run.until(() => stranded.length > 0 || order.at(part, 'gone'));
        expect(stranded, `what lost its operator, in\n${run.seen.output}`).to.deep.equal([]);
        const { code, output } = await run.done;
        expect(code, output).to.equal(0);
        await order.sync();
        order.assertOrder([operator, 'marked'], [part, 'gone'], [pod, 'marked'], [operator, 'gone']);
        expect(await api.remaining([app, part, operator, set, pod])).to.deep.equal([]);
        return output;
      },
    };
  }

  async function deleteInMidRun(scene, flags) {
    const run = scene.start(flags);
    await scene.untilPartIsMarked(run);
    await api.delete(scene.operator);
    expect(await scene.expectPodOutlivesPart(run)).to.match(/before its turn/);
  }

  it('keeps its Pod for a finalizer that needs it, whoever marked it', () =>
    concurrently({
      async 'the collector, since the owner was terminating already'() {
        const scene = await install({ app: { finalizers } });
        await api.delete(scene.app);
        const run = scene.start();
        await scene.untilHeld(run);
        await api.removeFinalizer(scene.app, CLEAN_UP);
        await scene.expectPodOutlivesPart(run);
      },

      async "the collector, since the owner's finalizers were blanked"() {
        const scene = await install({ app: { finalizers } });
        const run = scene.start();
        await run.until(async () => isMarked(await api.get(scene.app)));
        await api.patch(scene.app, { metadata: { finalizers: null } });
        await scene.expectPodOutlivesPart(run);
      },

      'a person': async () => deleteInMidRun(await install()),
    }));

  it('keeps its Pod however the order came about', () =>
    concurrently({
      async 'by a rule alone'() {
        // With a finalizer of its own, the Deployment is in the same tier as the part.
        const scene = await install({ operator: { finalizers } });
        await cluster.finalizer(Deployment, CLEAN_UP, { namespace: scene.namespace });
        const rule = {
          name: 'operator-last',
          because: 'it clears the finalizer of {object}',
          for: { kind: `Child.${Child.group}` },
          before: { then: { kind: 'Deployment.apps' } },
        };
        await deleteInMidRun(scene, ruleFlag(rule));
      },

      'under --children-first': async () => deleteInMidRun(await install(), '--children-first'),

      async 'in a run that carries on after SIGKILL'() {
        let hasCarriedOn = false;
        const scene = await install({ isReady: () => hasCarriedOn });
        const killed = scene.start();
        await scene.untilPartIsMarked(killed);
        killed.kill('SIGKILL');
        await killed.done;
        await api.delete(scene.operator);
        const run = scene.start();
        await run.untilOutput('Child/part');
        hasCarriedOn = true;
        await scene.expectPodOutlivesPart(run);
      },
    }));
}
