import { expect } from 'chai';
import { startFaultProxy } from '../support/fault-proxy.js';
import * as faults from '../support/faults.js';
import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  customType,
  grant,
  isHeld,
  Secret,
  useCluster,
} from '../support/index.js';
import { Backup, createSampleTree, Database } from '../support/sample-tree.js';

const Report = customType('reports.example.com', 'Report');

const isWrite = ({ verb, dryRun }) => ['delete', 'patch'].includes(verb) && !dryRun;
const identity = ({ verb, url, dryRun }) => `${verb} ${url.pathname} ${dryRun}`;

const OWN_PROCESS = { ownProcess: true };

/** Matches the first `times` of each distinct request that `match` accepts. */
function firstOfEach(match, times = 1) {
  const counts = new Map();
  return (request) => {
    if (!match(request)) return false;
    counts.set(identity(request), (counts.get(identity(request)) ?? 0) + 1);
    return counts.get(identity(request)) <= times;
  };
}

describe('a run through faults', () => {
  const cluster = useCluster({ crds: [Database, Backup, Report] });
  const { api } = cluster;
  let proxy;

  beforeEach(async () => {
    proxy = await startFaultProxy(cluster, { http2: false });
  });

  const start = (tree, more = '', exit = 0, options = undefined) =>
    cluster.start(`${tree.args} ${more}`, { kubeconfig: proxy.kubeconfig, exit, ...options });

  /** Gives the fault to every request that matches, and expects a clean teardown all the same. */
  async function survives(match, fault, more) {
    const tree = await createSampleTree(cluster);
    const rule = proxy.inject(match, fault, Infinity);
    await start(tree, more).done;
    expect(rule.hits).to.be.above(0);
    await tree.expectTornDown(proxy.requests);
  }

  /** Calls `disturb` while the run waits for a finalizer, and expects a clean teardown all the same. */
  async function survivesMidway(disturb, more, options) {
    const tree = await createSampleTree(cluster, { paused: true });
    const run = start(tree, more, 0, options);
    await run.until(tree.isWaiting);
    await disturb(tree, run);
    tree.resume();
    await run.done;
    await tree.expectTornDown(proxy.requests);
  }

  const inPlay = ({ verb, resource }) =>
    verb === 'discover' || ['databases', 'backups', 'secrets', 'configmaps'].includes(resource);

  describe('of requests', () => {
    it('waits as long as a 429 asks', async () => {
      await survives(
        firstOfEach(({ verb, name }) => verb === 'delete' && name.startsWith('shard')),
        faults.throttle(1),
      );

      const waits = proxy.matching({ status: 429 }).map((refused) => {
        const again = proxy.requests.find(
          (each) => each.at > refused.at && identity(each) === identity(refused),
        );
        return again.at - refused.at;
      });
      expect(Math.min(...waits)).to.be.at.least(1000);
    });

    it('rides out 5xx from the server and from a load balancer', async () => {
      proxy.inject(firstOfEach(inPlay), faults.refuse(500, 'InternalError'), Infinity);
      await survives(firstOfEach(isWrite), faults.errorPage(503));
    });

    it('rides out resets', () => survives(firstOfEach(inPlay), faults.reset));

    it('takes no part of a list for the whole', () =>
      survives(
        firstOfEach(({ verb }) => verb === 'list'),
        faults.truncate,
      ));

    it('asks again when a response never comes', async () => {
      const tree = await createSampleTree(cluster);
      const unanswered = [
        { verb: 'list', resource: 'secrets' },
        { verb: 'delete', name: 'nightly', dryRun: false },
      ];
      for (const match of unanswered) proxy.inject(match, faults.hang);

      // The limit applies to every request, so it is far above what one takes on a loaded machine.
      const run = start(tree, '--request-timeout=15s');

      for (const match of unanswered)
        await run.until(() => proxy.matching(match).length > 1, `a second ${match.verb}`);
      await run.done;
      await tree.expectTornDown(proxy.requests);
    });

    it('carries on when each write succeeds and its response is lost', () =>
      survives(isWrite, faults.loseResponse));

    it('spares a namesake that appears while the response to a delete is lost', async () => {
      const tree = await createSampleTree(cluster);
      let namesake;
      proxy.inject({ verb: 'delete', name: 'shard-1', dryRun: false }, async (exchange) => {
        (await exchange.forward()).resume();
        namesake = await api.create(ConfigMap('shard-1', { namespace: tree.namespace }));
        exchange.reset();
      });

      await start(tree).done;

      await tree.expectTornDown(proxy.requests);
      expect(await api.get(namesake)).to.deep.equal(namesake);
    });

    it('reads and writes again after a conflict', async () => {
      let edits = 0;
      const types = { databases: Database, backups: Backup, secrets: Secret, configmaps: ConfigMap };
      const edit = ({ resource, name, namespace }) =>
        api.update(
          types[resource](name, { namespace }),
          ({ metadata }) => (metadata.annotations = { edit: `${++edits}` }),
        );

      const isToMember = (request) => isWrite(request) && request.resource in types;
      await survives(firstOfEach(isToMember, 2), faults.after(edit));

      expect(proxy.matching({ verb: 'delete', status: 409 }).length).to.be.above(4);
    });

    it('lists again from the start when a continue token has expired', async () => {
      const rule = proxy.inject(({ url }) => url.searchParams.has('continue'), faults.expireToken, Infinity);
      await survives({ verb: 'list', resource: 'configmaps' }, faults.smallPages(2));
      expect(rule.hits).to.be.above(0);
    });

    it('finds members on every page', () => survives({ verb: 'list' }, faults.smallPages(2)));
  });

  describe('of watches', () => {
    const watches = { verb: 'watch' };

    it('resumes those that end', () => survives(watches, faults.endWatch()));

    it('loses no event that is cut in half', () => survives(watches, faults.endWatch({ midEvent: true })));

    it('notices one that has gone silent', () =>
      survives(
        firstOfEach(({ verb, resource }) => verb === 'watch' && resource === 'databases'),
        faults.silenceWatch,
      ));

    it('lists again when they expire with 410', () => survives(watches, faults.expireWatch));

    it('lists at intervals what cannot be watched', async () => {
      await survives(watches, faults.refuse(405, 'MethodNotAllowed'));
      expect(proxy.matching({ verb: 'get', resource: 'backups' }).length).to.be.below(5);
    });
  });

  describe('that last', () => {
    it('changes nothing when a type cannot be listed, and stops asking', async () => {
      const tree = await createSampleTree(cluster);
      const rule = proxy.inject({ verb: 'list', resource: 'backups' }, faults.errorPage(503), Infinity);

      const { stderr } = await start(tree, '', 3).done;

      expect(stderr).to.include('backups.db.example.com').and.include('blind-spots');
      expect(rule.hits).to.equal(7);
      await tree.expectUntouched();
    });

    for (const code of [404, 500]) {
      it(`keeps the holds when a delete keeps failing with ${code}, and finishes on the next run`, async () => {
        const tree = await createSampleTree(cluster);
        const rule = proxy.inject({ verb: 'delete', name: 'shard-1' }, faults.errorPage(code), Infinity);

        const { output } = await start(tree, '--stall-after=3s --timeout=60s', 4).done;

        expect(output).to.include('shard-1');
        expect(await api.exists(tree.shards[0])).to.equal(true);
        for (const owner of [tree.root, tree.settings]) expect(isHeld(await api.get(owner))).to.equal(true);
        rule.remove();
        await start(tree).done;
        await tree.expectTornDown(proxy.requests);
      });
    }

    it('stops on Ctrl-C while it retries a delete, and finishes on the next run', async () => {
      const tree = await createSampleTree(cluster);
      const rule = proxy.inject({ verb: 'delete', name: 'nightly' }, faults.reset, Infinity);
      const run = start(tree, '', 130);
      await run.until(() => rule.hits > 3);

      run.kill('SIGINT');
      await run.done;

      expect(await tree.isWaiting()).to.equal(false);
      expect(isHeld(await api.get(tree.root))).to.equal(true);
      rule.remove();
      await start(tree).done;
      await tree.expectTornDown(proxy.requests);
    });

    it('does not claim success when the closing read fails', async () => {
      const tree = await createSampleTree(cluster);
      const isLift = ({ op, path }) => op === 'remove' && path.startsWith('/metadata/finalizers/');
      const lifted = () =>
        proxy
          .matching({ verb: 'patch', name: 'orders', dryRun: false })
          .some(({ body }) => body.some(isLift));
      proxy.inject(
        ({ verb, resource }) => ['list', 'get'].includes(verb) && resource === 'configmaps' && lifted(),
        faults.refuse(403, 'Forbidden'),
        Infinity,
      );

      const { output } = await start(tree, '--stall-after=2s', 4).done;

      expect(output).to.include('Forbidden, by injection');
      await tree.expectTornDown(proxy.requests);
    });
  });

  describe('around it', () => {
    it('finishes when a CRD is removed in mid-run', async () => {
      const tree = await createSampleTree(cluster, { paused: true });
      const report = await api.create(Report('weekly', { controller: tree.backup }));
      const run = start(tree);
      await run.until(tree.isWaiting);

      await api.delete(Report.crd);
      await api.untilGone(Report.crd);
      tree.resume();

      await run.done;
      expect(await api.exists(report)).to.equal(false);
      await tree.expectTornDown(proxy.requests);
    });

    it('finishes beside another run on the same root, where neither can have a Lease', async () => {
      const tree = await createSampleTree(cluster, { paused: true });
      const isOwnLease = ({ resource, verb }) => resource === 'leases' && verb === 'create';
      proxy.inject(isOwnLease, faults.refuse(403, 'Forbidden'), Infinity);
      // Neither writes until both have planned.
      let firstWrites = 0;
      const { promise, resolve } = resolvers();
      const meet = faults.after(() => (++firstWrites === 2 ? resolve() : promise));
      proxy.inject((request) => isWrite(request) && request.name === 'orders', meet, 2);
      const runs = [start(tree), start(tree)];
      await runs[0].until(tree.isWaiting);
      tree.resume();

      await Promise.all(runs.map((run) => run.done));

      await tree.expectTornDown(proxy.requests);
    });

    it('finishes when its stdout is closed', () =>
      survivesMidway((_tree, run) => run.child.stdout.destroy(), '-o jsonl', OWN_PROCESS));

    it('changes nothing and prints no stack when nobody reads a dry run', async () => {
      const tree = await createSampleTree(cluster);
      const run = start(tree, '--dry-run -o json', 0, OWN_PROCESS);
      run.child.stdout.destroy();

      expect((await run.done).stderr).not.to.include('EPIPE');
      await tree.expectUntouched();
    });

    it('finishes when its stderr is closed too', () =>
      survivesMidway(
        (_tree, { child }) => [child.stdout, child.stderr].forEach((stream) => stream.destroy()),
        '',
        OWN_PROCESS,
      ));

    it('rides out an API server restart, directly and behind a load balancer', async () => {
      const trees = [
        await createSampleTree(cluster, { paused: true }),
        await createSampleTree(cluster, { paused: true }),
      ];
      const balancer = await startFaultProxy(cluster, { http2: false });
      const balance = (exchange) => exchange.pass().catch(() => faults.errorPage(502)(exchange));
      // The restart begins under a write, so that there is a request to retry as well as watches to resume.
      const { promise: stopped, resolve: stop } = resolvers();
      const pending = balancer.inject({ verb: 'delete', name: 'nightly' }, (exchange) =>
        stopped.then(() => balance(exchange)),
      );
      balancer.inject({}, balance, Infinity);
      // A starting server refuses this user, whose rights come from a binding, until it has read its roles.
      await api.create(ClusterRoleBinding('limited', grant(ClusterRole('cluster-admin'), 'limited')));
      const kubeconfig = cluster.writeKubeconfig({ server: balancer.server, user: 'limited' });
      const runs = [
        cluster.start(trees[0].args, { exit: 0 }),
        cluster.start(trees[1].args, { exit: 0, kubeconfig }),
      ];
      await runs[0].until(trees[0].isWaiting);
      await runs[1].until(() => pending.hits);

      await cluster.stopApiServer();
      stop();
      await runs[1].until(() => balancer.requests.some(({ url }) => url.pathname === '/livez'));
      await cluster.startApiServer();
      for (const tree of trees) await tree.resumeRecording().then(tree.resume);

      await Promise.all(runs.map((run) => run.done));
      for (const tree of trees) await tree.expectTornDown(balancer.requests);
    });
  });
});

function resolvers() {
  let resolve;
  const promise = new Promise((done) => (resolve = done));
  return { promise, resolve };
}
