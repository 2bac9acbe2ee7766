import { existsSync } from 'node:fs';
import { copyFile, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { parse } from 'yaml';
import {
  ClusterRole,
  ConfigMap,
  Deployment,
  PROGRAM,
  Secret,
  Service,
  customType,
  useCluster,
  waitFor,
} from '../support/index.js';
import { HOSTILE, UNSAFE, expectValid, parseEvents } from '../support/schemas.js';
import { hasStalled, timeOutWhen } from '../support/timeouts.js';

const Database = customType('db.example.com', 'Database');
const STUCK = 'db.example.com/snapshot';
const FORMATS = ['tree', 'wide', 'json', 'yaml', 'name', 'dot', 'mermaid', 'jsonl'];
const PASSWORD = 'correct-horse-battery';
const ENCODED = Buffer.from(PASSWORD).toString('base64');

describe('output', () => {
  const cluster = useCluster({ crds: [Database] });
  const { api } = cluster;

  async function tree(finalizers) {
    const namespace = await cluster.namespace();
    const root = await api.create(Database('orders', { namespace }));
    const other = await api.create(Database('billing', { namespace }));
    const annotations = {
      'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify({ data: { password: ENCODED } }),
      note: PASSWORD,
    };
    const secret = await api.create(
      Secret('login', { controller: root, annotations, finalizers, data: { password: ENCODED } }),
    );
    await api.create(ConfigMap('shared', { owners: [root, other] }));
    return { namespace, members: [secret, root], args: `database orders -n ${namespace}` };
  }

  const run = async (args, options) => expectSafe(await cluster.run(args, options));
  const stall = async (args, options) =>
    expectSafe(await timeOutWhen(cluster, `${args} --yes --stall-after 500ms`, hasStalled, options));

  function expectSafe(result) {
    expect(result.output).not.to.include(PASSWORD).and.not.to.include(ENCODED).and.not.to.match(UNSAFE);
    return result;
  }

  const brief = ({ objects }) =>
    objects.map(({ name, action, wave, outcome }) => [name, action, outcome ?? wave]);

  it('prints a plan in every format, on stdout alone', async () => {
    const { args, members, namespace } = await tree();
    const out = {};
    for (const format of FORMATS) {
      const { stdout, stderr } = await run(`${args} --dry-run -o ${format}`, { exit: 0 });
      expect(stderr).to.equal('');
      out[format] = stdout;
    }
    const document = expectValid('document', JSON.parse(out.json));
    expect(document).to.include({ kind: 'Plan', server: cluster.server });
    expect(brief(document)).to.deep.equal([
      ['login', 'delete', 1],
      ['orders', 'delete', 2],
      ['shared', 'keep', undefined],
    ]);
    expect(parse(out.yaml)).to.deep.equal(document);
    expect(parseEvents(out.jsonl).map((event) => event.document)).to.deep.equal([document]);
    expect(out.tree).to.match(/^Context .*\n[^]*keep +└─ ConfigMap\/shared +also owned by Database\/billing/);
    expect(out.tree).not.to.include('held');
    expect(out.wide).to.match(/Database\/orders +named; held/);
    expect(out.dot).to.include('n0 [label="Database/orders\\nwave 2"]').and.include('n0 -> n1;');
    expect(out.mermaid)
      .to.match(/^flowchart/)
      .and.include('n0 --> n1')
      .and.include('n0 -.-> n2');

    const names = out.name.trim().split('\n');
    expect(names).to.have.length(2);
    expect(
      (await cluster.kubectl(['get', '-n', namespace, '-o', 'name', ...names], { exit: 0 })).stdout,
    ).to.equal(out.name);
    expect(await Promise.all(members.map(api.get))).to.deep.equal(members);
  });

  it('names the workloads, Services and Secrets of a Namespace on one screen', async () => {
    const namespace = await cluster.namespace();
    const names = Array.from({ length: 14 }, (_, i) => `app-${i}`);
    await api.createAll(
      names.flatMap((name) => [
        Deployment(name, { namespace }),
        Service(name, { namespace, spec: { selector: { app: name }, ports: [{ port: 80 }] } }),
        Secret(`${name}-key`, { namespace }),
      ]),
    );
    const made = async () =>
      (await cluster.kubectl(`get pods,endpoints,endpointslices -n ${namespace} -o name`)).stdout;
    await waitFor(async () => (await made()).match(/app-/g)?.length === 42, 'the Pods and the endpoints');

    const { output } = await cluster.terminal(`namespace ${namespace} --dry-run`).done;

    const lines = output.slice(output.indexOf('Context')).trimEnd().split('\n');
    expect(lines.length, output).to.be.at.most(30);
    expect(lines.filter((line) => line.length > 80)).to.deep.equal([]);
    expect(output)
      .to.match(/Deployment × 14: app-0, app-1, .*\n.*with 14 ReplicaSets and 14 Pods/)
      .and.match(/Service × 14: app-0, .*\n.*with (?=.*14 Endpoints)(?=.*14 EndpointSlices)/)
      .and.include('Secret × 14: app-0-key, ')
      .and.not.match(/rule|held|order:|kube-root-ca|ServiceAccount/);
  });

  it('prints a diagnosis once for one reader, and on stdout too where that is read alone', async () => {
    const stop = async (options) => stall((await tree([STUCK])).args, options);
    const [apart, joined] = await Promise.all([
      stop(),
      stop({ command: ['/bin/sh', '-c', 'exec node "$0" "$@" 2>&1', PROGRAM] }),
    ]);
    for (const text of [apart.stderr, apart.stdout, joined.stdout])
      expect(text.match(/^ {2}Cause /gm), text).to.have.length(1);
    expect(apart.stdout).to.include(`terminating Secret/login: stuck on finalizer ${STUCK}`);
  });

  it('prints a line for the root on stderr, and the result on stdout', async () => {
    const { args, members } = await tree();
    const { json, stderr } = await run(`${args} --yes -o json`, { exit: 0 });
    expect(expectValid('document', json)).to.include({ kind: 'Result', ending: 'verified' });
    expect(brief(json)).to.deep.equal([
      ['login', 'delete', 'gone'],
      ['orders', 'delete', 'gone'],
      ['shared', 'keep', 'kept'],
    ]);
    expect(stderr).to.match(/to delete, 1 kept.\n\n +[\d.]+s gone +Database\/orders\n\n/);
    expect(await api.remaining(members)).to.deep.equal([]);
  });

  it('prints a line for each change with -o wide', async () => {
    const { stderr } = await run(`${(await tree()).args} --yes -o wide`, { exit: 0 });
    expect(stderr).to.match(/held +Database\/orders\n[^]*gone +Secret\/login\n[^]*gone +Database\/orders\n/);
  });

  it('reports a stall as a result, an explanation and a stream of events', async () => {
    const { args, members } = await tree([STUCK]);
    const stopped = await stall(`${args} -o yaml`);
    const result = expectValid('document', parse(stopped.stdout));
    expect(result.objects[0])
      .to.include({ name: 'login', outcome: 'stuck', state: 'terminating' })
      .and.nested.include({ 'diagnosis.finalizer': STUCK });
    for (const [index, { metadata }] of (await Promise.all(members.map(api.get))).entries()) {
      expect(result.objects[index].deletionTimestamp).to.equal(metadata.deletionTimestamp);
      expect(result.objects[index].finalizers).to.deep.equal(metadata.finalizers);
    }
    expect(stopped.stderr.match(/^ {2}Cause /gm), 'the diagnosis').to.have.length(1);
    expect(result.held.map(({ name }) => name)).to.deep.equal(['orders']);
    expect(stopped.stderr).to.include(result.commands.carryOn).and.include(result.commands.release);

    const { json } = await run(`${args} --explain -o json`, { exit: 0 });
    expect(expectValid('document', json).kind).to.equal('Explanation');
    expect(json.objects[0]).to.nested.include({ name: 'login', 'diagnosis.finalizer': STUCK });
    expect((await run(`${args} --explain`, { exit: 0 })).stdout).to.match(
      /Secret\/login has waited \d+s on finalizer/,
    );

    const streaming = cluster.start(`${args} --yes -o jsonl`, { exit: 0 });
    await streaming.until(() => streaming.seen.stdout.includes('"type":"plan"'));
    await api.removeFinalizer(members[0], STUCK);
    const events = parseEvents((await streaming.done).stdout);
    expect(events.filter(({ type }) => type === 'gone').map(({ object }) => object.name)).to.deep.equal([
      'login',
      'orders',
    ]);
    expect(events.at(-1).document).to.include({ kind: 'Result', ending: 'verified' });
  });

  it('lists a strip, whose copy alone has the data of a Secret', async () => {
    const { args } = await tree([STUCK]);
    const { json } = await run(`${args} --yes --strip-finalizer ${STUCK} --strip-after 1s -o json -v 9`, {
      exit: 0,
    });
    const [strip] = expectValid('document', json).strips;
    expect(strip).to.nested.include({ finalizer: STUCK, 'object.name': 'login' });
    expect(parse(await readFile(strip.savedTo, 'utf8')).data).to.deep.equal({ password: ENCODED });
  });

  it("removes a strip's copy after 7 days, on a run that deletes nothing too", async () => {
    const { args } = await tree([STUCK]);
    const { json, home } = await run(`${args} --yes --strip-finalizer ${STUCK} --strip-after 0s -o json`, {
      exit: 0,
    });
    const { savedTo } = json.strips[0];
    const aged = (days) =>
      savedTo.replace(
        /\d{8}T\d{6}Z/,
        new Date(Date.now() - days * 86_400_000).toISOString().replace(/[-:]|\.\d+/g, ''),
      );
    const copies = [aged(7.1), aged(6.9), join(dirname(savedTo), 'my-notes.yaml')];
    for (const path of copies) await copyFile(savedTo, path);

    await run('--explain -n default', { home, exit: 0 });
    expect([savedTo, ...copies].map(existsSync)).to.deep.equal([true, false, true, true]);
  });

  it('shows hostile names, owners and annotations as text', async () => {
    const root = await api.create(
      ClusterRole('hostile', { annotations: { 'safe-delete.dev/protect': 'true', note: HOSTILE } }),
    );
    const child = await api.create(ClusterRole(HOSTILE, { controller: root, finalizers: [STUCK] }));
    const stranger = await api.create(ClusterRole(`other${HOSTILE}`));
    await api.create(ClusterRole('shared', { owners: [root, stranger] }));
    const forged = /^0 objects gone/m;

    for (const format of ['tree', 'name', 'dot', 'mermaid']) {
      const { output } = await run(`clusterrole hostile --dry-run -o ${format}`, { exit: 0 });
      expect(output).to.include('u001b').and.not.to.match(forged);
    }
    const flags = `--yes --allow protected --stall-after 200ms --strip-finalizer ${STUCK} --strip-after 1s -o json`;
    const { json, stderr } = await run(`clusterrole hostile ${flags}`, { exit: 0 });
    expect(json.objects[0]).to.include({ name: HOSTILE, outcome: 'gone' });
    expect(stderr).not.to.match(forged);
    expect(await api.remaining([root, child])).to.deep.equal([]);
    expect((await run(['clusterrole', `othe${HOSTILE}`], { exit: 1 })).stderr).not.to.match(forged);
  });

  it('finishes a run whose stdout and stderr have been closed', async () => {
    const { args, members } = await tree();
    const program = cluster.start(`${args} --yes -o jsonl`, { exit: 0, ownProcess: true });
    program.child.stdout.destroy();
    program.child.stderr.destroy();
    await program.done;
    expect(await api.remaining(members)).to.deep.equal([]);
  });

  it('gives a slow pipe all of a large plan, and fails where a plan cannot be written', async () => {
    const { args, members } = await tree();
    const name = (i) => `${'x'.repeat(240)}-${i}`;
    await api.createAll(
      Array.from({ length: 250 }, (_, i) => ConfigMap(name(i), { controller: members[1] })),
    );
    const through = (script) => ({ command: ['/bin/sh', '-c', `node "$0" "$@" ${script}`, PROGRAM] });

    const { home } = await run(
      `${args} --dry-run -o json`,
      through('| { dd bs=1 count=1; sleep 1; cat; } > plan 2> log'),
    );
    const text = await readFile(join(home, 'plan'), 'utf8');
    expect(text.length).to.be.above(2 * 65_536);
    expect(JSON.parse(text).objects).to.have.length(253);

    const { stderr } = await run(`${args} --dry-run`, { ...through('1< "$0"'), exit: 1 });
    expect(stderr).to.match(/^error: The plan could not be written to stdout/);
  });
});
