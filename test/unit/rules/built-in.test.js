import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import Ajv from 'ajv';
import { expect } from 'chai';
import { packJsonSchema } from '../../../src/rules/schema.ts';
import { BUILT_IN as packs, builtInRules } from '../../support/built-in-packs.js';
import { blocksIn, membership, names, object, world } from './world.js';

const ROOT = fileURLToPath(new URL('../../..', import.meta.url));
const read = (path) => readFileSync(join(ROOT, path), 'utf8');

describe('the built-in packs', () => {
  const rules = builtInRules();

  it('fit the published schema, which is the one that the program checks', () => {
    const schema = JSON.parse(read('schemas/rule-pack.schema.json'));
    expect(schema, 'run: npx tsx scripts/rule-pack-schema.js').to.deep.equal(packJsonSchema());
    const fits = new Ajv({ strict: false }).compile(schema);
    for (const pack of packs) expect(fits(pack), JSON.stringify(fits.errors)).to.equal(true);
    expect(fits({ ...packs[0], passive: { lables: {} } })).to.equal(false);
  });

  const entriesOf = ({ rules = [], finalizers = [], views = [] }) => [...rules, ...finalizers, ...views];

  it('say where each rule comes from, at a tag or a commit', () => {
    const isPinned = ({ version }) => /\d\.\d|^[0-9a-f]{12,40}$|^v\d$/.test(version);
    const unsourced = packs.flatMap((pack) =>
      entriesOf(pack)
        .filter(({ source }) => !source || ![source].flat().every(isPinned))
        .map(({ name, kind }) => `${pack.name}/${name ?? kind}`),
    );
    expect(unsourced).to.deep.equal([]);
  });

  const rulesWhere = (test) =>
    packs.flatMap((pack) => (pack.rules ?? []).filter(test).map(({ name }) => `${pack.name}/${name}`));

  it('say whether what they destroy is stored data', () => {
    expect(rulesWhere(({ destroys }) => destroys && destroys.data === undefined)).to.deep.equal([]);
  });

  it('name the hazard that a block is, and never call it strict', () => {
    expect(rulesWhere(({ block }) => block?.severity === 'strict')).to.deep.equal([]);
  });

  it('are each in the manual, with a version that they were read against', () => {
    const rows = read('docs/packs.md').split('\n');
    for (const pack of packs) {
      const [, , against = ''] = rows.find((row) => row.startsWith(`| \`${pack.name}\` |`))?.split('|') ?? [];
      const versions = entriesOf(pack).flatMap(({ source }) => [source].flat().map(({ version }) => version));
      const isNamed = (version) => against.includes(version.replace(/^.*v(?=\d)/, ''));
      expect(versions.some(isNamed), pack.name).to.equal(true);
    }
  });

  it('are the only place that names an ecosystem, Helm apart', () => {
    const ecosystems =
      /cluster[ .-]?api\b|x-k8s|kubeadm|\bcapi\b|ibm|power[ -]?vs|openebs|cstor|open[ -]?data[ -]?hub|codeflare|open[ -]cluster|\bocm\b|crossplane|\bolm\b|coreos|\bargo|\bflux|\bkapp\b|operator-sdk|cert-manager|openshift|\brook\b|longhorn|cnpg|strimzi|knative|\bkeda\b|karpenter|kyverno|cnrm/i;
    const files = readdirSync(join(ROOT, 'src'), { recursive: true }).filter((name) => name.endsWith('.ts'));
    expect(files).to.include(join('rules', 'load.ts'));
    // Flux installs releases through Helm, so the code for releases has to know how it does that.
    const isForReleases = (name) => dirname(name) === 'helm' || name === join('plan', 'own-release.ts');
    const textOf = (name) => {
      const text = name + read(join('src', name));
      return isForReleases(name) ? text.replace(/flux/gi, '') : text;
    };
    expect(files.filter((name) => ecosystems.test(textOf(name)))).to.deep.equal([]);
  });

  function ask(members, others = []) {
    const { matcher, asked } = world(rules, [...members, ...others]);
    const all = membership(members);
    const added = members.flatMap((member) => matcher.membersOf(member));
    const kept = members.filter((member) => matcher.keeps(member, all).length > 0);
    const [effects, advice] = [matcher.effects(all), matcher.advice(all)];
    return { ...effects, ...advice, blocks: [...blocksIn(effects), ...advice.blocks], added, kept, asked };
  }

  it('read nothing for a plain workload, and Pods only if a claim goes too', () => {
    const deployment = object('Deployment.apps', 'a/web');
    const pod = object('Pod', 'a/web-1', {
      owners: [deployment],
      spec: { volumes: [{ persistentVolumeClaim: { claimName: 'data' } }] },
    });
    const claim = object('PersistentVolumeClaim', 'a/data');

    expect(ask([deployment, pod, object('Secret', 'a/key')], [claim]).asked).to.deep.equal({
      lists: [],
      bodies: [],
    });
    const { orders, asked } = ask([deployment, pod, claim], [object('Pod', 'a/outside')]);
    expect(orders.map(({ first, then }) => names([...first, ...then]))).to.deep.equal([['data', 'web-1']]);
    expect(new Set(asked.bodies)).to.deep.equal(new Set(['web-1']));
  });

  it('know the control plane', () => {
    expect(rules.finalizer('kubernetes.io/pvc-protection').controlPlane).to.equal(true);
    expect(rules.finalizer('example.com/other')).to.equal(undefined);
    const objects = [
      object('Secret', 'a/default'),
      object('DiskTemplate.example.com', 'a/default'),
      object('ServiceAccount', 'a/default'),
      object('Pod', 'a/default'),
    ];
    expect(objects.map(rules.isPassive)).to.deep.equal([true, true, true, false]);
    expect(objects.map(rules.isRegenerated)).to.deep.equal([false, false, true, false]);
    const types = [
      { group: 'metrics.k8s.io', kind: '' },
      { group: '', kind: 'PodTemplate' },
      { group: 'example.com', kind: 'Event' },
    ];
    expect(types.map(rules.scan)).to.deep.equal(['never', 'if-allowed', 'always']);
  });

  it("warn of a Machine's deletion hooks, but not of the control plane's own", () => {
    const hooked = (name, hook) =>
      object('Machine.cluster.x-k8s.io', `a/${name}`, { annotations: { [hook]: '' } });
    const { blocks } = ask([
      hooked('drain', 'pre-drain.delete.hook.machine.cluster.x-k8s.io/mine'),
      hooked('terminate', 'pre-terminate.delete.hook.machine.cluster.x-k8s.io/mine'),
      hooked('master', 'pre-terminate.delete.hook.machine.cluster.x-k8s.io/kcp-cleanup'),
    ]);
    expect(names(blocks)).to.deep.equal(['drain', 'terminate']);
  });

  it('refuse a Machine whose Cluster is paused', () => {
    const labels = { 'cluster.x-k8s.io/cluster-name': 'prod' };
    const machine = object('Machine.cluster.x-k8s.io', 'a/m', {
      labels,
      finalizers: ['machine.cluster.x-k8s.io'],
    });
    const blocks = (paused) =>
      ask([machine], [object('Cluster.cluster.x-k8s.io', 'a/prod', { spec: { paused } })]).blocks;

    expect(blocks(false)).to.deep.equal([]);
    expect(blocks(true)[0]).to.include({ severity: 'refuse', hangs: true });
  });

  it("warn when a managed cluster's agent is away", () => {
    const finalizers = ['cluster.open-cluster-management.io/manifest-work-cleanup'];
    const work = object('ManifestWork.work.open-cluster-management.io', 'edge/app', { finalizers });
    const blocks = (status) => {
      const conditions = [
        { type: 'Other', status: 'False' },
        { type: 'ManagedClusterConditionAvailable', status },
      ];
      return ask(
        [work],
        [object('ManagedCluster.cluster.open-cluster-management.io', 'edge', { status: { conditions } })],
      ).blocks;
    };
    expect(blocks('True')).to.deep.equal([]);
    expect(blocks('Unknown')[0]).to.include({ severity: 'warn', hangs: true });
  });
});
