import { expect } from 'chai';
import { builtInRules } from '../../../support/built-in-packs.js';
import { membership, object, world } from '../world.js';

describe('the Applications of an ApplicationSet with a finalizer', () => {
  const rules = builtInRules();

  function areKept(applicationsSync, policy, override) {
    const set = object('ApplicationSet.argoproj.io', 'argocd/set', {
      finalizers: ['resources-finalizer.argocd.argoproj.io'],
      spec: { syncPolicy: { ...(applicationsSync && { applicationsSync }) } },
    });
    const application = object('Application.argoproj.io', 'argocd/one', { owners: [set] });
    const data = {
      ...(policy && { 'applicationsetcontroller.policy': policy }),
      ...(override && { 'applicationsetcontroller.enable.policy.override': override }),
    };
    const { matcher } = world(rules, [
      set,
      application,
      object('ConfigMap', 'argocd/argocd-cmd-params-cm', { data }),
    ]);
    return matcher.keeps(application, membership([set, application])).length > 0;
  }

  it("go by the set's own policy where the controller has none", () => {
    const policies = [undefined, 'sync', 'create-delete', 'create-update', 'create-only'];
    expect(policies.map((policy) => areKept(policy))).to.deep.equal([false, false, false, true, true]);
  });

  it("go by the controller's policy, unless the set has one and may override it", () => {
    expect(areKept(undefined, 'create-update')).to.equal(true);
    expect(areKept(undefined, 'create-update', 'true')).to.equal(true);
    expect(areKept('sync', 'create-update')).to.equal(true);
    expect(areKept('sync', 'create-update', 'true')).to.equal(false);
  });

  it('are kept where only the set asks for that, although its controller would ignore it', () => {
    expect(areKept('create-update', 'sync')).to.equal(true);
  });
});
