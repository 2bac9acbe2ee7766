import { expect } from 'chai';
import { builtInRules } from '../../../support/built-in-packs.js';
import {
  application,
  applied,
  CRD,
  IN_RELEASE,
  kustomization,
  partOfShop,
  project,
  RESOURCE_POLICY,
  SHOP,
  SYNC_OPTIONS,
  tracked,
  UNINSTALL,
} from './gitops-objects.js';
import { blocksIn, membership, names, object, world } from '../world.js';

const rules = builtInRules();
const flux = (name) => `kustomize.toolkit.fluxcd.io/${name}`;

/** What the rules say when `roots` go with all that they add, except for what is `kept`. */
function judge(roots, others = [], kept = []) {
  const { matcher } = world(rules, [...roots, ...others, ...kept]);
  const added = roots.flatMap((root) => matcher.membersOf(root).map((member) => member.object));
  const stays = (each) => kept.includes(each) || matcher.keeps(each, membership(roots, roots)).length > 0;
  const all = membership([...roots, ...added.filter((each) => !stays(each))], roots);
  const [effects, advice] = [matcher.effects(all), matcher.advice(all)];
  const blocks = [...blocksIn(effects), ...advice.blocks];
  const left = advice.remnants.filter((remnant) => !all.members.has(remnant.object.uid));
  return {
    blocks,
    orders: effects.orders.map(({ first, then }) => `${names(first)} before ${names(then)}`),
    said: [...blocks, ...advice.breakages]
      .map(({ severity = 'breaks', rule }) => `${severity} ${rule}`)
      .sort(),
    left: left.map((remnant) => `${remnant.object.name}: ${remnant.rule}`).sort(),
  };
}

describe('the annotations pack', () => {
  function keptBy(metadata, kind = 'ConfigMap') {
    const one = object(kind, 'a/one', metadata);
    return world(rules, [one])
      .matcher.keeps(one, membership([one], []))
      .map(({ rule }) => rule);
  }

  it("reads Helm's and Flux's keep in any letter case", () => {
    expect(keptBy({ annotations: { [RESOURCE_POLICY]: ' KEEP ', ...IN_RELEASE } })).to.deep.equal([
      'helm-keep',
    ]);
    expect(keptBy({ annotations: { [flux('prune')]: 'Disabled' } })).to.deep.equal(['flux-keep']);
    expect(keptBy({ annotations: { [flux('prune')]: 'enabled' } })).to.deep.equal([]);
  });

  it('keeps what Helm installed with any other resource policy, unless the collector would take it', () => {
    const annotations = { [RESOURCE_POLICY]: 'delete', ...IN_RELEASE };
    expect(keptBy({ annotations })).to.deep.equal(['helm-other-policy']);
    expect(keptBy({ annotations, owners: [object(SHOP, 'a/shop')] })).to.deep.equal([]);
    expect(keptBy({ annotations: { [RESOURCE_POLICY]: 'delete' } })).to.deep.equal([]);
  });

  it("keeps by Flux's label, but not where a controller copied it", () => {
    const labels = { [flux('prune')]: 'Disabled' };
    expect(keptBy({ labels })).to.deep.equal(['flux-keep-label']);
    expect(keptBy({ labels }, 'Endpoints')).to.deep.equal([]);
    expect(keptBy({ labels, owners: [object('ReplicaSet.apps', 'a/web')] }, 'Pod')).to.deep.equal([]);
  });

  it('warns when what cli-utils applied goes without an object that depends on it', () => {
    const base = object('Secret', 'a/base', { annotations: { 'config.k8s.io/owning-inventory': 'shop' } });
    const annotations = { 'config.kubernetes.io/depends-on': '/namespaces/a/Secret/base' };
    const top = object('ConfigMap', 'a/top', { annotations });
    expect(judge([base], [top]).said).to.deep.equal(['breaks depended-on']);
    expect(judge([base, top])).to.deep.include({ said: [], orders: ['top before base'] });
  });

  it('lists what only has the owner annotations as left', () => {
    const others = [partOfShop(CRD, 'vouchers'), partOfShop('Secret', 'b/copy', IN_RELEASE)];
    expect(judge([object(SHOP, 'a/shop', { finalizers: [UNINSTALL] })], others).left).to.deep.equal([
      'vouchers: primary-resource-stays',
    ]);
    expect(judge([object(SHOP, 'a/shop')], others).left).to.have.length(2);
  });

  it("refuses to keep what the Helm operator's uninstall deletes", () => {
    const shop = object(SHOP, 'a/shop', { finalizers: [UNINSTALL] });
    const saidOf = (kept) => judge([shop], [], [kept]).said;
    const refusal = ['refuse primary-resource-cannot-keep'];
    expect(saidOf(partOfShop('Secret', 'b/copy', IN_RELEASE))).to.deep.equal(refusal);
    expect(saidOf(object('Secret', 'a/key', { annotations: IN_RELEASE, owners: [shop] }))).to.deep.equal(
      refusal,
    );
    expect(saidOf(partOfShop('Secret', 'a/key', { ...IN_RELEASE, [RESOURCE_POLICY]: 'keep' }))).to.deep.equal(
      [],
    );
  });
});

