// Each line runs with the real program and with this one, on a scene of its own.
import { gunzipSync } from 'node:zlib';
import { isDeepStrictEqual } from 'node:util';
import { expect } from 'chai';
import { findHelms, hook, writeChart } from '../../support/helm.js';
import { concurrently, ConfigMap, isMarked, Pod, Secret, waitFor } from '../../support/index.js';
import { writeFiles } from '../../support/side-by-side.js';
import { ON_NODE, PAGE, unwrapped } from './scene.js';

export const title = 'every flag';

const UNTOUCHED = ['child (owned)', 'other', 'root'];
const DELETED = ['other'];
const ORPHANED = ['child', 'other'];
const withPod = (state) => [...UNTOUCHED, ...(state ? [`pod (${state})`] : [])];

/**
 * The line; what both programs leave; and `exits`, the real one's code and this one's, unless both are 0. With `says`,
 * this one answers with that and changes nothing. Words in capitals are filled in.
 */
const KUBECTL = [
  ['cm root -n NS --wait --cascade=background --timeout=0 --grace-period=-1', DELETED],
  ['--namespace NS --wait=true --force=false --cascade=foreground --timeout 60s cm/root', DELETED],
  ['cm --cascade root -n NS --dry-run=none --interactive=false --warnings-as-errors=false', DELETED],
  ['cm root -n NS --cascade=true --force --grace-period=0 --output name', DELETED],
  ['cm root -n NS --wait=false', DELETED],
  ['cm root -n NS --cascade=orphan', ORPHANED],
  ['cm root -n NS --cascade=false --wait=false', ORPHANED],
  ['cm root -n NS --cascade=none', UNTOUCHED, { exits: [1, 2] }],
  ['cm root -n NS --dry-run=true', UNTOUCHED],
  ['cm root -n NS --dry-run=server --wait=false', UNTOUCHED],
  ['cm --all=true -n NS', []],
  ['cm --selector scene=NS --all-namespaces', DELETED],
  ['cm --field-selector metadata.name=root -n NS', DELETED],
  ['--filename manifests --recursive -n NS', DELETED],
  ['-f both.json -l tier=web -n NS', DELETED],
  ['-f both.json -l tier=none -n NS', UNTOUCHED],
  ['--kustomize manifests/base -n NS', DELETED],
  ['cm root missing -n NS --ignore-not-found', DELETED],
  ['cm missing -n NS', UNTOUCHED, { exits: [1, 1] }],

  ['pod pod -n NS --force --grace-period=0', withPod()],
  ['pod pod -n NS --force', withPod()],
  ['pod pod -n NS --wait=false', withPod('30 s to stop')],
  ['pod pod -n NS --wait=false --grace-period=0', withPod('1 s to stop')],
  ['pod pod -n NS --wait=false --now', withPod('1 s to stop')],
  ['pod pod -n NS --force --grace-period=5', withPod('running'), { exits: [1, 2] }],

  ['cm root -n NS --context lab --cluster lab --user admin --request-timeout 60 --cache-dir cache', DELETED],
  [
    'cm root -n NS --kubeconfig empty --server SERVER --token TOKEN --certificate-authority CA --tls-server-name kubernetes',
    DELETED,
  ],
  ['cm root -n NS --insecure-skip-tls-verify --as limited --as-group system:masters --as-uid 7', DELETED],
  ['cm root -n NS --as limited', UNTOUCHED, { exits: [1, 1] }],
  ['cm root -n NS --client-certificate missing --client-key missing', UNTOUCHED, { exits: [1, 1] }],
  [
    'cm root -n NS --v 1 --vmodule a=1 --log-flush-frequency 1s --disable-compression --profile none --profile-output p',
    DELETED,
  ],

  [
    'cm root -n NS --kuberc orphaning',
    ORPHANED,
    { exits: [0, 2], says: 'Give --cascade on the command line', since: 34 },
  ],
  [
    '--raw /api/v1/namespaces/NS/configmaps/root',
    DELETED,
    { exits: [0, 2], says: 'name the object as TYPE NAME' },
  ],
  ['cm root -n NS --match-server-version', DELETED, { exits: [0, 2], says: 'leave it out' }],
  ['cm root -n NS --warnings-as-errors', DELETED, { exits: [0, 2], says: 'Use --strict' }],
  ['cm root -n NS --username a --password b', UNTOUCHED, { exits: [1, 2], says: 'Use --token' }],
  [
    'cm root -n NS --interactive',
    UNTOUCHED,
    { exits: [0, 2], says: '--yes cannot be used with --interactive' },
  ],
  ['cm root --cascade orphan -n NS', DELETED, { exits: [1, 0], ours: ORPHANED }],
];

