// What is deleted under the real Argo CD. In a name, ID stands for the copy of the scenario.
import { expect } from 'chai';
import { AppProject, ARGO_NAMESPACE, OPEN_PROJECT, RESOURCES_FINALIZER } from '../../support/argo-cd.js';
import {
  ClusterRole,
  ConfigMap,
  Deployment,
  isMarked,
  Namespace,
  ownerReference,
  Secret,
  sleep,
} from '../../support/index.js';
import { hasForbidden, hook } from './scene.js';

const APP = 'Application/ID-app';
const WEB = ['Deployment/web', 'ReplicaSet/web', 'Pod/web'];
const SET = 'ApplicationSet/ID-set';
const GENERATED = ['Application/ID-one', 'Application/ID-two'];
const DEPLOYED = ['ConfigMap/one', 'ConfigMap/two'];

const UNHEALED = { syncPolicy: { automated: {} } };

const annotated = (key, value) => ({ annotations: { [`argocd.argoproj.io/${key}`]: value } });

/** Only with a finalizer does the controller see a set terminating, and apply its policy. */
function underPolicy(applicationsSync, finalizers) {
  const spares = ['create-only', 'create-update'].includes(applicationsSync);
  const create = (scene) => scene.applicationSet({ finalizers, syncPolicy: { applicationsSync } });
  const words = 'applicationset ID-set';
  if (spares && finalizers)
    return {
      create,
      words,
      goes: [SET],
      stays: [...GENERATED, ...DEPLOYED],
      patches: ['applicationsets/ID-set', 'applications/ID-one', 'applications/ID-two'],
    };
  return { create, words, goes: [SET, ...GENERATED, ...DEPLOYED], notes: spares ? ['has no finalizer'] : [] };
}

/**
 *   create(scene)       gives what is created by hand. Unless it `deploysNamespace`, the Namespace ID exists
 *   prepare(scene), meanwhile(scene), beforeUndo(scene)   run before the delete, beside it, and after it
 *   words, flags        what both tools are told to delete, and what the program is told besides
 *   goes, stays, returns   every object, by what becomes of it
 *   order               steps that come in this order
 *   synced, hooks       the Applications that sync, and the hooks that finish
 *   notes               a part of each note that the program gives
 *   notRestored         what an undo does not bring back
 *   patches             all that the program may patch, as RESOURCE/NAME
 */