describe('the argo-cd pack', () => {
  const config = (name, more) => tracked('ConfigMap', `shop/${name}`, more);
  const limited = () => project({ destinations: [{ server: '*', namespace: 'shop' }] });
  const deleting = (resources, options, others = [project()]) =>
    judge([application(resources, options)], [...resources.map((each) => [each].flat()[0]), ...others]);

  it('says why each resource stays, and warns of none that Argo CD is sure to leave', () => {
    const { left, said } = deleting([
      config('web'),
      tracked(CRD, 'shops'),
      config('annotated', { annotations: { [SYNC_OPTIONS]: 'Delete=false' } }),
      config('owned', { owners: [object(SHOP, 'shop/shop')] }),
      config('moved', { instance: 'billing' }),
    ]);
    expect(left).to.deep.equal([
      'annotated: annotated-stay',
      'moved: untracked-stay',
      'owned: owned-stay',
      'shops: definitions-stay',
    ]);
    expect(said).to.deep.equal([]);
  });

  it('warns of what stays in the plan although Argo CD may delete it', () => {
    const unsure = { left: ['web: unsure'], said: ['blind-spots may-delete'] };
    const customLabel = object('ConfigMap', 'shop/web', { labels: { 'example.com/app': 'web' } });
    expect(deleting([customLabel])).to.deep.include(unsure);
    expect(
      deleting([config('web')], {}, [project({ permitOnlyProjectScopedClusters: true })]),
    ).to.deep.include(unsure);
    expect(deleting([config('web')], {}, [project(), config('unlisted')]).said).to.deep.equal(unsure.said);
  });

  it('leaves what the project forbids, whatever the last verdict was', () => {
    expect(deleting([tracked('ConfigMap', 'other/web')], {}, [limited()])).to.deep.include({
      left: ['web: forbidden-stay'],
      said: [],
    });
  });

  it('refuses to keep what Argo CD is sure to delete', () => {
    const saidOf = (kept, itsProject, options) =>
      judge([application([kept], options)], [itsProject], [kept]).said;
    expect(saidOf(config('web'), project())).to.include('refuse cannot-keep');
    expect(saidOf(config('web'), limited())).to.include('refuse cannot-keep');
    expect(saidOf(config('web', { instance: 'team_web' }), project(), { path: 'team/web' })).to.include(
      'refuse cannot-keep-of-other-namespaces',
    );
    // Unlike Helm, Argo CD reads this in one letter case.
    const capital = config('web', { annotations: { [RESOURCE_POLICY]: 'Keep' } });
    expect(deleting([capital]).said).to.include('refuse cannot-keep');
  });

  it('refuses to keep a dependent from a foreground delete, unless another owner holds it', () => {
    const [owner, outsider] = [config('web'), object(SHOP, 'shop/shop')];
    const saidOf = (owners, options) =>
      judge([application([owner], options)], [owner, outsider], [object('Secret', 'shop/key', { owners })])
        .said;
    const background = { finalizers: ['resources-finalizer.argocd.argoproj.io/background'] };
    expect(saidOf([owner])).to.deep.equal(['refuse cannot-detach']);
    expect(saidOf([owner, outsider])).to.deep.equal([]);
    expect(saidOf([owner], background)).to.deep.equal([]);
  });

  it('does not miss the finalizer of an Application that Argo CD has finished with', () => {
    const cleared = { ...application([config('web')], { finalizers: [] }), deletionTimestamp: 'now' };
    expect(judge([cleared]).said).to.deep.equal([]);
  });

  it('warns that only later versions honour Delete=false on a whole Application', () => {
    const spec = { syncPolicy: { syncOptions: ['Prune=false', 'Delete=false'] } };
    expect(deleting([config('web')], { spec })).to.deep.include({
      left: ['web: delete-false-stay'],
      said: ['blind-spots delete-false'],
    });
    expect(deleting([config('web')], { spec, finalizers: [] }).said).to.deep.equal(['warn resources-stay']);
  });

  it('foresees the wait for an approval, unless the resource is not deleted', () => {
    const entry = { status: 'Synced', requiresDeletionConfirmation: true };
    const annotated = config('web', { annotations: { [SYNC_OPTIONS]: 'Delete=confirm' } });
    for (const resource of [annotated, [config('web'), entry]]) {
      expect(deleting([resource]).blocks[0]).to.include({
        rule: 'approval',
        severity: 'protected',
        hangs: true,
      });
    }
    expect(deleting([[tracked(CRD, 'shops'), entry]]).said).to.deep.equal([]);
  });

  it("counts a project's Applications in the namespaces that it is open to", () => {
    const shared = project({ sourceNamespaces: ['team', 'dev-*'] });
    const app = (namespace, status) => application([], { path: `${namespace}/web`, status });
    const saidOf = (...where) => judge([shared], [app(...where)]).said;
    const unknownController = { controllerNamespace: undefined };
    const notAllowed = "application 'web' in namespace 'x' is not allowed to use project shop";

    expect(saidOf('argocd')).to.deep.equal(['refuse project-in-use']);
    expect(saidOf('dev-1')).to.deep.equal(['refuse shared-project-in-use']);
    expect(saidOf('team', unknownController)).to.deep.equal(['refuse shared-project-in-use']);
    expect(saidOf('dev-1', unknownController)).to.deep.equal(['breaks shared-project-maybe-in-use']);
    expect(saidOf('team', { controllerNamespace: 'other-argocd' })).to.deep.equal([]);
    expect(saidOf('x', { conditions: [{ message: notAllowed }] })).to.deep.equal([]);
    expect(judge([shared, app('dev-1')]).orders).to.include('web before shop');
    expect(judge([project()], [app('team')]).said).to.deep.equal([]);
  });
});