const INSTALLED = ['child (owned)', 'root', 'record (deployed: Install complete)'];
const UNINSTALLED = ['hook'];

/** The same, with `only` for one version of Helm, and `env`. */
const HELM = [
  ['shop --namespace NS --wait --timeout 60s --cascade foreground --debug', UNINSTALLED],
  ['-n NS --cascade orphan shop --no-hooks', ['child']],
  ['shop -n NS --wait=false --cascade=background', UNINSTALLED],
  ['missing -n NS shop --ignore-not-found', UNINSTALLED],
  ['missing shop -n NS', INSTALLED, { exits: [1, 1] }],
  ['shop -n NS --dry-run', INSTALLED],
  ['shop -n NS --keep-history --description retired', ['hook', 'record (uninstalled: retired)']],
  [
    'shop --kube-context lab --kube-as-user limited --kube-as-group system:masters --kube-insecure-skip-tls-verify',
    UNINSTALLED,
    { env: { HELM_NAMESPACE: 'NS', HELM_KUBECONTEXT: 'missing', HELM_DEBUG: '1', HELM_QPS: '50' } },
  ],
  [
    'shop -n NS --kubeconfig empty --kube-apiserver SERVER --kube-token TOKEN --kube-ca-file CA --kube-tls-server-name kubernetes --burst-limit 200 --qps 50 --registry-config r --repository-cache c --repository-config y',
    UNINSTALLED,
  ],
  ['shop -n NS --kube-as-user limited', INSTALLED, { exits: [1, 1] }],
  ['shop -n NS --wait=watcher --color never --colour=never --content-cache c', UNINSTALLED, { only: 4 }],
  ['shop -n NS --wait=legacy', UNINSTALLED, { only: 4 }],
  ['shop -n NS --wait=hookOnly', UNINSTALLED, { only: 4 }],
];

const FILES = {
  empty: '',
  'both.json': JSON.stringify({
    apiVersion: 'v1',
    kind: 'List',
    items: [ConfigMap('root', { labels: { tier: 'web' } }), ConfigMap('other')],
  }),
  'manifests/base/root.yaml': ConfigMap('root'),
  'manifests/base/Kustomization': { resources: ['root.yaml'] },
  orphaning: {
    apiVersion: 'kubectl.config.k8s.io/v1beta1',
    kind: 'Preference',
    defaults: [{ command: 'delete', options: [{ name: 'cascade', default: 'orphan' }] }],
  },
};

