import { expect } from 'chai';
import { findHelms, hook, writeChart } from '../../support/helm.js';
import {
  ClusterRole,
  concurrently,
  ConfigMap,
  ControllerRevision,
  CronJob,
  Deployment,
  Endpoints,
  grant,
  Job,
  PersistentVolumeClaim,
  Pod,
  podSpec,
  podTemplate,
  RoleBinding,
  Secret,
  Service,
  ServiceAccount,
  StatefulSet,
  waitFor,
} from '../../support/index.js';
import { Database, PROTECTED } from './scenes.js';

export function namespaces(cluster, scenes) {
  const { api } = cluster;
  const { denialOf, untilDenied, untilAllowed, expectAlive } = scenes;

  async function protectedPlace() {
    const here = await scenes.place();
    const settings = await api.create(ConfigMap('settings', { namespace: here.namespace }));
    await cluster.run(`--protect namespace/${here.namespace} --yes --reason=production`, { exit: 0 });
    await untilDenied(settings);
    return { ...here, settings };
  }

  describe('of a Namespace', () => {
    it('denies kubectl what the tool calls a hazard, and nothing that a controller will replace', async () => {
      const { namespace, home, settings, run, kubectl } = await protectedPlace();
      const database = await api.create(Database('orders', { namespace }));
      const verdicts = {
        'configmap/settings': [settings, true],
        'database/orders': [database, true],
        'pod/bare': [await api.create(Pod('bare', { namespace })), true],
        'secret/owned': [await api.create(Secret('owned', { owners: [database] })), true],
        'secret/managed': [await api.create(Secret('managed', { controller: database })), false],
        'pvc/data': [await api.create(PersistentVolumeClaim('data', { controller: database })), true],
        'serviceaccount/default': [ServiceAccount('default', { namespace }), false],
        'configmap/kube-root-ca.crt': [await api.until(ConfigMap('kube-root-ca.crt', { namespace })), false],
      };
      for (const [word, [object, isGuarded]] of Object.entries(verdicts)) {
        const { hazards } = (await run(`${word} --dry-run -o json`)).json;
        expect(
          [hazards.some(({ type }) => type === 'protected'), Boolean(await denialOf(object))],
          word,
        ).to.deep.equal([isGuarded, isGuarded]);
      }
      const { stderr } = await kubectl('delete configmap --all', { exit: 1 });
      expect(stderr).to.include(
        `ConfigMap/settings is in Namespace/${namespace}, which is protected (production)`,
      );
      expect(stderr).to.include(`kubectl safe-delete --unprotect namespaces/${namespace}`);
      expect(await denialOf(home)).to.include(`Namespace/${namespace} is protected (production)`);

      await run('configmap/settings --yes --allow=protected');
      expect(await api.exists(settings)).to.equal(false);
      expect(await denialOf(database), 'the rest is still guarded').to.include('which is protected');
      await cluster.run(`--unprotect namespaces/${namespace} --yes`, { exit: 0 });
      await Promise.all([database, home].map(untilAllowed));
    });

    it('leaves rollouts, Jobs, evictions and the garbage collector at work', async () => {
      const { namespace, settings, kubectl } = await protectedPlace();
      const phaseOf = ({ spec }) => (spec.restartPolicy === 'Never' ? 'Succeeded' : 'Running');
      await cluster.kubelet({ namespace, phaseOf });
      const first = (type, app) =>
        waitFor(
          async () => (await api.list(type, { namespace, labelSelector: `app=${app}` }))[0],
          `a ${type.kind} of ${app}`,
        );
      const annotated = (app) => {
        const template = podTemplate(app);
        return { ...template, metadata: { ...template.metadata, ...PROTECTED } };
      };

      async function rollOut(type, name) {
        const spec = { revisionHistoryLimit: 0, template: annotated(name) };
        await api.create(type(name, { namespace, ...PROTECTED, spec }));
        const old = [
          await first(Pod, name),
          ...(type === StatefulSet ? [await first(ControllerRevision, name)] : []),
        ];
        await kubectl(`rollout restart ${type.kind}/${name}`);
        await Promise.all(old.map(api.untilGone));
      }

      await concurrently([
        () => rollOut(Deployment, 'web'),
        () => rollOut(StatefulSet, 'db'),
        async () =>
          api.untilGone(await api.create(Job('once', { namespace, spec: { ttlSecondsAfterFinished: 0 } }))),
        async () => {
          const cron = await api.create(
            CronJob('nightly', { namespace, spec: { successfulJobsHistoryLimit: 0 } }),
          );
          await api.untilGone(await api.create(Job('nightly-1', { controller: cron })));
        },
        async () => {
          const pod = await api.create(Pod('evicted', { namespace, ...PROTECTED }));
          const body = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: 'evicted' } };
          await api.until(pod, ({ status }) => status.phase === 'Running');
          await api.request('POST', await api.pathOf(pod, 'eviction'), { body });
          await api.untilGone(pod);
        },
        async () => {
          const absent = { apiVersion: 'v1', kind: 'ConfigMap', name: 'absent', uid: 'absent' };
          await api.untilGone(await api.create(Secret('orphan', { namespace, owners: [absent] })));
        },
        async () => {
          const service = await api.create(Service('web', { namespace }));
          const endpoints = await api.until(Endpoints('web', { namespace }));
          await api.delete(service, { preconditions: { uid: service.metadata.uid } });
          await api.untilGone(endpoints);
        },
      ]);
      await expectAlive([settings]);
    });

    it('leaves an operator its routine deletes, but not a pipeline, and neither what is protected itself', async () => {
      const { namespace, settings, run, kubectl, records } = await protectedPlace();
      const account = await api.create(ServiceAccount('robot', { namespace }));
      await api.create(RoleBinding('robot', { namespace, ...grant(ClusterRole('cluster-admin'), account) }));
      await api.create(Pod('operator', { namespace, spec: podSpec({ serviceAccountName: 'robot' }) }));
      await api.createAll([
        Secret('unowned', { namespace }),
        Secret('copy', { controller: settings, ...PROTECTED }),
        Secret('password', { controller: settings }),
      ]);
      await run('--protect secret/password --yes');
      await Promise.all((await records()).map(untilDenied));
      const deleterWith = async (flags) => {
        const token = (await kubectl(`create token robot${flags}`)).stdout.trim();
        return (name, exit) => kubectl(`delete secret ${name} --token ${token}`, { exit });
      };
      const [pipeline, operator] = [
        await deleterWith(''),
        await deleterWith(' --bound-object-kind=Pod --bound-object-name=operator'),
      ];

      expect((await pipeline('unowned', 1)).stderr).to.include('which is protected');
      expect((await operator('password', 1)).stderr).to.include('Secret/password is protected');
      await operator('unowned', 0);
      await operator('copy', 0);
    });

    it('lets Helm upgrade a release with hooks and a short history, and not uninstall it', async () => {
      const { 3: helm } = await findHelms(cluster);
      const { namespace } = await protectedPlace();
      const chart = writeChart([Secret('password'), ConfigMap('migration', hook('pre-install,pre-upgrade'))]);
      for (let revision = 1; revision <= 3; revision++)
        await helm(`upgrade --install shop ${chart} --history-max 2 -n ${namespace}`);

      expect(await api.list(Secret, { namespace, labelSelector: 'owner=helm' })).to.have.length(2);
      await helm(`uninstall shop -n ${namespace}`, { exit: 1 });
      await expectAlive([Secret('password', { namespace })]);
    });
  });
}
