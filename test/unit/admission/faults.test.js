import { expect } from 'chai';
import { diagnoseRejection } from '../../../src/admission/faults.ts';
import { ApiError } from '../../../src/kube/api-error.ts';
import { evidenceOf, wholeOf } from '../../support/evidence.js';
import { ConfigMap, ValidatingWebhookConfiguration } from '../../support/objects.js';

const { object } = wholeOf(ConfigMap('settings'));
const configuration = (name, service) =>
  ValidatingWebhookConfiguration(name, {
    webhooks: [{ name: 'guard.example.com', clientConfig: { service: { namespace: 'ops', name: service } } }],
  });
const around = [configuration('first', 'other'), configuration('second', 'hooks')];
const judge = (message, status, unreadable) =>
  diagnoseRejection(
    evidenceOf(around, unreadable),
    { context: 'prod' },
    new ApiError(message, status),
    object,
  );
const FAILED =
  'Internal error occurred: failed calling webhook "guard.example.com": failed to call webhook: ' +
  'Post "https://hooks.ops.svc:443/?timeout=10s": service "hooks" not found';

describe('a rejected write', () => {
  it('names the configuration whose Service was called, where two have a webhook of that name', () => {
    expect(judge(FAILED, 500)).to.deep.equal({
      code: 'admission',
      message:
        'webhook guard.example.com (ValidatingWebhookConfiguration second, ' +
        'Service ops/hooks) cannot be called: Service ops/hooks does not exist',
      fix: 'kubectl get services,deployments -n ops --context prod',
    });
  });

  it('still names the Service to a user who may not read configurations', () => {
    const { message } = judge(FAILED, 500, ['ValidatingWebhookConfiguration', 'Service']);
    expect(message).to.include('webhook guard.example.com (Service ops/hooks)').and.include('not found');
  });

  it("passes on a webhook's denial, and does not call it dead", () => {
    const { message, fix } = judge('admission webhook "guard.example.com" denied the request: in use', 403);
    expect(message).to.match(/ValidatingWebhookConfiguration .* denied the request: in use$/);
    expect(fix).to.equal(undefined);
  });

  it('points at the rights only where they are what is missing', () => {
    expect(judge('User "u" cannot delete resource "configmaps"', 403).fix).to.include('auth can-i');
    expect(judge('this namespace may not be deleted', 403).fix).to.equal(undefined);
  });
});
