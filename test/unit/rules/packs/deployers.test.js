// What Argo CD and Flux bring back, and what they delete out of the plan's sight.
import { expect } from 'chai';
import { builtInRules } from '../../../support/built-in-packs.js';
import { membership, object, world } from '../world.js';
import {
  application,
  applied,
  CRD,
  helmRecord,
  helmRelease,
  INSTALLED,
  kustomization,
  tracked,
} from './gitops-objects.js';

const rules = builtInRules('argo-cd', 'flux');

/** The first member is the root. */
function advise(members, others = []) {
  const { blocks, losses } = world(rules, [...members, ...others]).matcher.advice(membership(members));
  return {
    said: blocks.map(({ object, severity }) => `${object.name} ${severity}`),
    texts: blocks.map(({ because }) => because),
    losses: losses.map(({ because }) => because),
  };
}

const underController = (pod) => ({ ...pod, owners: [{ kind: 'ReplicaSet', uid: 'set', controller: true }] });

describe('what Argo CD applies again', () => {
  const web = tracked('ConfigMap', 'shop/web');
  const source = { repoURL: 'https://git.example.com/fleet', path: 'apps/shop' };
  const syncing = (resources, { spec, ...more } = {}) =>
    application(resources, { spec: { source, syncPolicy: { automated: {} }, ...spec }, ...more });
  const saidUnder = (app, member = web) => advise([member], [app]).said;

  it('is a hazard under an Application that syncs by itself, however that tracks', () => {
    const byLabel = object('ConfigMap', 'shop/web', { labels: { 'app.kubernetes.io/instance': 'web' } });
    const qualified = tracked('ConfigMap', 'shop/web', { instance: 'team_web' });
    expect(saidUnder(syncing([web]))).to.deep.equal(['web comes-back']);
    expect(saidUnder(syncing([byLabel]), byLabel)).to.deep.equal(['web comes-back']);
    expect(saidUnder(syncing([qualified], { path: 'team/web' }), qualified)).to.deep.equal([
      'web comes-back',
    ]);
    expect(saidUnder(syncing([], { status: { resources: undefined } }))).to.deep.equal(['web comes-back']);
  });

  it('names each of several sources', () => {
    const sources = [source, { repoURL: 'https://git.example.com/base', path: 'base' }];
    expect(advise([web], [syncing([web], { spec: { sources } })]).texts[0]).to.include(
      'https://git.example.com/fleet, https://git.example.com/base, at apps/shop, base',
    );
  });

  it('is a note where a person has to sync, or the Application is not to be seen', () => {
    const skipped = { annotations: { 'argocd.argoproj.io/skip-reconcile': 'true' } };
    const disabled = { spec: { syncPolicy: { automated: { enabled: false } } } };
    for (const app of [application([web]), syncing([web], skipped), syncing([web], disabled)])
      expect(saidUnder(app)).to.deep.equal(['web warn']);
    expect(advise([web]).said).to.deep.equal(['web warn']);
  });

  it('is nothing that has left the source, that a controller made, or whose Application goes or is remote', () => {
    const pod = underController(tracked('Pod', 'shop/web'));
    const remote = { spec: { destination: { name: 'prod' } } };
    expect(saidUnder(syncing([[web, { requiresPruning: true }]]))).to.deep.equal([]);
    expect(saidUnder(syncing([tracked('Secret', 'shop/other')]))).to.deep.equal([]);
    expect(saidUnder(syncing([web], remote))).to.deep.equal([]);
    expect(saidUnder({ ...syncing([web]), deletionTimestamp: 'now' })).to.deep.equal([]);
    expect(saidUnder(syncing([], { status: { resources: undefined } }), pod)).to.deep.equal([]);
    expect(advise([web, syncing([web])]).said).to.deep.equal([]);
  });

  it('is said of a Namespace once for each Application', () => {
    const [key, bill] = [
      tracked('Secret', 'shop/key'),
      tracked('Secret', 'shop/bill', { instance: 'billing' }),
    ];
    const apps = [syncing([web, key]), syncing([bill], { path: 'argocd/billing' })];
    const { said, texts } = advise([object('Namespace', 'shop'), web, key, bill], apps);
    expect(said).to.deep.equal(['shop comes-back', 'shop comes-back']);
    expect(texts.join()).to.include('Application/web').and.include('Application/billing');
  });
});

describe('an Application for another cluster', () => {
  it('lists what its status has, but for CRDs', () => {
    const resources = [object('Deployment.apps', 'shop/web'), object(CRD, 'orders.example.com')];
    const app = application(resources, { spec: { destination: { name: 'prod' } } });
    const { blocks } = world(rules, [app]).matcher.advice(membership([app]));
    expect(blocks.map(({ elsewhere }) => elsewhere)).to.deep.equal([
      [{ group: 'apps', kind: 'Deployment', namespace: 'shop', name: 'web' }],
    ]);
  });
});

