import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { startFaultProxy } from '../support/fault-proxy.js';
import * as faults from '../support/faults.js';
import { findHelms, hook, writeChart } from '../support/helm.js';
import {
  concurrently,
  ConfigMap,
  customType,
  ensure,
  KEYS,
  Namespace,
  scratchDirectory,
  Secret,
  useCluster,
  waitFor,
} from '../support/index.js';
import * as oneObject from './scans/one-object.js';

const Owner = customType('scans.example.com', 'Owner');
const Task = customType('scans.example.com', 'Task');
const Doomed = customType('scans.example.com', 'Doomed');
const CLEAN_UP = 'scans.example.com/clean-up';
const finalizers = [CLEAN_UP];

describe('the load on the server', () => {
  const cluster = useCluster({ crds: [Owner, Task, Doomed] });
  const { api } = cluster;

  /** Every scan lists this type, which no test has a member of. */
  const scansOf = (proxy) => proxy.matching({ verb: 'list', resource: 'podtemplates' }).length;
  const run = (proxy, args) => cluster.run(`${args} --yes`, { kubeconfig: proxy.kubeconfig, exit: 0 });

  /** Each link is marked only once the one below it has gone, so no two can share a read. */
  async function chain(namespace, length) {
    const links = [await api.create(Owner('link-0', { namespace, finalizers }))];
    while (links.length < length)
      links.push(
        await api.create(Owner(`link-${links.length}`, { owners: [links.at(-1)], namespace, finalizers })),
      );
    return links;
  }

  it('is whole lists, which leave no data behind, where a gateway refuses metadata alone', () => {
    const unknownKind = 'no kind "PartialObjectMetadataList" is registered for version "meta.k8s.io/v1"';
    const refusals = {
      406: faults.refuse(406, 'NotAcceptable'),
      400: faults.errorPage(400),
      500: faults.refuse(500, 'InternalError', unknownKind),
    };
    return concurrently(refusals, async (refusal) => {
      const namespace = await cluster.namespace();
      const root = await api.create(Owner('root', { namespace }));
      const data = { password: btoa('never-to-be-kept') };
      const secret = await api.create(Secret('login', { controller: root, data }));
      const proxy = await startFaultProxy(cluster);
      const wantsMetadata = ({ headers }) => headers.accept.includes('PartialObjectMetadata');
      proxy.inject(wantsMetadata, refusal, Infinity);
      const plan = join(scratchDirectory('plan'), 'plan.json');

      const saving = await run(proxy, `owner root -n ${namespace} --strict --save-plan ${plan} -o json -v=9`);
      expect(saving.output + readFileSync(plan, 'utf8'))
        .to.include(secret.metadata.uid)
        .and.not.include(data.password);
      proxy.requests.length = 0;
      await run(proxy, `owner root -n ${namespace} --strict`);
      expect(await api.remaining([root, secret])).to.deep.equal([]);
      expect(proxy.matching({ resource: 'secrets' }).filter(wantsMetadata)).to.have.length(1);
    });
  });

  it('is at most four scans, however the owners finish', () =>
    concurrently({
      async 'each long after the last has gone'() {
        const [namespace, proxy] = await Promise.all([cluster.namespace(), startFaultProxy(cluster)]);
        const root = await api.create(ConfigMap('root', { namespace }));
        const owners = [];
        for (let n = 0; n < 5; n++) {
          owners.push(await api.create(Owner(`${n}`, { controller: root, finalizers })));
          await api.create(Secret(`${n}`, { controller: owners[n] }));
        }
        const isNext = async ({ metadata: { name } }) =>
          name === '0' || !(await api.exists(owners[name - 1]));
        await cluster.finalizer(Owner, CLEAN_UP, isNext, { namespace, watches: [Owner] });

        await run(proxy, `configmap root -n ${namespace} --stall-after 2s`);

        expect(scansOf(proxy)).to.be.within(2, 4);
        expect(await api.remaining([root, ...owners])).to.deep.equal([]);
      },

      async 'in Namespaces that become empty one by one'() {
        const proxy = await startFaultProxy(cluster);
        const namespaces = [];
        for (let n = 0; n < 4; n++) {
          const namespace = await cluster.namespace(`batch-${n}`);
          const owner = await api.create(Owner('owner', { namespace, finalizers }));
          await api.create(Secret('secret', { controller: owner }));
          const isNext = async () =>
            n === 0 || !(await api.exists(Owner('owner', { namespace: `batch-${n - 1}` })));
          await cluster.finalizer(Owner, CLEAN_UP, isNext, { namespace });
          namespaces.push(namespace);
        }

        await run(proxy, `namespace ${namespaces.join(' ')}`);

        expect(scansOf(proxy)).to.be.within(3, 4);
        expect(await api.remaining(namespaces.map((name) => Namespace(name)))).to.deep.equal([]);
      },
    }));

  it('is four scans with a prompt, a backup and a hook, and then only a Namespace is listed', async () => {
    const [namespace, proxy, helm] = await Promise.all([
      cluster.namespace(),
      startFaultProxy(cluster),
      findHelms(cluster),
    ]);
    const chart = writeChart([Namespace('annex'), ConfigMap('notice', hook('pre-delete'))]);
    await helm[4](`install shop ${chart} -n ${namespace}`);
    const backup = scratchDirectory('backup');

    const terminal = cluster.terminal(`--helm shop -n ${namespace} --backup ${backup} --allow=in-use`, {
      kubeconfig: proxy.kubeconfig,
    });
    await terminal.untilOutput('(y/N)');
    await api.create(Secret('during-prompt', { namespace: 'annex' }));
    terminal.type(`y${KEYS.enter}`);
    const { code, output } = await terminal.done;

    expect(code, output).to.equal(0);
    const lists = proxy.matching({ verb: 'list', resource: 'podtemplates' });
    expect(lists.map((list) => list.namespace ?? 'all')).to.eql(['all', 'all', 'all', 'annex', 'all']);
    expect(readFileSync(join(backup, 'originals.jsonl'), 'utf8')).to.include('during-prompt');
    expect(await api.exists(Namespace('annex'))).to.equal(false);
  });

  it('does not grow by a scan with each diagnosis of a slow owner', async () => {
    const [namespace, proxy] = await Promise.all([cluster.namespace(), startFaultProxy(cluster)]);
    const root = await api.create(ConfigMap('slow', { namespace, finalizers }));
    await api.create(Secret('secret', { controller: root }));
    // Each diagnosis tries the finalizer's removal as a dry run.
    const isTrial = ({ verb, dryRun, body }) =>
      verb === 'patch' && dryRun && body.some(({ op }) => op === 'remove');
    await cluster.finalizer(ConfigMap, CLEAN_UP, () => proxy.matching(isTrial).length > 3, { namespace });

    await run(proxy, `configmap slow -n ${namespace} --stall-after 1s`);

    expect(scansOf(proxy)).to.be.within(2, 4);
  });

  it('leaves an owner in place for what its finalizer makes once the scans are used up', () =>
    concurrently(
      { 'found by a watch': false, 'found by a list, where it may not be watched': true },
      async (isRefused) => {
        const [namespace, proxy] = await Promise.all([cluster.namespace(), startFaultProxy(cluster)]);
        const watchOfTasks = { verb: 'watch', resource: Task.plural };
        if (isRefused) proxy.inject(watchOfTasks, faults.refuse(403, 'Forbidden'), Infinity);
        const [root] = await chain(namespace, 6);
        const late = Task('late', { controller: root, finalizers });
        const makeTask = async ({ metadata }) =>
          void (metadata.uid === root.metadata.uid && (await ensure(api, late)));
        await cluster.finalizer(Owner, CLEAN_UP, makeTask, { namespace, takesMs: 0 });
        const tasks = await cluster.finalizer(Task, CLEAN_UP, { namespace, needs: [root] });

        await run(proxy, `owner link-0 -n ${namespace}`);

        expect(scansOf(proxy)).to.equal(4);
        expect(proxy.matching({ verb: 'watch', resource: 'podtemplates' })).to.have.length(1);
        expect(proxy.matching({ verb: 'delete', resource: Task.plural })).not.to.have.length(0);
        expect(tasks.stranded).to.deep.equal([]);
        expect(await api.remaining([root, late])).to.deep.equal([]);
      },
    ));

  it('lists the type of a CRD straight before it is marked, although the scans are used up', async () => {
    const [namespace, proxy] = await Promise.all([cluster.namespace(), startFaultProxy(cluster)]);
    const [root] = await chain(namespace, 4);
    await api.create(Doomed('instance', { controller: root }));
    await cluster.finalizer(Owner, CLEAN_UP, { namespace, takesMs: 0 });

    await run(proxy, `owner/link-0 crd/${Doomed.crd.metadata.name} -n ${namespace}`);

    const mark = proxy.matching({ verb: 'delete', resource: 'customresourcedefinitions', dryRun: false })[0];
    const lastWrite = proxy
      .matching({ verb: ['delete', 'patch'], resource: [Owner.plural, Doomed.plural] })
      .at(-1);
    const between = ({ at }) => at > lastWrite.at && at < mark.at;
    const listed = proxy.matching({ verb: 'list' }).filter(between);
    expect(listed.map(({ resource }) => resource))
      .to.include(Doomed.plural)
      .and.not.include('podtemplates');
    expect(scansOf(proxy)).to.equal(4);
  });

  it('finds a member of a type that was installed after the plan', async () => {
    const Fresh = customType('fresh.example.com', 'Fresh');
    const [namespace, proxy] = await Promise.all([cluster.namespace(), startFaultProxy(cluster)]);
    const root = await api.create(ConfigMap('root', { namespace }));
    await api.create(ConfigMap('child', { controller: root }));
    const late = Fresh('late', { controller: root });
    const install = async () => {
      await cluster.install([Fresh]);
      await api.create(late);
    };
    proxy.inject({ verb: 'delete', dryRun: false }, faults.after(install));

    await run(proxy, `configmap root -n ${namespace}`);

    expect(await api.exists(late)).to.equal(false);
  });

  describe('of one object', () => oneObject.tests(cluster));

  describe('over HTTP/2', () => {
    /** Deletes two objects. Its lists get no answer until `count` of them are in flight. Gives the most that were. */
    async function mostInFlight(count, flags = '') {
      const namespace = await cluster.namespace();
      const proxy = await startFaultProxy(cluster);
      await api.create(ConfigMap('two', { controller: await api.create(ConfigMap('one', { namespace })) }));
      let [inFlight, most] = [0, 0];
      const hold = async ({ forward, begin, response }) => {
        most = Math.max(most, ++inFlight);
        await waitFor(() => most >= count, `${count} lists in flight`);
        const upstream = await forward();
        inFlight--;
        begin(upstream);
        upstream.pipe(response);
      };
      proxy.inject({ verb: 'list' }, hold, Infinity);
      await run(proxy, `configmap one -n ${namespace} ${flags}`);
      expect(proxy.connections).to.be.at.most(3);
      expect(scansOf(proxy)).to.equal(2);
      return most;
    }

    it('is a whole scan at once, unless --concurrency sets a limit', async () => {
      expect(await mostInFlight(50)).to.be.at.least(50);
      expect(await mostInFlight(3, '--concurrency 4')).to.be.at.most(4);
    });

    it('has the first scan under way before the root has been read, and the last before discovery', async () => {
      const namespace = await cluster.namespace();
      const proxy = await startFaultProxy(cluster);
      const root = await api.create(ConfigMap('one', { namespace }));
      await api.create(ConfigMap('two', { controller: root }));
      const afterScan = (count) =>
        faults.after(() => waitFor(() => scansOf(proxy) === count, `scan ${count}`));
      const hasDeleted = () => proxy.matching({ verb: 'delete', dryRun: false }).length > 0;
      const rules = [
        proxy.inject({ verb: 'get', name: 'one' }, afterScan(1), Infinity),
        proxy.inject(({ verb }) => verb === 'discover' && hasDeleted(), afterScan(2), Infinity),
      ];

      await run(proxy, `configmap one -n ${namespace}`);

      expect(rules.map(({ hits }) => hits)).to.deep.equal([1, 2]);
      expect(await api.exists(root)).to.equal(false);
    });
  });
});
