import { expect } from 'chai';
import { accountIdentity, allows, appliesTo, coversName, parseBinding } from '../../../src/rbac/bindings.ts';
import {
  ClusterRole,
  concurrently,
  Deployment,
  grant,
  podTemplate,
  Role,
  RoleBinding,
  waitFor,
} from '../../support/index.js';
import { Part, sceneOn } from './scene.js';

export const title = 'with RBAC';

const rule = (fields) => ({
  apiGroups: [Part.group],
  resources: [Part.plural],
  verbs: ['update'],
  ...fields,
});

export function tests(cluster) {
  const { api } = cluster;
  const { stops, passes } = sceneOn(cluster);

  async function serverAllows({ name: user, groups }, resourceAttributes) {
    const review = { apiVersion: 'authorization.k8s.io/v1', kind: 'SubjectAccessReview', metadata: {} };
    return (await api.create({ ...review, spec: { user, groups, resourceAttributes } })).status.allowed;
  }

  /** The server hears of roles and of bindings in order, so once a later pair counts, these do. */
  async function bind(namespace, rules, subjects) {
    const { roleRef } = grant(await api.create(Role('tried', { namespace, rules })), 'unused');
    const binding = await api.create(RoleBinding('tried', { namespace, roleRef, subjects }));
    const later = await api.create(Role('later', { namespace, rules: [rule()] }));
    await api.create(RoleBinding('later', { namespace, ...grant(later, 'later') }));
    const request = { namespace, verb: 'update', group: Part.group, resource: Part.plural };
    await waitFor(() => serverAllows({ name: 'later' }, request), 'the binding to take effect');
    return binding;
  }

  it('matches a rule as the server does', async () => {
    const rules = [
      {},
      { verbs: ['*'] },
      { apiGroups: ['*'] },
      { apiGroups: ['*.example.com'] },
      ...['*', '*/*', 'parts/*', 'parts/status', '*/finalizers', 'part'].map((one) => ({ resources: [one] })),
      ...['db', '*'].map((name) => ({ resourceNames: [name] })),
    ].map(rule);
    const requests = ['update', 'delete'].flatMap((verb) =>
      [undefined, 'status', 'finalizers'].flatMap((subresource) =>
        [undefined, 'db', 'web'].map((name) => ({ verb, subresource, name })),
      ),
    );
    for (const one of rules) {
      const namespace = await cluster.namespace();
      await bind(namespace, [one], [{ kind: 'User', name: 'tried' }]);
      const about = { namespace, group: Part.group, resource: Part.plural };
      expect(
        requests.map(
          ({ verb, subresource, name }) => allows(one, verb, Part, subresource) && coversName(one, name),
        ),
        JSON.stringify(one),
      ).to.deep.equal(
        await Promise.all(requests.map((asked) => serverAllows({ name: 'tried' }, { ...about, ...asked }))),
      );
    }
  });

  it('matches a subject as the server does', async () => {
    for (const subjectIn of [
      () => ({ kind: 'ServiceAccount', name: 'a' }),
      () => ({ kind: 'ServiceAccount', name: 'a', namespace: 'far' }),
      () => ({ kind: 'User', name: 'a' }),
      (namespace) => ({ kind: 'User', name: `system:serviceaccount:${namespace}:a` }),
      (namespace) => ({ kind: 'Group', name: `system:serviceaccount:${namespace}:a` }),
      (namespace) => ({ kind: 'Group', name: `system:serviceaccounts:${namespace}` }),
      () => ({ kind: 'Group', name: 'system:serviceaccounts' }),
    ]) {
      const namespace = await cluster.namespace();
      const body = await bind(namespace, [rule()], [subjectIn(namespace)]);
      const binding = parseBinding({ object: body.metadata, body });
      const request = { namespace, verb: 'update', group: Part.group, resource: Part.plural };
      const accounts = [namespace, 'far'].flatMap((home) =>
        ['a', 'b'].map((name) => accountIdentity(home, name)),
      );
      expect(
        accounts.map((account) => appliesTo(binding, account)),
        JSON.stringify(body.subjects),
      ).to.deep.equal(await Promise.all(accounts.map((account) => serverAllows(account, request))));
      await api.delete(body);
    }
  });

  /** Its program and its finalizer are named after its namespace, so that no other test's operator passes for it. */
  async function operatorIn(namespace) {
    const template = podTemplate('operator', {
      serviceAccountName: 'operator',
      containers: [{ name: namespace, image: 'none' }],
    });
    const operator = await api.create(Deployment('operator', { namespace, spec: { replicas: 0, template } }));
    const part = await api.create(Part('db', { namespace, spec: { size: 1 } }));
    const setFinalizers = (finalizers) =>
      api.pathOf(part).then((path) =>
        api.request('PATCH', `${path}?fieldManager=${namespace}`, {
          body: { metadata: { finalizers } },
          contentType: 'application/merge-patch+json',
        }),
      );
    await setFinalizers([`shop.example.com/${namespace}`]);
    cluster.track({ stop: () => setFinalizers([]) });
    return operator;
  }
  const account = { kind: 'ServiceAccount', name: 'operator' };
  const stranded = ({ impacts }) =>
    impacts.filter(({ type }) => type === 'operator').map(({ user }) => user.name);

  it('stops at an operator whose role names the resource in any group, or names the object', () =>
    concurrently({ group: { apiGroups: ['*'] }, object: { resourceNames: ['db'] } }, async (fields) => {
      const namespace = await cluster.namespace();
      await bind(namespace, [rule(fields)], [account]);
      const operator = await operatorIn(namespace);
      expect(stranded(await stops(`deploy operator -n ${namespace}`, ['in-use'], [operator]))).to.deep.equal([
        'db',
      ]);
    }));

  it("stops at an operator that may do everything through its namespace's group", async () => {
    const namespace = await cluster.namespace();
    const { roleRef } = grant(ClusterRole('cluster-admin'), 'unused');
    const subjects = [{ kind: 'Group', name: `system:serviceaccounts:${namespace}` }];
    await api.create(RoleBinding('all', { namespace, roleRef, subjects }));
    const operator = await operatorIn(namespace);
    const plan = await stops(`deploy operator -n ${namespace}`, ['in-use'], [operator]);
    expect(stranded(plan)).to.deep.equal(['db']);
  });

  it('passes a workload whose role names another object, or only a subresource', () =>
    concurrently(
      { object: { resourceNames: ['web'] }, part: { resources: ['*/finalizers'] } },
      async (fields) => {
        const namespace = await cluster.namespace();
        await bind(namespace, [rule(fields)], [account]);
        await passes(`deploy operator -n ${namespace}`, [await operatorIn(namespace)]);
      },
    ));
}
