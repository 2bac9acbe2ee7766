import { join } from 'node:path';
import { writeFileSync } from 'node:fs';
import { expect } from 'chai';
import { findHelms, writeChart } from '../../support/helm.js';
import {
  ClusterRole,
  ConfigMap,
  customType,
  Deployment,
  KEYS,
  Role,
  Secret,
  Service,
  ServiceAccount,
} from '../../support/index.js';
import { DEADLINE } from '../../support/outcomes.js';
import { times } from '../../support/plan-values.js';
import { expectValid } from '../../support/schemas.js';
import { scratchDirectory } from '../../support/scratch.js';

export const title = 'what is shown of many objects';

const KEEP = { annotations: { 'helm.sh/resource-policy': 'keep' } };

/** The words of the commands that follow `heading`, as a shell would read them. */
export function commandsAfter(heading, text) {
  const rest = text.slice(text.indexOf(heading)).split('\n\n')[0].replaceAll('\\\n', '');
  return [...rest.matchAll(/kubectl safe-delete (.*)/g)].map(([, words]) => words.replace(/ +/g, ' '));
}

export function tests(cluster) {
  const { api } = cluster;
  let helm;
  before(async () => (helm = await findHelms(cluster)));

  async function install(templatesFor) {
    const namespace = await cluster.namespace();
    await helm[4](`install shop ${writeChart(templatesFor(namespace))} -n ${namespace}`);
    return namespace;
  }

  /** From the first line of the plan to the question. */
  async function screenOf(args, question) {
    const terminal = cluster.terminal(args);
    await terminal.untilOutput(question);
    const text = terminal.output();
    terminal.type(`no${KEYS.enter}`);
    await terminal.done;
    return text.slice(text.indexOf('Context '));
  }

  it('fits a large release on a screen, and says each thing once in a log', async () => {
    const namespace = await install((unique) => [
      ...[ConfigMap, Secret, ServiceAccount, Role, Service].flatMap((build) =>
        times(8, (index) => build(`shop-part-${index}`)),
      ),
      ...times(4, (index) =>
        Service(`${unique}-${'metrics-'.repeat(5)}${index}`, { namespace: 'kube-system' }),
      ),
      ...times(3, (index) => Deployment(`shop-${index}`)),
      ...times(4, (index) => Secret(`licence-${index}`, KEEP)),
    ]);
    const args = `--helm shop -n ${namespace} ${DEADLINE}`;

    const screen = await screenOf(args, 'Type "shop"');
    expect(screen.split('\n'), screen).to.have.length.at.most(24);
    for (const line of screen.split('\n')) expect(line).to.have.length.at.most(80);
    expect(screen)
      .to.match(/Deployment × 3: shop-0, shop-1, shop-2/)
      .and.match(/keep +Secret × 4: licence-0.*annotated helm.sh\/resource-policy/)
      .and.match(/Protected\n[^]*The same goes\s+for\s+3\s+more/)
      .and.not.include('in the release');
    expect(screen.match(/Context /g)).to.have.length(1);
    expect((await cluster.run(`${args} --dry-run -o wide`)).stdout).to.include('ConfigMap/shop-part-7');

    const { stderr, stdout } = await cluster.run(`${args} --yes --allow=protected`, { exit: 0 });
    expect(
      [...stderr.matchAll(/^ +[\d.]+s (?!joined|waiting)(.*)/gm)].map(([, line]) => line),
    ).to.have.members(
      ['ConfigMap × 8', 'Secret × 8', 'ServiceAccount × 8', 'Role × 8', 'Service × 12', 'Deployment × 3'].map(
        (what) => `gone      ${what}`,
      ),
    );
    const [command, ...more] = commandsAfter('What stays', stdout);
    expect(more).to.deep.equal([]);
    await cluster.run(`${command} --yes`, { exit: 0 });
    expect(await api.list(Secret, { namespace })).to.deep.equal([]);
  });

  it("raises no alarm over a chart's own roles and headless Services in kube-system", async () => {
    const system = { namespace: 'kube-system' };
    const parts = (unique) => [
      Role(unique, system),
      Service(unique, { ...system, spec: { clusterIP: 'None' } }),
    ];
    const [plain, more] = [
      await install(parts),
      await install((unique) => [...parts(unique), ConfigMap(unique, system)]),
    ];

    await cluster.run(`--helm shop -n ${plain} --yes ${DEADLINE}`, { exit: 0 });
    const { json } = await cluster.run(`--helm shop -n ${more} --yes -o json`, { exit: 3 });
    await cluster.run(`role ${more} -n kube-system --yes`, { exit: 3 });

    expect(await api.remaining(parts(plain))).to.deep.equal([]);
    expect(json.hazards.map(({ message }) => message)).to.deep.equal([
      `ConfigMap/${more} is in kube-system, which runs the cluster`,
    ]);
  });

  it('asks for the name of what is at risk, and not that of the first root', async () => {
    const types = ['Alert', 'Monitor', 'Rule'].map((kind) => customType('watch.example.com', kind));
    const file = join(scratchDirectory('crds'), 'crds.json');
    writeFileSync(
      file,
      JSON.stringify({ apiVersion: 'v1', kind: 'List', items: types.map(({ crd }) => crd) }),
    );
    await api.createAll(types.map(({ crd }) => crd));
    const namespace = await cluster.namespace();
    for (const [index, word] of [
      [1, 'monitors.watch.example.com'],
      [2, 'watch.example.com'],
    ]) {
      await api.create(types[index]('mine', { namespace }));
      expect(await screenOf(`-f ${file}`, 'to go on')).to.include(`Type "${word}"`);
    }
    await cluster.run(`-f ${file} --yes --allow=in-use`, { exit: 0 });
  });

  describe('a Namespace that holds a release', () => {
    const outsideOf = (unique, elsewhere) => [ClusterRole(unique), Service(unique, { namespace: elsewhere })];

    async function scene() {
      const elsewhere = await cluster.namespace();
      const namespace = await install((unique) => [
        ConfigMap('settings'),
        ClusterRole(`${unique}-kept`, KEEP),
        ...outsideOf(unique, elsewhere),
      ]);
      return { namespace, elsewhere, outside: outsideOf(namespace, elsewhere) };
    }

    it('names the release and its orphans, with an uninstall that works', async () => {
      const { namespace, elsewhere, outside } = await scene();
      const { stdout } = await cluster.run(`ns ${namespace} --dry-run --yes --strict`, { exit: 0 });
      expect(stdout).to.include(`Orphans 2 objects of Helm release shop, whose records go
  ClusterRole/${namespace}
  Service/${namespace} in ${elsewhere}
  Uninstall it first: `);
      await cluster.run(`${commandsAfter('Orphans', stdout)[0]} --yes --keep-history`, { exit: 0 });
      expect(await api.remaining(outside)).to.deep.equal([]);
      expect((await cluster.run(`ns ${namespace} --dry-run`)).stdout).not.to.include('Orphans');
    });

    it('goes all the same, and gives a command for the orphans', async () => {
      const { namespace, outside } = await scene();
      const { json, stderr } = await cluster.run(`ns ${namespace} --yes -o json ${DEADLINE}`, { exit: 0 });
      expect(expectValid('document', json).orphans[0]).to.include({ release: 'shop', namespace });
      expect(json.orphans[0].objects.map(({ kind }) => kind)).to.deep.equal(['ClusterRole', 'Service']);
      expect(await api.remaining(outside)).to.have.length(2);
      for (const command of commandsAfter('Orphaned', stderr))
        await cluster.run(`${command} --yes`, { exit: 0 });
      expect(await api.remaining(outside)).to.deep.equal([]);
    });
  });
}
