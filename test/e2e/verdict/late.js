import { expect } from 'chai';
import {
  concurrently,
  ConfigMap,
  customType,
  Deployment,
  grant,
  isMarked,
  Job,
  Namespace,
  Pod,
  podTemplate,
  Role,
  RoleBinding,
  Secret,
  ServiceAccount,
} from '../../support/index.js';
import { DEADLINE, expectUnmarked } from '../../support/outcomes.js';
import { App, CLEAN_UP, manifest, Part, reading } from './scene.js';

export const title = 'what appears in mid-run';

export function tests(cluster) {
  const { api } = cluster;

  /** Lets `change` happen while the run waits for a Part's finalizer. Gives the finished run. */
  async function whileWaiting(part, args, change) {
    const run = cluster.start(
      `${args} -n ${part.metadata.namespace} --yes --stall-after 2s -o jsonl ${DEADLINE}`,
    );
    await run.until(async () => isMarked(await api.get(part)));
    await change();
    // A run relies on a read for a second. By the stall it has read every type again.
    await run.untilOutput(/"type":"(stalled|result)"/);
    await api.removeFinalizer(part, CLEAN_UP);
    return run.done;
  }

  it('stops before it deletes what has come into use, unless that is allowed or harmless', () => {
    const optional = { volumes: [{ name: 'settings', configMap: { name: 'settings', optional: true } }] };
    const reader = (namespace) => api.create(Pod('reader', { namespace, spec: reading('settings') }));
    const edit = (namespace) =>
      api.patch(Deployment('idle', { namespace }), {
        spec: { template: podTemplate('idle', reading('settings')) },
      });
    const variants = {
      'a new Pod': [reader, '', 'Pod/reader'],
      'an edited Deployment': [edit, '', 'Deployment/idle'],
      allowed: [reader, '--allow=in-use'],
      optional: [(namespace) => api.create(Pod('reader', { namespace, spec: optional })), ''],
      unrelated: [(namespace) => api.create(Pod('reader', { namespace, spec: reading('other') })), ''],
    };
    return concurrently(variants, async ([change, flag, user]) => {
      const namespace = await cluster.namespace();
      const app = await api.create(App('shop', { namespace }));
      const [part, settings] = await api.createAll([
        Part('db', { controller: app, finalizers: [CLEAN_UP] }),
        ConfigMap('settings', { controller: app }),
        Deployment('idle', { namespace, spec: { replicas: 0 } }),
      ]);
      const { code, output } = await whileWaiting(part, `apps.shop.example.com shop ${flag}`, () =>
        change(namespace),
      );
      expect(code, output).to.equal(user ? 4 : 0);
      if (!user) return expect(await api.remaining([app, settings])).to.deep.equal([]);
      expect(output).to.match(new RegExp(`ConfigMap/settings\\s+is\\s+used\\s+by\\s+${user}`));
      await expectUnmarked(api, settings);
    });
  });

  it("tells a finalizer's Job from somebody's Secret in a manifest's Namespace, and notices a new protection", () => {
    const protect = (namespace) =>
      api.patch(Namespace(namespace), { metadata: { annotations: { 'safe-delete.dev/protect': 'true' } } });
    const variants = {
      job: [(namespace) => api.create(Job('clean-up', { namespace })), 0],
      secret: [(namespace) => api.create(Secret('theirs', { namespace })), 4],
      protection: [protect, 4],
    };
    return concurrently(variants, async ([change, exit], name) => {
      const namespace = await cluster.namespace();
      const objects = [
        Part('db', { namespace, finalizers: [CLEAN_UP] }),
        ConfigMap('settings', { namespace }),
      ];
      const [part, settings] = await api.createAll(objects);
      const file = manifest(name === 'protection' ? objects : [Namespace(namespace), ...objects]);
      const { code, output } = await whileWaiting(part, `-f ${file}`, () => change(namespace));
      expect(code, output).to.equal(exit);
      if (exit === 4) await expectUnmarked(api, settings);
    });
  });

  it("stops before it deletes somebody's new instance with its CRD, or that one's operator", () =>
    concurrently({
      async instance() {
        const Order = customType('late.example.com', 'Order');
        await cluster.install([Order]);
        const namespace = await cluster.namespace();
        const first = await api.create(Order('first', { namespace, finalizers: [CLEAN_UP] }));
        const late = Order('late', { namespace });
        const run = await whileWaiting(first, 'order/first crd/orders.late.example.com', () =>
          api.create(late),
        );
        expect(run.code, run.output).to.equal(4);
        await expectUnmarked(api, late, Order.crd);
      },
      async operator() {
        const namespace = await cluster.namespace();
        const rules = [{ apiGroups: [Part.group], resources: ['parts', 'parts/status'], verbs: ['*'] }];
        const template = podTemplate('operator', { serviceAccountName: 'operator' });
        const [part, operator] = await api.createAll([
          Part('db', { namespace, finalizers: [CLEAN_UP] }),
          Deployment('operator', { namespace, spec: { template } }),
          Role('operator', { namespace, rules }),
          ServiceAccount('operator', { namespace }),
          RoleBinding('operator', {
            namespace,
            ...grant(Role('operator'), ServiceAccount('operator', { namespace })),
          }),
        ]);
        const late = Part('late', { namespace, finalizers: [CLEAN_UP] });
        const run = await whileWaiting(part, 'part/db deploy/operator', () => api.create(late));
        expect(run.code, run.output).to.equal(4);
        await expectUnmarked(api, operator);
      },
    }));
}