describe('Flux', () => {
  const web = applied('ConfigMap', 'shop/web');
  const labels = { 'helm.toolkit.fluxcd.io/name': 'cache', 'helm.toolkit.fluxcd.io/namespace': 'flux' };
  const installed = object('ConfigMap', 'shop/cache', { labels });
  const release = (spec, status) =>
    object('HelmRelease.helm.toolkit.fluxcd.io', 'flux/cache', { spec, status });
  const listing = (...ids) => ({ inventory: { entries: ids.map((id) => ({ id })) } });

  it('applies again what is in the inventory of a live manager, and only notes a suspended or unseen one', () => {
    expect(advise([web], [kustomization([web])]).said).to.deep.equal(['web comes-back']);
    expect(advise([installed], [release({})]).said).to.deep.equal(['cache comes-back']);
    expect(advise([web], [kustomization([web], { suspend: true })]).said).to.deep.equal(['web warn']);
    expect(advise([installed], [release({ suspend: true })]).said).to.deep.equal(['cache warn']);
    expect(advise([web]).said).to.deep.equal(['web warn']);
    expect(advise([web], [kustomization([applied('Secret', 'shop/other')])]).said).to.deep.equal([]);
    expect(advise([underController(installed)], [release({})]).said).to.deep.equal([]);
  });

  it('fills a Namespace again, which is said once for each manager', () => {
    const key = applied('Secret', 'shop/key');
    const managers = [kustomization([web, key]), release({ targetNamespace: 'shop' })];
    expect(advise([object('Namespace', 'shop'), web, key, installed], managers).said).to.deep.equal([
      'shop comes-back',
      'shop comes-back',
    ]);
  });

  it('is a blind spot only where it has installed a release whose record is not to be seen', () => {
    const conditions = [{ type: 'Ready', status: 'False' }];
    expect(advise([helmRelease({}, { conditions })]).said).to.deep.equal([]);
    expect(advise([helmRelease({})], [helmRecord([])]).said).to.deep.equal([]);
    expect(advise([helmRelease({})]).said).to.deep.equal(['db blind-spots']);
    expect(advise([helmRelease({}, { conditions, lastReleaseRevision: 1 })]).said).to.deep.equal([
      'db blind-spots',
    ]);
    expect(advise([helmRelease({}, INSTALLED, { finalizers: [] })]).said).to.deep.equal(['db warn']);
  });

  it('names the delete hooks that it runs, and what another release has taken over', () => {
    const hooks = ['backup', 'migrate'].map((name) => [
      object('Job.batch', `shop/${name}`),
      name === 'backup',
    ]);
    const [own, taken] = ['orders', 'billing'].map((name) =>
      object('ConfigMap', `shop/of-${name}`, { annotations: { 'meta.helm.sh/release-name': name } }),
    );
    const others = [helmRecord([own, taken], { hooks }), own, taken];
    const takeover = 'Flux uninstalls ConfigMap/of-billing, although the release billing has taken it over';
    expect(advise([helmRelease({})], others).texts).to.deep.equal([
      "Flux runs the release's delete hooks, backup",
      takeover,
    ]);
    expect(advise([helmRelease({ uninstall: { disableHooks: true } })], others).texts).to.deep.equal([
      takeover,
    ]);
  });

  it('keeps the dependents that an uninstall orphans', () => {
    const origin = { ...labels, 'helm.toolkit.fluxcd.io/name': 'db' };
    const owner = object('Deployment.apps', 'shop/web', { labels: origin });
    const set = object('ReplicaSet.apps', 'shop/web-1', { owners: [owner] });
    const keptUnder = (deletionPropagation) => {
      const members = [helmRelease({ uninstall: { deletionPropagation } }), owner, set];
      const { matcher } = world(rules, members);
      return members.filter((one) => matcher.keeps(one, membership(members)).length > 0);
    };
    expect(keptUnder('orphan')).to.deep.equal([set]);
    expect(keptUnder('background')).to.deep.equal([]);
  });

  it('names the claims on another cluster from the inventory alone', () => {
    const kubeConfig = { secretRef: { name: 'prod' } };
    const status = {
      ...INSTALLED,
      ...listing('shop_web_apps_Deployment', 'shop_orders__PersistentVolumeClaim'),
    };
    expect(advise([release({ kubeConfig }, status)]).losses).to.deep.equal([
      'Flux deletes the claims orders on the cluster of prod, and their data may go with them',
    ]);
    expect(
      advise([release({ kubeConfig }, { ...status, ...listing('shop_web_apps_Deployment') })]).losses,
    ).to.deep.equal([]);
  });
});
