import { expect } from 'chai';
import { enforcedPolicies, webhooksIn } from '../../../src/admission/configuration.ts';
import { bindingsFor, webhookSees } from '../../../src/admission/matching.ts';
import { object } from '../../support/world.js';

const NAME = 'kubernetes.io/metadata.name';
const app = object('App/a', { labels: { tier: 'db' } });
const namespace = object('Namespace/shop', { labels: { [NAME]: 'shop', env: 'prod' } });
const update = { operation: 'UPDATE', object: app, namespace };

const rule = (fields) => ({
  operations: ['UPDATE'],
  apiGroups: ['example.com'],
  apiVersions: ['v1'],
  resources: ['apps'],
  ...fields,
});
const whole = (spec) => ({ object: { name: 'p' }, body: { spec } });
const policy = (constraints, first, ...others) =>
  enforcedPolicies(
    [whole({ matchConstraints: { resourceRules: [rule()], ...constraints } })],
    [first, ...others].map((matchResources) => whole({ policyName: 'p', matchResources })),
  )[0];
const policySees = (one, request) => bindingsFor(one, request).length > 0;
const ruled = (fields, more) => policy({ resourceRules: [rule(fields)], ...more });
const only = (labels) => ({ namespaceSelector: { matchLabels: labels } });

describe('what admission sees', () => {
  for (const [what, one, sees] of [
    ['its own type', policy(), true],
    ['a type with all its subresources', ruled({ resources: ['apps/*'] }), true],
    ['a subresource alone', ruled({ resources: ['apps/status'] }), false],
    ['another operation', ruled({ operations: ['CREATE'] }), false],
    ['another scope', ruled({ scope: 'Cluster' }), false],
    ['another name', ruled({ resourceNames: ['b'] }), false],
    ['another version', ruled({ apiVersions: ['v2'] }), true],
    ['exactly another version', ruled({ apiVersions: ['v2'] }, { matchPolicy: 'Exact' }), false],
    ['an excluded name', policy({ excludeResourceRules: [rule({ resourceNames: ['a'] })] }), false],
    ['other labels', policy({ objectSelector: { matchLabels: { tier: 'web' } } }), false],
    ['a binding to other namespaces', policy({}, only({ env: 'dev' })), false],
    ['one binding of two', policy({}, only({ env: 'dev' }), only({ env: 'prod' })), true],
    ['a binding to other types', policy({}, { resourceRules: [rule({ resources: ['parts'] })] }), false],
  ]) {
    it(`a policy for ${what} ${sees ? 'applies' : 'does not apply'}`, () => {
      expect(policySees(one, update)).to.equal(sees);
    });
  }

  it('goes by the name alone, where the Namespace cannot be read', () => {
    const sees = (labels) => policySees(policy(only(labels)), { ...update, namespace: undefined });
    expect([{ env: 'dev' }, { [NAME]: 'shop' }, { [NAME]: 'other' }].map(sees)).to.deep.equal([
      true,
      true,
      false,
    ]);
  });

  it('sends no webhook configuration to a webhook', () => {
    const configuration = object('ValidatingWebhookConfiguration/guard');
    const webhooks = [{ rules: [rule({ apiGroups: ['*'], resources: ['*'] })] }, {}];
    const [webhook, withoutRules] = webhooksIn({ object: configuration, body: { webhooks } });
    expect([webhook, withoutRules].map((one) => webhookSees(one, update))).to.deep.equal([true, false]);
    expect(webhookSees(webhook, { operation: 'UPDATE', object: configuration })).to.equal(false);
  });
});
