// What the program foresees of a ValidatingAdmissionPolicy, against what the API server then does.
import { expect } from 'chai';
import pLimit from 'p-limit';
import { admissionIn, ruleFor } from '../../support/admission.js';
import { Child, CLEAN_UP, entryOf, Parent } from '../../support/family.js';
import {
  builder,
  ConfigMap,
  createApi,
  DaemonSet,
  HOLD,
  Namespace,
  Role,
  Secret,
  ServiceAccount,
} from '../../support/index.js';
import { EXPRESSIONS, LAST_APPLIED, POLICIES, UNKNOWN_EXPRESSIONS } from './corpus.js';

const GROUP = 'admissionregistration.k8s.io';
const UPDATES = [ruleFor(Parent, 'UPDATE')];
const kindOf = ({ apiVersion, kind }) => ({ apiVersion, kind });

const some = (items, action) => pLimit(8).map(items, action);
const named = (expressions) => expressions.map((expression, n) => ({ name: `n${n}`, expression }));

export function policyTests(cluster) {
  const { api } = cluster;
  let namespace, admission, asUser;

  beforeEach(async () => {
    namespace = await cluster.namespace();
    admission = admissionIn(cluster, namespace);
    asUser = createApi({ server: cluster.server, ca: cluster.ca, token: cluster.tokens.admin });
    cluster.track({ stop: asUser.close });
  });

  const plan = async (words, exit = 0) => cluster.run(`${words} -n ${namespace} -o json`, { exit });

  /** Each policy applies to the Parents that have its `id` as their label `case`. */
  async function enforce(policies) {
    const { groupVersion } = (await api.request('GET', `/apis/${GROUP}`)).versions.at(-1);
    const create = (kind, id, spec) =>
      api.create(builder(groupVersion, kind, { namespaced: false })(id, { labels: { namespace }, spec }));
    for (const plural of ['validatingadmissionpolicybindings', 'validatingadmissionpolicies']) {
      const path = `/apis/${groupVersion}/${plural}?labelSelector=namespace=${namespace}`;
      cluster.track({ stop: () => api.request('DELETE', path) });
    }
    await some(policies, async ({ id, validations, conditions = [], variables = {}, paramRef, ...rest }) => {
      await create('ValidatingAdmissionPolicy', id, {
        matchConstraints: { resourceRules: UPDATES, objectSelector: { matchLabels: { case: id } } },
        matchConditions: named(conditions),
        variables: Object.entries(variables).map(([name, expression]) => ({ name, expression })),
        validations: validations.map((expression) => ({ expression })),
        failurePolicy: rest.failurePolicy,
        paramKind: paramRef && kindOf(ConfigMap),
      });
      await create('ValidatingAdmissionPolicyBinding', id, {
        policyName: id,
        validationActions: ['Deny'],
        paramRef,
      });
    });
    // The server takes them up in order, and this returns once the last is in force.
    await admission.policy('last', [ruleFor(Secret, 'UPDATE')], 'true');
  }

  function parentFor({ id, bare, labels }, suffix, { finalizers = [], held = false } = {}) {
    const annotations = bare ? {} : { team: 'shop', [LAST_APPLIED]: '{}' };
    return api.create(
      Parent(`${id}-${suffix}`, {
        namespace,
        labels: { case: id, tier: 'db', ...labels, held: String(held) },
        annotations,
        finalizers: held ? [...finalizers, HOLD] : finalizers,
        spec: { size: 3 },
      }),
    );
  }

  /** What the program says of lifting a hold under each policy: `admits`, `would` deny, or `may`. */
  async function foresee(subjects) {
    const parents = await some(subjects, async (subject, n) => {
      const parent = await parentFor(subject, n, { finalizers: [CLEAN_UP] });
      await api.create(Child(parent.metadata.name, { controller: parent }));
      return parent;
    });
    const { json } = await plan('parent -l held=false --dry-run');
    return parents.map((parent) => {
      const { hold, exceptions } = entryOf(json, parent);
      return { parent, says: hold ? 'admits' : /(would|may) deny the lifting/.exec(exceptions.join())[1] };
    });
  }

  async function admits({ metadata, ...type }, finalizers) {
    const path = `${await api.pathOf({ ...type, metadata })}?dryRun=All`;
    const body = { metadata: { finalizers } };
    return asUser.request('PATCH', path, { body, contentType: 'application/merge-patch+json' }).then(
      () => true,
      (error) => (expect(error.message).to.include(`Policy '${metadata.labels.case}'`), false),
    );
  }

  async function admitsLifting(subject, suffix, { finalizers = [], marked = true } = {}) {
    const parent = await parentFor(subject, suffix, { finalizers, held: true });
    if (marked) await api.delete(parent);
    return admits(parent, finalizers);
  }

  it(`gives the server's value for ${EXPRESSIONS.length} expressions, and no value for ${UNKNOWN_EXPRESSIONS.length}`, async () => {
    const minor = await api.minorVersion();
    const accepted = (all) => all.flatMap((one) => (one.since > minor ? [] : (one.expression ?? one)));
    const expressions = accepted([...EXPRESSIONS, ...UNKNOWN_EXPRESSIONS]);
    // One object is admitted if the expression is true, another if it is false, and neither if it fails.
    const policies = expressions.map((expression, n) => ({
      id: `case-${namespace}-${n}`,
      validations: [
        '!has(oldObject.metadata.deletionTimestamp) || size(oldObject.metadata.finalizers) > 1 || ' +
          `(${expression}\n) == (object.metadata.labels.want == 'true')`,
      ],
    }));
    await enforce(policies);
    const subjects = policies.flatMap(({ id }) =>
      ['true', 'false'].map((want) => ({ id, labels: { want } })),
    );
    const ours = (await foresee(subjects)).map(({ says }) => ({ admits: true, would: false })[says]);
    const servers = await some(subjects, (subject, n) => admitsLifting(subject, `held-${n}`));

    const valueIn = (answers, n) =>
      answers[2 * n] === undefined ? 'unknown' : answers[2 * n] || (answers[2 * n + 1] ? false : 'error');
    const results = expressions.map((source, n) => [source, valueIn(ours, n), valueIn(servers, n)]);
    expect(results.filter(([, our, server]) => our !== 'unknown' && our !== server)).to.deep.equal([]);
    expect(results.filter(([, our]) => our === 'unknown').map(([source]) => source)).to.deep.equal(
      accepted(UNKNOWN_EXPRESSIONS),
    );
    expect(new Set(results.map(([, , server]) => server))).to.have.all.keys(true, false, 'error');
  });

  const cases = Object.entries(POLICIES).map(([what, policy]) => ({ what, ...policy }));
  const unknown = cases.filter((one) => one.unknown).map(({ what }) => what);

  it(`gives the server's answer for ${cases.length - unknown.length} policies, and doubts ${unknown.length}`, async () => {
    await api.create(
      ConfigMap('settings', { namespace, labels: { role: 'settings' }, data: { frozen: 'true' } }),
    );
    const policies = cases.map((one, n) => ({ ...one, id: `case-${namespace}-${n}` }));
    await enforce(policies);
    const results = await some(await foresee(policies), async ({ parent, says }, n) => {
      const policy = policies[n];
      const finalizers = [CLEAN_UP];
      const lifts = [
        await admitsLifting(policy, 'last'),
        await admitsLifting(policy, 'stalled', { finalizers }),
        await admitsLifting(policy, 'unmarked', { finalizers, marked: false }),
      ];
      const server = !lifts[0] ? 'would' : lifts.includes(false) ? 'may' : 'admits';
      // A hold that cannot be placed needs no lifting, and a dry run shows that.
      const isMoot = says === 'admits' && !(await admits(parent, [CLEAN_UP, HOLD]));
      return { what: policy.what, says, server: isMoot ? says : server };
    });

    const differing = results.filter(({ says, server }) => says !== server);
    expect(differing.filter(({ says }) => says !== 'may')).to.deep.equal([]);
    expect(differing.map(({ what }) => what)).to.deep.equal(unknown);
  });

  it("knows of the annotation that a DaemonSet's metadata is read without", async () => {
    const daemons = await api.create(DaemonSet('agent', { namespace }));
    await api.create(ConfigMap('settings', { controller: daemons }));
    await admission.policy('noted', [ruleFor(DaemonSet, 'UPDATE')], 'has(object.metadata.annotations)');
    expect(entryOf((await plan('daemonset agent --yes')).json, daemons).hold).to.equal(true);
  });

  describe('with a parameter that is deleted too', () => {
    // Each test has its own type: the server stops watching a built-in one for good once no policy uses it.
    const options = (type, parameterNotFoundAction) => ({
      spec: { paramKind: kindOf(type) },
      binding: { paramRef: { name: 'settings', parameterNotFoundAction } },
    });

    it('places no hold whose lifting would be denied for want of it', async () => {
      const parent = await api.create(Parent('p', { namespace }));
      const settings = await api.create(ServiceAccount('settings', { controller: parent }));
      const policy = await admission.policy('sized', UPDATES, 'true', options(ServiceAccount, 'Deny'));
      const entry = entryOf((await plan('parent p --dry-run=server')).json, parent);
      expect(entry.exceptions.join()).to.include(`policy ${policy} may deny the lifting`);

      await plan('parent p --yes');
      expect(await api.remaining([parent, settings])).to.deep.equal([]);
    });

    it('does not refuse a Namespace for a denial that ends with it', async () => {
      await api.create(Secret('guarded', { namespace }));
      await api.create(Role('settings', { namespace }));
      await admission.policy('guard', [ruleFor(Secret, 'DELETE')], 'false', options(Role, 'Allow'));
      const { json } = await plan(`namespace ${namespace} --yes`);
      expect(json.warnings.join()).to.include('The delete of Secret/guarded is denied');
      expect(await api.exists(Namespace(namespace))).to.equal(false);
    });
  });
}
