import { expect } from 'chai';
import { ADMISSION_FLAGS, admissionIn, MutatingWebhookConfiguration, ruleFor } from '../support/admission.js';
import { audited, Child, CLEAN_UP, entryOf, FAMILY, Parent } from '../support/family.js';
import {
  ConfigMap,
  Deployment,
  finalizersOf,
  grant,
  HOLD,
  isHeld,
  isMarked,
  Namespace,
  Role,
  RoleBinding,
  Secret,
  Service,
  sleep,
  useCluster,
  ValidatingWebhookConfiguration,
} from '../support/index.js';
import { policyTests } from './admission/policies.js';

const NO_REMOVAL =
  '!has(oldObject.metadata.finalizers) || oldObject.metadata.finalizers.all(f, ' +
  'has(object.metadata.finalizers) && f in object.metadata.finalizers)';
const NOT_TERMINATING = '!has(oldObject.metadata.deletionTimestamp)';
const UPDATES = [ruleFor(Parent, 'UPDATE')];

const oneLine = (text) => text.replace(/\s+/g, ' ');
const addsHold = ({ object, oldObject }) => isHeld(object) && !isHeld(oldObject);

describe('admission', () => {
  const cluster = useCluster({ crds: FAMILY, audit: true, apiServerFlags: ADMISSION_FLAGS });
  const { api } = cluster;
  let namespace, admission, order, parent, child;

  beforeEach(async () => {
    namespace = await cluster.namespace();
    admission = admissionIn(cluster, namespace);
    parent = await api.create(Parent('p', { namespace }));
    child = await api.create(Child('c', { controller: parent }));
    const types = [...FAMILY, ConfigMap, Secret, Deployment, Namespace];
    order = await cluster.record([...types, ValidatingWebhookConfiguration, MutatingWebhookConfiguration]);
  });

  async function run(words, exit, options) {
    const args = `${words} -n ${namespace} --timeout 60s`;
    const result = await audited(cluster, () => cluster.run(args, { exit, ...options }));
    await order.sync();
    return result;
  }
  async function unchanged(words, exit, options) {
    const result = await run(words, exit, options);
    expect(result.writes).to.deep.equal([]);
    return result;
  }
  const planned = async (words, options) => (await unchanged(`${words} -o json`, 0, options)).json;
  const patchesAmong = (requests) => requests.filter(({ verb }) => verb === 'patch');
  const manifest = (...objects) => ({ input: objects.map((one) => JSON.stringify(one)).join('\n') });

  async function asLimited() {
    const rules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];
    const role = await api.create(Role('all', { namespace, rules }));
    await api.create(RoleBinding('all', { namespace, ...grant(role, 'limited') }));
    return { user: 'limited' };
  }

  /** It takes time, and fails for good once what it needs has gone. */
  const finalizerNeeding = (type, needed) =>
    cluster.finalizer(type, CLEAN_UP, () => sleep(700).then(() => api.exists(needed)), { namespace });

  describe('that would keep a hold from being lifted', () => {
    for (const [what, expression] of [
      ['lets finalizers be added but not removed', NO_REMOVAL],
      ['denies updates of terminating objects', NOT_TERMINATING],
      ['may deny it, by a test that cannot be worked out', `${NOT_TERMINATING} || has(object.spec)`],
    ]) {
      it(`costs the hold where a policy ${what}`, async () => {
        const policy = await admission.policy('lift', UPDATES, expression);
        const entry = entryOf(await planned('parent p --dry-run'), parent);
        expect(entry.hold).to.equal(false);
        expect(entry.exceptions.join()).to.include(`policy ${policy}`);

        await run('parent p --yes', 0);
        expect(order.that('held')).to.deep.equal([]);
        expect(await api.remaining([parent, child])).to.deep.equal([]);
      });
    }

    it('costs no hold where the policy is about other objects, other users or other things', async () => {
      const other = { matchLabels: { other: 'true' } };
      const matchConditions = [{ name: 'others', expression: "request.userInfo.username != 'admin'" }];
      const exclusion = { ...UPDATES[0], resourceNames: ['p'] };
      await Promise.all([
        admission.policy('type', [ruleFor(Secret, 'UPDATE')], NO_REMOVAL),
        admission.policy('audit', UPDATES, NO_REMOVAL, { binding: { validationActions: ['Audit'] } }),
        admission.policy('label', UPDATES, NO_REMOVAL, {
          binding: { matchResources: { objectSelector: other } },
        }),
        admission.policy('name', UPDATES, NO_REMOVAL, {
          spec: { matchConstraints: { resourceRules: UPDATES, excludeResourceRules: [exclusion] } },
        }),
        admission.policy('user', UPDATES, NO_REMOVAL, { spec: { matchConditions } }),
        admission.policy('topic', UPDATES, "object.metadata.name.matches('^[a-z]+$')"),
      ]);
      await run('parent p --yes', 0);
      order.assertOrder([parent, 'held'], [child, 'gone'], [parent, 'gone']);
    });

    it('is a refusal where something is to be kept, but only if that is certain', async () => {
      await admission.policy('doubt', UPDATES, `${NOT_TERMINATING} || !has(object.spec)`);
      const { stderr } = await run('parent p --keep child/c --yes', 0);
      expect(oneLine(stderr)).to.include(`policy doubt-${namespace} may deny`);
      expect((await api.get(child)).metadata).not.to.have.property('ownerReferences');

      const second = await api.create(Parent('q', { namespace }));
      await api.create(Child('d', { controller: second }));
      const policy = await admission.policy('sure', UPDATES, NO_REMOVAL);
      const { output } = await unchanged('parent q --keep child/d --yes', 3);
      expect(oneLine(output)).to.include('Child/d cannot be kept').and.include(policy);
    });

    it('is found on the first hold, before any mark, where it cannot be read', async () => {
      const leaf = await api.create(ConfigMap('leaf', { controller: child }));
      await admission.webhook('lift', [...UPDATES, ruleFor(Child, 'UPDATE')], ({ object, oldObject }) =>
        finalizersOf(object).length < finalizersOf(oldObject).length ? 'finalizers stay' : undefined,
      );
      const { output } = await run('parent p --yes', 4);
      const now = await Promise.all([parent, child, leaf].map(api.get));
      expect(now.filter(isMarked)).to.deep.equal([]);
      expect(order.that('held')).to.have.length.of.at.most(1);
      expect(output)
        .to.match(/who|someone/i)
        .and.match(/kubectl .*safe-delete .*--release/);
    });
  });

  describe('that denies a hold', () => {
    const NO_HOLD = `!has(object.metadata.finalizers) || !('${HOLD}' in object.metadata.finalizers)`;

    it('is found before consent, so that the plan is the order that runs', async () => {
      const policy = await admission.policy('hold', UPDATES, NO_HOLD);
      const plan = await planned('parent p --dry-run=server');
      expect(entryOf(plan, parent)).to.include({ hold: false, wave: 1 });
      expect(entryOf(plan, parent).exceptions.join()).to.include(policy);

      const { json, requests } = await run('parent p --yes -o json', 0);
      expect(entryOf(json, parent)).to.include({ hold: false, wave: 1 });
      order.assertOrder([parent, 'gone'], [child, 'gone']);
      const patches = patchesAmong(requests).filter(({ objectRef }) => objectRef.name === 'p');
      expect(patches.map(({ requestURI }) => requestURI.includes('dryRun=All'))).to.deep.equal([true]);
    });

    it('is not asked by a plain dry run', async () => {
      await admission.policy('hold', UPDATES, NO_HOLD);
      const { requests } = await unchanged('parent p --dry-run', 0);
      expect(requests.filter(({ verb }) => verb === 'patch' || verb === 'delete')).to.deep.equal([]);
    });

    it('is not asked about what no webhook or policy sees', async () => {
      await admission.webhook('other', [ruleFor(Secret, 'UPDATE')], () => 'no');
      expect(patchesAmong((await unchanged('parent p --dry-run=server', 0)).requests)).to.deep.equal([]);
    });

    it('is found for the one owner among many that it is about, by a user who cannot read it', async () => {
      const owners = await api.createAll([1, 2, 3].map((n) => Child(`c${n}`, { controller: parent })));
      await api.createAll(owners.map((owner, n) => ConfigMap(`leaf${n}`, { controller: owner })));
      await admission.webhook('hold', [ruleFor(Child, 'UPDATE')], (request) =>
        request.name === 'c2' && addsHold(request) ? 'not \u001b[2Jthis one' : undefined,
      );
      const limited = await asLimited();
      const plan = await planned('parent p --dry-run=server', limited);
      expect(owners.map((owner) => entryOf(plan, owner).hold)).to.deep.equal([true, false, true]);
      expect(plan.hazards).to.deep.equal([]);
      const { output } = await run('parent p --yes', 0, limited);
      expect(oneLine(output)).to.include('webhook hold.example.com').and.not.include('\u001b');
    });

    it('is found where a mutating webhook drops the hold', async () => {
      const drop = (request) => addsHold(request) && [{ op: 'remove', path: '/metadata/finalizers' }];
      await admission.webhook('drop', UPDATES, drop, MutatingWebhookConfiguration);
      expect(entryOf(await planned('parent p --dry-run=server'), parent).hold).to.equal(false);
      await run('parent p --yes', 0);
      expect(await api.remaining([parent, child])).to.deep.equal([]);
    });

    it('is a refusal where something is to be kept', async () => {
      const policy = await admission.policy('hold', UPDATES, NO_HOLD);
      const { output } = await unchanged('parent p --keep child/c --yes', 3);
      expect(oneLine(output)).to.include('Child/c cannot be kept').and.include(policy);
    });

    it('costs the labels too, where it denies every update', async () => {
      await admission.webhook('frozen', [...UPDATES, ruleFor(Child, 'UPDATE')], () => 'frozen');
      const { writes } = await run('parent p --yes', 0);
      expect(writes.filter((write) => write.startsWith('patch'))).to.deep.equal([]);
      expect(await api.remaining([parent, child])).to.deep.equal([]);
    });
  });

  describe('that stops a kept object from being detached', () => {
    const rules = [ruleFor(Child, 'UPDATE')];

    it('is a refusal', async () => {
      const policy = await admission.policy('owned', rules, 'has(object.metadata.ownerReferences)');
      const { output } = await unchanged('parent p --keep child/c --yes', 3);
      expect(oneLine(output)).to.include('Child/c cannot be kept').and.include(policy);
    });

    it('is a refusal where it puts the references back', async () => {
      const restore = ({ oldObject }) => [
        { op: 'add', path: '/metadata/ownerReferences', value: oldObject.metadata.ownerReferences },
      ];
      await admission.webhook('adopt', rules, restore, MutatingWebhookConfiguration);
      const { output } = await unchanged('parent p --keep child/c --yes', 3);
      expect(oneLine(output)).to.include('Child/c cannot be kept');
    });
  });

  describe('by a dead webhook that is among the roots', () => {
    const rules = [ruleFor(Parent, 'UPDATE', 'DELETE'), ruleFor(Child, 'UPDATE', 'DELETE')];

    it('ends with the webhook, which goes before any other write', async () => {
      const dead = await admission.deadWebhook('dead', rules);
      const service = await api.create(Service('dead', { namespace }));
      const input = manifest(parent, service, dead);
      for (const flag of ['--dry-run', '--dry-run=server']) {
        const plan = await planned(`-f - ${flag}`, input);
        expect([dead, child, parent].map((object) => entryOf(plan, object).wave)).to.deep.equal([1, 2, 3]);
        expect(entryOf(plan, dead).reasons.join()).to.include('cannot be called');
      }

      const { writes } = await run('-f - --yes', 0, input);
      expect(writes.find((write) => !write.includes('/leases'))).to.match(
        /^delete .*validatingwebhookconfigurations/,
      );
      order.assertOrder([dead, 'gone'], [parent, 'held'], [child, 'gone'], [parent, 'gone']);
    });

    it('ends with every one of them, although the server names only the first', async () => {
      const all = [
        await admission.untrustedWebhook('first', rules, MutatingWebhookConfiguration),
        await admission.untrustedWebhook('second', rules),
        await admission.deadWebhook('third', rules),
      ];
      await run('-f - --yes', 0, manifest(parent, ...all));
      order.assertOrder([all, 'gone'], [child, 'gone'], [parent, 'gone']);
    });

    it('ends first where it only blocks the removal of a finalizer', async () => {
      const secret = await api.create(Secret('needed', { namespace }));
      const stuck = await api.create(Child('stuck', { namespace, finalizers: [CLEAN_UP] }));
      const dead = await admission.untrustedWebhook('dead', [ruleFor(Child, 'UPDATE')]);
      await api.delete(stuck);
      await finalizerNeeding(Child, secret);
      await run('-f - --yes', 0, manifest(stuck, secret, dead));
      order.assertOrder([dead, 'gone'], [stuck, 'gone'], [secret, 'gone']);
    });

    it('leaves a live webhook in its place in the order', async () => {
      const live = await admission.webhook('live', rules, () => {}, MutatingWebhookConfiguration);
      const dead = await admission.deadWebhook('dead', rules);
      const plan = await planned('-f - --dry-run=server', manifest(parent, live, dead));
      expect(entryOf(plan, dead).wave).to.be.below(entryOf(plan, live).wave);
    });

    it('is still a refusal where another dead webhook stays', async () => {
      const dead = await admission.deadWebhook('dead', rules, MutatingWebhookConfiguration);
      await admission.deadWebhook('stays', rules);
      const { output } = await unchanged('-f - --yes', 3, manifest(parent, dead));
      expect(oneLine(output)).to.include(`ValidatingWebhookConfiguration stays-${namespace}`);
    });
  });

  describe('that allows a delete only once the Namespace is terminating', () => {
    const untilTerminating = (type, message = 'only with its namespace') =>
      admission.webhook('late', [ruleFor(type, 'DELETE')], async ({ oldObject }) =>
        oldObject.metadata.name !== 'guarded' || isMarked(await api.get(Namespace(namespace)))
          ? undefined
          : message,
      );
    const root = () => api.get(Namespace(namespace));

    it('leaves such objects to the Namespace, and keeps the order of the rest', async () => {
      const guarded = await api.create(Secret('guarded', { namespace }));
      const free = await api.create(Secret('free', { namespace }));
      await untilTerminating(Secret, 'no');
      const container = await root();
      const plan = await planned(`namespace ${namespace} --dry-run=server`);
      expect([guarded, free].map((one) => entryOf(plan, one).deletedBy)).to.deep.equal(['cluster', 'tool']);
      expect(entryOf(plan, guarded).reasons.join()).to.include('webhook late.example.com');
      expect(plan.warnings.join()).to.include('Secret/guarded').and.include('stays Terminating');

      await run(`namespace ${namespace} --yes`, 0);
      order.assertOrder([child, 'gone'], [parent, 'gone'], [container, 'marked'], [guarded, 'gone']);
    });

    it('does not first delete what their finalizers may need, or their owners', async () => {
      const guarded = await api.create(Child('guarded', { controller: parent, finalizers: [CLEAN_UP] }));
      const secret = await api.create(Secret('credentials', { namespace }));
      const outside = await api.create(Secret(namespace, { namespace: 'default' }));
      await finalizerNeeding(Child, outside);
      await untilTerminating(Child);
      const container = await root();
      await cluster.run('-f - --yes --allow=in-use --timeout 60s', {
        exit: 0,
        ...manifest(container, outside),
      });
      await order.sync();
      order.assertOrder([container, 'marked'], [[parent, secret, guarded], 'gone']);
      order.assertOrder([guarded, 'gone'], [outside, 'gone']);
    });

    it('keeps the order for a dependent that is only denied until its owner is marked', async () => {
      const guarded = await api.create(Child('guarded', { controller: parent, finalizers: [CLEAN_UP] }));
      await finalizerNeeding(Child, parent);
      await admission.webhook('turn', [ruleFor(Child, 'DELETE')], async () => {
        const owner = await api.get(parent);
        return owner && !isMarked(owner) ? 'its parent lives' : undefined;
      });
      const container = await root();
      await run(`namespace ${namespace} --yes`, 0);
      order.assertOrder([guarded, 'gone'], [parent, 'gone'], [container, 'marked']);
    });

    it('tells a policy that gives way then from one that never does', async () => {
      const guarded = await api.create(Secret('guarded', { namespace }));
      const rules = [ruleFor(Secret, 'DELETE')];
      await admission.policy('late', rules, "namespaceObject.status.phase == 'Terminating'");
      const plan = await planned(`namespace ${namespace} --dry-run=server`);
      expect(entryOf(plan, guarded).deletedBy).to.equal('cluster');

      await admission.policy('never', rules, "oldObject.metadata.name != 'guarded'");
      const { output } = await unchanged(`namespace ${namespace} --yes`, 3);
      expect(oneLine(output)).to.include('Secret/guarded').and.include('would stay Terminating');
    });
  });

  // These come last, since they leave held objects behind.
  describe('by a policy, as foreseen', () => policyTests(cluster));
});