export function tests(cluster) {
  const { api } = cluster;
  let helm, chart;
  before(async () => {
    helm = await findHelms(cluster);
    chart = writeChart([ConfigMap('root'), ConfigMap('hook', hook('pre-delete'))]);
  });

  function describeObject(object) {
    const { kind, metadata, data } = object;
    if (metadata.labels?.owner === 'helm') {
      const { info } = JSON.parse(gunzipSync(Buffer.from(atob(data.release), 'base64')));
      return `record (${info.status}: ${info.description})`;
    }
    if (kind === 'Pod')
      return `pod (${isMarked(object) ? `${metadata.deletionGracePeriodSeconds} s to stop` : 'running'})`;
    return (
      metadata.name +
      (metadata.ownerReferences ? ' (owned)' : '') +
      (isMarked(object) ? ' (terminating)' : '')
    );
  }

  /** Runs the line in a new namespace that `build` has filled. The collector may take a moment afterwards. */
  async function check(run, line, { build, exit, left, env }) {
    const namespace = await cluster.namespace();
    const root = await build(namespace);
    await api.create(Secret('child', { controller: root }));
    const values = { NS: namespace, SERVER: cluster.server, TOKEN: cluster.tokens.admin, CA: cluster.caFile };
    const fill = (text) => text.replace(/\b(NS|SERVER|TOKEN|CA)\b/g, (word) => values[word]);
    const variables = env && JSON.parse(fill(JSON.stringify(env)));
    const result = await run(fill(line), { exit, home: writeFiles(FILES), env: variables });
    let found;
    const isAsExpected = async () => {
      const lists = await Promise.all([ConfigMap, Secret, Pod].map((type) => api.list(type, { namespace })));
      found = lists
        .flat()
        .map(describeObject)
        .filter((name) => name !== 'kube-root-ca.crt');
      return isDeepStrictEqual(found.sort(), left.toSorted());
    };
    await waitFor(isAsExpected, () => `${left}, and not ${found}, after:\n${result.output}`);
    return result;
  }

  for (const [
    line,
    left,
    { exits = [0, 0], since = 0, says, ours = says ? UNTOUCHED : left } = {},
  ] of KUBECTL) {
    it(`kubectl delete ${line}`, async () => {
      const build = async (namespace) => {
        if (line.startsWith('pod')) await api.create(Pod('pod', { namespace, spec: ON_NODE }));
        await api.create(ConfigMap('other', { namespace }));
        return api.create(ConfigMap('root', { namespace, labels: { scene: namespace } }));
      };
      const run = (args, options) =>
        cluster.run(args, { ...options, viaKubectl: line.includes('--kustomize') });
      const kubectlHasIt = (await api.minorVersion()) >= since;
      const [, { stderr }] = await Promise.all([
        kubectlHasIt && check(cluster.kubectl, `delete ${line}`, { build, exit: exits[0], left }),
        check(run, `${line} --yes`, { build, exit: exits[1], left: ours }),
      ]);
      if (says) expect(unwrapped(stderr)).to.include(says);
    });
  }

  for (const [line, left, { exits = [0, 0], only, env } = {}] of HELM) {
    it(`helm uninstall ${line}`, async () => {
      const installing = (major) => async (namespace) => {
        await helm[major](`install shop ${chart} -n ${namespace}`);
        return api.get(ConfigMap('root', { namespace }));
      };
      await concurrently([
        ...(only ? [only] : [3, 4]).map(
          (major) => () =>
            check(helm[major], `uninstall ${line}`, { build: installing(major), exit: exits[0], left, env }),
        ),
        () => check(cluster.run, `--helm ${line} --yes`, { build: installing(4), exit: exits[1], left, env }),
      ]);
    });
  }

  it("has a line, and a row in the manual, for each flag in the real programs' help", async () => {
    const helps = [
      [KUBECTL, 'kubectl', await cluster.kubectl('delete --help', { exit: 0 }), 15],
      [KUBECTL, 'kubectl', await cluster.kubectl('options', { exit: 0 }), 20],
      [HELM, 'Helm', await helm[3]('uninstall --help'), 20],
      [HELM, 'Helm', await helm[4]('uninstall --help'), 20],
    ];
    for (const [rows, program, { output }, atLeast] of helps) {
      const flags = [...output.matchAll(/^ +(?:-\w, )?(--[\w-]+)/gm)].map(([, flag]) => flag);
      const tried = rows.flatMap(([line]) => line.split(/[ =]/));
      const table = PAGE.split('\n\n').find((text) => text.startsWith(`| Of ${program} `));
      const documented = table.split('\n').flatMap((row) => row.split('|')[1].split('`'));
      expect(flags).to.have.length.above(atLeast);
      for (const known of [tried, documented])
        expect(flags.filter((flag) => flag !== '--help' && !known.includes(flag))).to.deep.equal([]);
    }
  });
}