export const SCENARIOS = {
  'an Application': {
    create: (scene) =>
      scene.application('app', [
        Deployment('web'),
        ConfigMap('web'),
        ClusterRole(scene.id),
        ConfigMap('orders', annotated('sync-options', 'Delete=false')),
        Secret('key', { annotations: { 'helm.sh/resource-policy': 'keep' } }),
      ]),
    words: 'application ID-app',
    goes: [APP, ...WEB, 'ConfigMap/web', 'ClusterRole/ID'],
    stays: ['ConfigMap/orders', 'Secret/key'],
    order: [`${APP} marked`, 'Pod/web gone', 'Deployment/web gone', `${APP} gone`],
  },

  'an Application that deletes in the background': {
    create: (scene) =>
      scene.application('app', [Deployment('web')], { finalizers: [`${RESOURCES_FINALIZER}/background`] }),
    words: 'application ID-app',
    goes: [APP, ...WEB],
  },

  'an Application without the finalizer': {
    create: (scene) => scene.application('app', [ConfigMap('web')], { finalizers: [] }),
    words: 'application ID-app',
    goes: [APP],
    stays: ['ConfigMap/web'],
    notes: ['what it deployed stays'],
  },

  'an app-of-apps with its project': {
    async create(scene) {
      const project = AppProject(scene.id, {
        namespace: ARGO_NAMESPACE,
        ...annotated('sync-wave', '-1'),
        spec: OPEN_PROJECT,
      });
      const spec = { project: scene.id };
      const children = await Promise.all([
        scene.application('one', [Deployment('web')], { spec }),
        scene.application('two', [ConfigMap('two')], { spec }),
      ]);
      return scene.application('app', [project, ...children]);
    },
    words: 'application ID-app',
    goes: [APP, 'AppProject/ID', ...GENERATED, ...WEB, 'ConfigMap/two'],
    patches: ['appprojects/ID'],
    order: [
      `${APP} marked`,
      'Deployment/web gone',
      'Application/ID-one gone',
      'AppProject/ID gone',
      `${APP} gone`,
    ],
  },

  'a PreDelete hook': {
    create: (scene) =>
      scene.application('app', [Deployment('web'), ConfigMap('web'), hook('backup', 'PreDelete')]),
    words: 'application ID-app',
    goes: [APP, ...WEB, 'ConfigMap/web'],
    hooks: ['Job/backup'],
    order: ['Job/backup finished', 'Deployment/web marked', `${APP} gone`],
  },

  'a resource whose deletion has to be approved': {
    create: (scene) =>
      scene.application('app', [ConfigMap('orders', annotated('sync-options', 'Delete=confirm'))]),
    words: 'application ID-app',
    flags: '--allow=protected',
    async meanwhile({ api, find }) {
      const application = await api.until(find(APP), isMarked);
      await sleep(1000);
      expect(isMarked(await api.get(find('ConfigMap/orders')))).to.equal(false);
      await api.patch(application, { metadata: annotated('deletion-approved', new Date().toISOString()) });
    },
    goes: [APP, 'ConfigMap/orders'],
  },

  'an Application in another namespace, whose project has been narrowed': {
    async create(scene) {
      const { id } = scene;
      const project = AppProject(id, {
        namespace: ARGO_NAMESPACE,
        spec: { ...OPEN_PROJECT, sourceNamespaces: [id] },
      });
      const objects = [ConfigMap('web'), Secret('key')];
      return [
        project,
        await scene.application('app', objects, { namespace: id, spec: { project: id, ...UNHEALED } }),
      ];
    },
    async prepare({ api, find, refreshUntil }) {
      await api.patch(find('AppProject/ID'), {
        spec: { namespaceResourceBlacklist: [{ group: '', kind: 'Secret' }] },
      });
      await refreshUntil(find(APP), hasForbidden);
    },
    words: 'application ID-app -n ID',
    goes: [APP, 'ConfigMap/web'],
    stays: ['AppProject/ID', 'Secret/key'],
    async beforeUndo({ api, find }) {
      await api.patch(find('AppProject/ID'), { spec: { namespaceResourceBlacklist: null } });
    },
  },

  'objects that an Application has lost to another, or to an owner': {
    create: (scene) =>
      scene.application('app', [ConfigMap('web'), ConfigMap('moved'), ConfigMap('adopted')], {
        spec: UNHEALED,
      }),
    async prepare({ api, find, id }) {
      const tracking = annotated('tracking-id', `other:/ConfigMap:${id}/moved`);
      await api.patch(find('ConfigMap/moved'), { metadata: tracking });
      await api.patch(find('ConfigMap/adopted'), {
        metadata: { ownerReferences: [ownerReference(find('ConfigMap/moved'))] },
      });
      await api.until(find(APP), ({ status }) => status.sync.status === 'OutOfSync');
    },
    words: 'application ID-app',
    goes: [APP, 'ConfigMap/web'],
    stays: ['ConfigMap/moved', 'ConfigMap/adopted'],
    async beforeUndo({ api, find, id }) {
      await api.patch(find('ConfigMap/moved'), {
        metadata: annotated('tracking-id', `${id}-app:/ConfigMap:${id}/moved`),
      });
    },
  },

  'sync waves': {
    create: (scene) =>
      scene.application('app', [
        ConfigMap('first', annotated('sync-wave', '-1')),
        Deployment('web'),
        ConfigMap('last', annotated('sync-wave', '1')),
      ]),
    words: 'application ID-app',
    goes: [APP, ...WEB, 'ConfigMap/first', 'ConfigMap/last'],
    order: ['ConfigMap/last gone', 'Deployment/web marked', 'Deployment/web gone', 'ConfigMap/first marked'],
  },

  // There is none for a PostDelete hook: Argo CD's own deletes set off its race, so kubectl has no one result.
  'what a PreSync hook has left': {
    create: (scene) => scene.application('app', [ConfigMap('web'), hook('migrate', 'PreSync')]),
    words: 'application ID-app',
    goes: [APP, 'ConfigMap/web', 'Job/migrate', 'Pod/migrate-'],
    notRestored: ['Pod/migrate-'],
  },

  ...Object.fromEntries(
    ['sync', 'create-delete', 'create-update', 'create-only'].flatMap((policy) => [
      [`an ApplicationSet under ${policy}`, underPolicy(policy)],
      [`an ApplicationSet under ${policy}, with its finalizer`, underPolicy(policy, [RESOURCES_FINALIZER])],
    ]),
  ),

  'an ApplicationSet that preserves resources': {
    create: (scene) => scene.applicationSet({ syncPolicy: { preserveResourcesOnDeletion: true } }),
    words: 'applicationset ID-set',
    goes: [SET, ...GENERATED],
    stays: DEPLOYED,
  },

  'a Deployment that is healed': {
    create: (scene) => scene.application('app', [Deployment('web')]),
    words: 'deployment web -n ID',
    flags: '--allow=comes-back',
    goes: [],
    stays: [APP],
    returns: WEB,
    synced: [APP],
    patches: ['deployments/web', 'replicasets/web'],
  },

  'a Namespace that is healed': {
    deploysNamespace: true,
    create(scene) {
      // A sync fails for as long as the Namespace is terminating.
      const retry = { limit: -1, backoff: { duration: '2s', factor: 1 } };
      const syncPolicy = { automated: { selfHeal: true }, syncOptions: ['CreateNamespace=true'], retry };
      return scene.application('app', [ConfigMap('web')], { spec: { syncPolicy } });
    },
    words: 'namespace ID',
    flags: '--allow=comes-back',
    goes: [],
    stays: [APP],
    returns: ['Namespace/ID', 'ConfigMap/web'],
    synced: [APP],
  },

  'an Application with its Namespace, and a hook in that': {
    deploysNamespace: true,
    create: (scene) =>
      scene.application('app', [Namespace(scene.id), Deployment('web'), hook('backup', 'PreDelete')]),
    words: 'application ID-app',
    goes: [APP, 'Namespace/ID', ...WEB],
    hooks: ['Job/backup'],
  },
};
