import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import {
  builder,
  ClusterRole,
  customType,
  grant,
  Pod,
  podSpec,
  RoleBinding,
  scratchDirectory,
  ValidatingWebhookConfiguration,
  waitFor,
} from '../../support/index.js';
import { DEADLINE } from '../../support/outcomes.js';
import { expectValid } from '../../support/schemas.js';

export const Budget = builder('policy/v1', 'PodDisruptionBudget');
export const Ingress = builder('networking.k8s.io/v1', 'Ingress');
export const Autoscaler = builder('autoscaling/v2', 'HorizontalPodAutoscaler');
export const NetworkPolicy = builder('networking.k8s.io/v1', 'NetworkPolicy');
export const App = customType('shop.example.com', 'App');
export const Part = customType('shop.example.com', 'Part');
export const Monitor = customType('monitoring.coreos.com', 'ServiceMonitor');
export const crds = [App, Part, Monitor];
export const CLEAN_UP = 'shop.example.com/clean-up';

export const reading = (name) => podSpec({ volumes: [{ name: 'settings', configMap: { name } }] });

export const routeTo = (...services) => ({
  rules: services.map((name) => ({
    http: {
      paths: [{ path: '/', pathType: 'Prefix', backend: { service: { name, port: { number: 443 } } } }],
    },
  })),
});

/** It sees no request that a test makes. */
export function webhookAt(namespace, name) {
  const rules = [
    { apiGroups: ['none.example.com'], apiVersions: ['*'], operations: ['*'], resources: ['*'] },
  ];
  const webhook = { name: 'guard.example.com', sideEffects: 'None', admissionReviewVersions: ['v1'], rules };
  return ValidatingWebhookConfiguration(namespace, {
    webhooks: [{ ...webhook, clientConfig: { service: { namespace, name } } }],
  });
}

export function manifest(objects) {
  const file = join(scratchDirectory('manifest'), 'objects.json');
  writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }));
  return file;
}

export function sceneOn(cluster) {
  const { api } = cluster;
  const stateOf = async (object) => {
    const { uid, deletionTimestamp, finalizers, labels } = (await api.get(object))?.metadata ?? {};
    return { uid, deletionTimestamp, isHeld: finalizers?.includes('safe-delete.dev/hold') ?? false, labels };
  };
  return {
    /** `--yes` alone is exit 3, names exactly these in one `--allow`, and changes none of `objects`. Gives the plan. */
    async stops(args, names, objects, options) {
      const before = await Promise.all(objects.map(stateOf));
      const run = await cluster.run(`${args} --yes -o json ${DEADLINE}`, { exit: 3, ...options });
      expect(
        /To accept that, add --allow=(\S+)/.exec(run.stderr)?.[1].split(','),
        run.output,
      ).to.have.members(names);
      expect(await Promise.all(objects.map(stateOf))).to.deep.equal(before);
      return expectValid('document', run.json);
    },

    /** `--yes` alone is exit 0, with no hazard, and `objects` are gone. Gives the run. */
    async passes(args, objects, options) {
      const run = await cluster.run(`${args} --yes -o json`, { exit: 0, ...options });
      expect(expectValid('document', run.json).hazards).to.deep.equal([]);
      expect(await api.remaining(objects)).to.deep.equal([]);
      return run;
    },

    async accepts(args, names, objects, options) {
      await cluster.run(`${args} --yes --allow=${names}`, { exit: 0, ...options });
      expect(await api.remaining(objects)).to.deep.equal([]);
    },

    podsIn: (namespace, size, phase) =>
      waitFor(async () => {
        const pods = await api.list(Pod, { namespace });
        return (
          pods.length === size && pods.every(({ status }) => status.phase === (phase ?? status.phase)) && pods
        );
      }, `${size} Pods in ${namespace}`),

    /** Makes a namespace in which the user `limited` has a built-in role. */
    async namespaceOf(role, fields) {
      const namespace = await cluster.namespace(undefined, fields);
      await api.create(RoleBinding(role, { namespace, ...grant(ClusterRole(role), 'limited') }));
      const mayDelete = async () =>
        (await cluster.kubectl(`auth can-i delete pods -n ${namespace}`, { user: 'limited' })).code === 0;
      await waitFor(mayDelete, `the role ${role} to take effect`);
      return namespace;
    },
  };
}

export const messagesOf = ({ hazards }) => hazards.map(({ message }) => message).join('\n');
