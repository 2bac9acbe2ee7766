import { expect } from 'chai';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { refuse } from '../../support/faults.js';
import { findHelms, hook, hookJob, writeChart } from '../../support/helm.js';
import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  customType,
  Deployment,
  grant,
  isMarked,
  Job,
  Namespace,
  PersistentVolume,
  PersistentVolumeClaim,
  podTemplate,
  Secret,
  ServiceAccount,
  StatefulSet,
} from '../../support/index.js';
import { DEADLINE } from '../../support/outcomes.js';
import { commandsAfter } from './screens.js';

export const title = 'what an uninstall leaves';

const KEEP = { 'helm.sh/resource-policy': 'keep' };
const NEVER = 'example.com/never';

/** The cluster needs `kubelet({ phaseOf })`. */
export function tests(cluster) {
  const { api } = cluster;
  let helm;
  before(async () => (helm = await findHelms(cluster)));

  // Every release in the cluster has a say about a CRD, and other tests leave damaged records.
  beforeEach(async () => {
    const lists = [Secret, ConfigMap].map((type) => api.list(type, { labelSelector: 'owner=helm' }));
    await Promise.all((await Promise.all(lists)).flat().map((record) => api.delete(record)));
  });

  /** A namespace, with an API group and charts of its own. */
  async function scene(...kinds) {
    const namespace = await cluster.namespace();
    const group = `${namespace}.example.com`;
    const rules = [{ apiGroups: [group], resources: ['*'], verbs: ['watch', 'update'] }];
    return {
      namespace,
      types: kinds.map((kind) => customType(group, kind)),
      role: (name) => ClusterRole(`${namespace}-${name}`, { rules }),
      chart: (templates, crds, options) => writeChart(templates, crds, { name: namespace, ...options }),
      args: `--helm shop -n ${namespace} ${DEADLINE}`,
    };
  }

  const shortName = ({ kind, name }) =>
    `${kind.replace('CustomResourceDefinition', 'CRD')}/${name.split('.')[0]}`;
  /** What a run with the flag would keep, each with its reason. */
  async function keptBy(args, options) {
    const { json } = await cluster.run(`${args} --with-unused --dry-run -o json`, options);
    // An earlier test's CRD may look like this release's by its age.
    const isOwn = ({ name }) => !name.includes('.') || name.includes(`.${json.helm.namespace}.`);
    const kept = json.objects.filter((one) => one.action === 'keep' && isOwn(one));
    return Object.fromEntries(kept.map((one) => [shortName(one), one.reasons[0]]));
  }

  async function installWithLeftovers(major) {
    const { namespace, types, role, chart, args } = await scene('Own', 'Sub', 'Busy', 'Kept');
    const [Own, Sub, Busy, Kept] = types;
    Kept.crd.metadata.annotations = KEEP;
    const claim = { metadata: { name: 'data' }, spec: PersistentVolumeClaim('data').spec };
    const templates = [
      role('operator'),
      Sub('main'),
      StatefulSet('cache', { spec: { volumeClaimTemplates: [claim] } }),
      ConfigMap('seed', hook('pre-install')),
      Secret('licence', { annotations: { ...hook('pre-install').annotations, ...KEEP } }),
    ];
    const directory = chart(templates, [Own.crd], { subchartCrds: [Sub.crd, Busy.crd, Kept.crd] });
    await helm[major](`install shop ${directory} -n ${namespace}`);
    const data = await api.until(PersistentVolumeClaim('data-cache-0', { namespace }));
    const theirs = await api.create(Busy('theirs', { namespace: await cluster.namespace() }));
    const unused = [Own.crd, Sub.crd, ConfigMap('seed', { namespace }), data];
    return { args, unused, staying: [Busy.crd, theirs, Kept.crd, Secret('licence', { namespace })] };
  }

  it("lists a subchart's CRDs too, with a command that works afterwards", async () => {
    const { args, unused, staying } = await installWithLeftovers(3);
    const { stdout, stderr } = await cluster.run(`${args} --yes`, { exit: 0 });
    expect(stderr).to.match(/Left unused\n.*subs\..*--with-unused takes them too/);
    expect(stderr).to.match(/busies\..*: in a subchart's crds/);
    expect(stderr.match(/ConfigMap\/seed/g)).to.have.length(1);
    expect(await api.remaining(unused)).to.have.length(unused.length);

    const [command] = commandsAfter('left unused', stdout);
    await cluster.run(`${command} --yes`, { exit: 0 });
    expect(await api.remaining([...unused, ...staying])).to.have.length(staying.length);
    expect(await api.remaining(unused)).to.deep.equal([]);
  });

  it('takes CRDs, old hook objects and claims with --with-unused, and carries on after a kill', async () => {
    const { args, unused, staying } = await installWithLeftovers(4);
    const [own] = unused;
    await api.addFinalizer(own, NEVER);
    const first = cluster.start(`${args} --yes --with-unused`);
    await api.until(own, isMarked);
    first.kill('SIGKILL');
    await first.done;
    await api.removeFinalizer(own, NEVER);

    await cluster.run(`${args} --yes --with-unused`, { exit: 0 });
    expect(await api.remaining(unused)).to.deep.equal([]);
    expect(await api.remaining(staying)).to.have.length(staying.length);
  });

  it('takes them when an earlier uninstall has left nothing else', async () => {
    const { args, unused } = await installWithLeftovers(4);
    await cluster.run(`${args} --yes --keep-history`, { exit: 0 });
    await cluster.run(`${args} --yes --with-unused`, { exit: 0 });
    expect(await api.remaining(unused)).to.deep.equal([]);
  });

  it('counts a claim as data, and keeps one that something else uses', async () => {
    const { namespace, chart, args } = await scene();
    const claimRef = { namespace, name: 'data-cache-0' };
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data-cache-1' } }];
    await api.createAll([
      PersistentVolume(namespace, { spec: { persistentVolumeReclaimPolicy: 'Delete', claimRef } }),
      PersistentVolumeClaim('data-cache-0', { namespace, spec: { volumeName: namespace } }),
      PersistentVolumeClaim('data-cache-1', { namespace }),
      Deployment('backup', {
        namespace,
        spec: { replicas: 0, template: podTemplate('backup', { volumes }) },
      }),
    ]);
    const claim = { metadata: { name: 'data' }, spec: PersistentVolumeClaim('data').spec };
    const set = StatefulSet('cache', { spec: { replicas: 0, volumeClaimTemplates: [claim] } });
    await helm[4](`install shop ${chart([set])} -n ${namespace}`);
    await cluster.run(`${args} --yes --dry-run`, { exit: 0 });
    expect((await cluster.run(`${args} --yes --with-unused`, { exit: 3 })).stderr)
      .to.include('--allow=data-loss')
      .and.match(/keep .*data-cache-1 +also used by Deployment\/backup/);
  });

  it('keeps a CRD that another release or operator needs, or whose instances cannot be read', async () => {
    const { namespace, types, role, chart, args } = await scene('Own', 'Sub');
    const [Own, Sub] = types;
    const directory = chart([ConfigMap('settings'), Sub('main')], [Own.crd], { subchartCrds: [Sub.crd] });
    await helm[3](`install shop ${directory} -n ${namespace}`);
    expect(await keptBy(args)).to.deep.equal({});

    const proxy = await startFaultProxy(cluster);
    proxy.inject({ resource: 'owns' }, refuse(403, 'Forbidden'), Infinity);
    expect(await keptBy(args, { kubeconfig: proxy.kubeconfig })).to.include({
      'CRD/owns': 'its instances cannot be read',
    });

    const other = await cluster.namespace();
    const [watcher, account] = await api.createAll([
      role('theirs'),
      ServiceAccount('theirs', { namespace: other }),
    ]);
    const binding = await api.create(ClusterRoleBinding(other, grant(watcher, account)));
    const both = (text) => ({ 'CRD/owns': text, 'CRD/subs': text });
    expect(await keptBy(args)).to.deep.equal(both(`ServiceAccount/theirs in ${other} may need it too`));
    await api.delete(binding);

    await helm[3](`install twin ${chart([], [Own.crd], { subchartCrds: [Sub.crd] })} -n ${other}`);
    expect(await keptBy(args)).to.deep.equal(both(`release twin in ${other} may need it too`));
  });

  it("only lists what is likely a subchart's, and not what another release brought", async () => {
    const { namespace, types, role, chart, args } = await scene('Sub', 'Foreign');
    const [Sub, Foreign] = types;
    const operator = chart([role('operator')], [], { subchartCrds: [Sub.crd] });
    // The earlier install is what created the CRD, and the application only has an instance.
    await helm[3](`install first ${operator} -n ${namespace}`);
    await helm[3](
      `install app ${chart([Sub('main')], [], { name: 'app', subchartCrds: [] })} -n ${namespace}`,
    );
    const app = await cluster.run(`--helm app -n ${namespace} --yes --with-unused`, { exit: 0 });
    expect(app.output).not.to.include(Sub.crd.metadata.name);

    await api.create(Foreign.crd);
    const again = chart([role('again')], [Foreign.crd], { name: 'again', subchartCrds: [Sub.crd] });
    await helm[3](`install shop ${again} -n ${namespace}`);
    expect(await keptBy(args)).to.deep.equal({
      'CRD/subs': 'no record says whose it is',
      'CRD/foreigns': 'something other than Helm created it',
    });
    expect((await cluster.run(`${args} --dry-run`)).stdout).to.match(/subs\..*: likely in a subchart's crds/);
  });

  it('leaves what a post-delete hook needs, and a Namespace that is a hook', async () => {
    const { namespace, types, chart, args } = await scene('Own', 'Notice');
    const [Own, Notice] = types;
    const volumes = ['script', 'by-hand'].map((name) => ({ name, configMap: { name } }));
    const needed = [
      ConfigMap('script', { namespace }),
      await api.create(ConfigMap('by-hand', { namespace })),
    ];
    const templates = (spec) => [
      Deployment('web', { spec: { template: podTemplate('web', { volumes }) } }),
      ...['script', 'seed'].map((name) => ConfigMap(name, hook('pre-install'))),
      ServiceAccount('sweeper', hook('pre-install')),
      Namespace(`${namespace}-extra`, hook('pre-install')),
      Notice('goodbye', hook('post-delete')),
      hookJob('sweep', 'post-delete', { spec: { volumes, ...spec } }),
    ];
    const crds = [Own.crd, Notice.crd];
    await helm[4](
      `install shop ${chart(templates({ serviceAccountName: 'sweeper' }), crds)} -n ${namespace}`,
    );
    expect(await keptBy(args)).to.include.keys('CRD/owns', 'ConfigMap/seed', 'ServiceAccount/sweeper');

    await helm[4](`upgrade shop ${chart(templates({}), crds)} -n ${namespace}`);
    const { stdout } = await cluster.run(`${args} --yes --with-unused`, { exit: 0 });
    // The result advises to remove only what is the release's.
    expect(stdout).to.include('configmaps/script').and.not.include('by-hand');
    expect(await api.remaining([Own.crd, ConfigMap('seed', { namespace })])).to.deep.equal([]);
    const staying = [...needed, Namespace(`${namespace}-extra`), Notice('goodbye', { namespace })];
    expect(await api.remaining(staying)).to.have.length(staying.length);
    expect((await api.get(Job('sweep', { namespace }))).status.succeeded).to.equal(1);
  });
}