describe('the flux pack', () => {
  const config = (more) => applied('ConfigMap', 'shop/web', more);
  const deleting = (one, spec, more) => judge([kustomization([one], spec, more)], [one]);
  const installed = { finalizers: ['finalizers.fluxcd.io'], status: { lastReleaseRevision: 1 } };
  const release = (spec) =>
    object('HelmRelease.helm.toolkit.fluxcd.io', 'shop/cache', { spec, ...installed });
  const kubeConfig = { secretRef: { name: 'prod' } };

  it('refuses to keep what Flux prunes, whatever else the annotation says', () => {
    const kept = config({ annotations: { [flux('prune')]: 'enabled' } });
    expect(judge([kustomization([kept])], [], [kept]).said).to.deep.equal(['refuse cannot-keep']);
    expect(deleting(config({ annotations: { [flux('prune')]: 'Disabled' } }))).to.deep.include({
      left: ['web: exempt'],
      said: [],
    });
  });

  it('warns that older controllers prune what is only ignored', () => {
    const annotations = { [flux('ssa')]: 'Ignore' };
    expect(deleting(config({ annotations })).said).to.deep.equal(['blind-spots ignored']);
    expect(deleting(config({ annotations, labels: { [flux('prune')]: 'disabled' } })).said).to.deep.equal([]);
  });

  it('says why a Kustomization that is set to prune will not', () => {
    expect(deleting(config(), { suspend: true }).said).to.deep.equal(['warn suspended']);
    expect(deleting(config(), { serviceAccountName: 'gone' }).said).to.deep.equal(['warn account-missing']);
    expect(deleting(config(), {}, { finalizers: [] }).said).to.deep.equal(['warn finalizer-missing']);
    expect(deleting(config(), { suspend: true, prune: false }).said).to.deep.equal([]);
  });

  it('warns of another cluster by the deletion policy', () => {
    const saidOf = (spec) => deleting(config(), { kubeConfig, ...spec }).said;
    expect(saidOf({ prune: false, deletionPolicy: 'Delete' })).to.deep.equal([
      'blind-spots remote-inventory',
    ]);
    expect(saidOf({ deletionPolicy: 'Orphan' })).to.deep.equal([]);
  });

  it('warns of the uninstall of any HelmRelease that goes, unless Flux skips it', () => {
    const nested = applied('HelmRelease.helm.toolkit.fluxcd.io', 'shop/cache', installed);
    expect(deleting(nested).said).to.deep.equal(['blind-spots release-unseen']);
    expect(judge([release({ suspend: true })]).said).to.deep.equal(['warn suspended']);
    expect(judge([release({ serviceAccountName: 'gone' })]).said).to.deep.equal(['warn account-missing']);
    expect(judge([release({ serviceAccountName: 'there', kubeConfig })]).said).to.deep.equal([
      'blind-spots remote-release',
    ]);
  });

  it('takes the ConfigMap that leads to another cluster last', () => {
    const roots = [
      release({ kubeConfig: { configMapRef: { name: 'prod' } } }),
      object('ConfigMap', 'shop/prod'),
    ];
    expect(judge(roots).orders).to.deep.equal(['cache before prod']);
  });
});
