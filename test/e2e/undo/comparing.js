import { expect } from 'chai';
import { admissionIn, MutatingWebhookConfiguration, ruleFor } from '../../support/admission.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { refuse } from '../../support/faults.js';
import {
  builder,
  concurrently,
  ConfigMap,
  customType,
  Deployment,
  KEYS,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  podSpec,
  podTemplate,
  ReplicaSet,
  Secret,
} from '../../support/index.js';
import { copiesIn, Database, sceneOf, SNAPSHOT, unwrapped } from './scene.js';

export const title = 'the comparison with the backup';

const Autoscaler = builder('autoscaling/v2', 'HorizontalPodAutoscaler');
export const Application = customType('argoproj.io', 'Application');
const IMAGE = 'spec.template.spec.containers[0].image';

const containerWith = (fields) => ({ containers: [{ ...podSpec().containers[0], ...fields }] });
const deploymentWith = (container, options) =>
  Deployment('web', { ...options, spec: { template: podTemplate('web', containerWith(container)) } });
const fieldsOf = ({ differences }) =>
  Object.fromEntries(differences.map(({ kind, name, fields }) => [`${kind}/${name}`, fields]));

export function tests(cluster) {
  const { api } = cluster;
  const { tree, backUp, restore } = sceneOf(cluster);
  const mutate = (namespace, rules, decide) =>
    admissionIn(cluster, namespace).webhook('mutate', rules, decide, MutatingWebhookConfiguration);
  const patchAs = async (manager, object, body, subresource) =>
    api.request('PATCH', `${await api.pathOf(object, subresource)}?fieldManager=${manager}`, {
      body,
      contentType: 'application/merge-patch+json',
    });

  it('passes over the sync that an Application has under way, and not over its spec', async () => {
    const namespace = await cluster.namespace();
    const made = (name, fields) => Application(name, { namespace, spec: { project: 'shop' }, ...fields });
    await api.createAll([made('syncing'), made('edited')]);
    const directory = await backUp(`application syncing edited -n ${namespace}`);
    await api.createAll([
      { ...made('syncing'), operation: { sync: {} } },
      made('edited', { spec: { project: 'other' } }),
    ]);

    expect(fieldsOf(await restore(directory, '', { exit: 4 }))).to.deep.equal({
      'Application/edited': ['spec.project'],
    });
  });

  it('names what was made again with other contents, before and after, and overwrites nothing', async () => {
    const { namespace, root, secret, args } = await tree();
    const storageClassName = namespace;
    const claimOn = async (name) => {
      const spec = { storageClassName, persistentVolumeReclaimPolicy: 'Retain' };
      const volume = await api.create(PersistentVolume(`${namespace}-${name}`, { spec }));
      await api.until(volume, ({ status }) => status.phase === 'Available');
      const claim = await api.create(
        PersistentVolumeClaim('data', { namespace, spec: { storageClassName } }),
      );
      return api.until(claim, ({ status }) => status.phase === 'Bound');
    };
    await claimOn('first');
    const settings = (name, value) => ConfigMap(name, { namespace, data: { key: value } });
    const names = Array.from({ length: 22 }, (_, index) => `settings-${index}`);
    await api.createAll([
      deploymentWith({}, { namespace }),
      Database('spare', { namespace, spec: { size: 1 } }),
    ]);
    await Promise.all(names.map((name) => api.create(settings(name, 'saved'))));
    const roots = `deploy/web pvc/data database/spare ${names.map((name) => `cm/${name}`).join(' ')}`;
    const directory = await backUp(args.replace('database orders', `database/orders ${roots}`));

    await claimOn('second');
    const [newer] = await api.createAll([
      Secret('login', { namespace, data: { password: btoa('newer'), user: btoa('somebody') } }),
      deploymentWith({ image: 'example.invalid/other', command: ['sh'] }, { namespace }),
      Database('spare', { namespace, spec: { size: 1, paused: true } }),
      settings(names[0], 'other'),
      settings(names[1], 'saved'),
    ]);
    const expected = {
      'ConfigMap/settings-0': ['data.key'],
      'Database/spare': ['spec.paused'],
      'Deployment/web': [IMAGE, 'spec.template.spec.containers[0].command'],
      'PersistentVolumeClaim/data': ['spec.volumeName'],
      'Secret/login': ['data.password', 'data.user', 'metadata.ownerReferences'],
    };
    expect(fieldsOf(await restore(directory, '--dry-run', { exit: 4 }))).to.deep.equal(expected);
    const result = await restore(directory, '', { exit: 4 });
    expect(fieldsOf(result)).to.deep.equal(expected);
    expect([result.ending, result.commands, result.of(root).outcome]).to.deep.equal([
      'differs',
      undefined,
      'restored',
    ]);
    expect(await api.get(secret)).to.deep.equal(newer);

    const { output } = await cluster.run(`--restore ${directory}`, { exit: 4 });
    expect(unwrapped(output))
      .to.include(`Deployment/web: ${IMAGE}`)
      .and.include('5 differ from the backup')
      .and.not.include('verified')
      .and.not.include(newer.data.password);
  });

  it('finds no difference in an edit to an object that the teardown did not reach', async () => {
    const { namespace, secret, args } = await tree();
    const directory = await backUp(`${args} --keep secret`);
    await api.patch(Secret('login', { namespace }), { data: { password: btoa('rotated') } });
    expect((await restore(directory)).differences).to.deep.equal([]);
    expect((await api.get(secret)).data).to.deep.equal({ password: btoa('rotated') });
  });

  it("finds none in new defaults, sidecars and controllers' work, then or later", async () => {
    const Tuner = customType('tuning.example.com', 'Tuner');
    const crd = await api.create(Tuner.crd);
    const { namespace, root, args } = await tree();
    const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
    const [web, tuner] = await api.createAll([
      Deployment('web', { controller: root }),
      Tuner('one', { controller: root, spec: { size: 1, pitch: 2, mode: 'a' } }),
      Autoscaler('web', { controller: root, spec: { scaleTargetRef, maxReplicas: 9 } }),
      Pod('alone', { controller: root }),
    ]);
    await patchAs('injector', tuner, { spec: { token: 'old' } });
    const directory = await backUp(args);

    await api.update(crd, ({ spec: { versions } }) => {
      const { openAPIV3Schema: open } = versions[0].schema;
      const spec = { ...open, properties: { added: { type: 'string', default: 'new' } } };
      versions[0].schema.openAPIV3Schema = { ...open, properties: { spec } };
    });
    await api.until(await api.create(Tuner('witness', { namespace, spec: {} })), ({ spec }) => spec.added);
    await mutate(namespace, [ruleFor(Pod, 'CREATE'), ruleFor(Deployment, 'CREATE')], ({ object }) => {
      const spec = object.kind === 'Pod' ? '/spec' : '/spec/template/spec';
      const { containers } = object.spec.template?.spec ?? object.spec;
      if (containers.length > 1) return undefined;
      return [
        { op: 'add', path: `${spec}/containers/0/env`, value: [{ name: 'PROXY', value: 'on' }] },
        { op: 'add', path: `${spec}/containers/0`, value: { name: 'proxy', image: 'example.invalid/proxy' } },
        { op: 'add', path: '/metadata/annotations', value: { injected: 'yes' } },
      ];
    });
    expect((await restore(directory)).differences).to.deep.equal([]);
    expect((await api.get(web)).spec.template.spec.containers).to.have.length(2);

    await patchAs('autoscaler', web, { spec: { replicas: 2 } }, 'scale');
    await patchAs('injector', tuner, { metadata: { finalizers: [SNAPSHOT] }, spec: { token: 'new' } });
    expect(await restore(directory)).to.deep.include({ ending: 'verified', differences: [] });
  });

  it('has once what a webhook adds each time', async () => {
    const variants = { 'on a create': ['CREATE'], 'on every write': ['CREATE', 'UPDATE'] };
    await concurrently(variants, async (operations) => {
      const { namespace, root, args } = await tree();
      const rules = [
        ruleFor(Deployment, ...operations),
        ruleFor(Database, ...operations),
        ruleFor(Pod, 'CREATE'),
      ];
      let isDeleting = false;
      await mutate(namespace, rules, ({ object: { kind, metadata, spec } }) => {
        if (isDeleting || metadata.name === 'orders' || metadata.generateName) return undefined;
        const path = { Deployment: '/spec/template/spec/containers/0', Pod: '/spec/containers/0' }[kind];
        const append = { op: 'add', path: `${path ?? '/spec'}/args/-`, value: '--audit' };
        if (kind !== 'Pod') return [append];
        return [
          append,
          { op: 'add', path: `${path}/image`, value: `mirror.invalid/${spec.containers[0].image}` },
          { op: 'add', path: '/spec/containers/-', value: { name: 'proxy', image: 'example.invalid/proxy' } },
        ];
      });
      const objects = await api.createAll([
        deploymentWith({ args: ['serve'] }, { controller: root }),
        Pod('alone', { controller: root, spec: containerWith({ args: ['serve'] }) }),
        Database('replica', { controller: root, spec: { args: ['serve'] } }),
      ]);
      isDeleting = true;
      const directory = await backUp(args);
      isDeleting = false;

      expect((await restore(directory)).differences).to.deep.equal([]);
      for (const object of objects) expect((await api.get(object)).spec).to.deep.equal(object.spec);
      await api.until(objects[0], ({ status }) => status.observedGeneration);
      expect(await api.list(ReplicaSet, { namespace })).to.have.length(1);
    });
  });

  it('names what a webhook insists on changing', async () => {
    const { namespace, args } = await tree();
    const directory = await backUp(args);
    await mutate(namespace, [ruleFor(Secret, 'CREATE', 'UPDATE')], () => [
      { op: 'add', path: '/data/password', value: btoa('forced') },
    ]);
    const result = await restore(directory, '', { exit: 4 });
    expect(fieldsOf(result)).to.deep.equal({ 'Secret/login': ['data.password'] });
    expect(JSON.stringify(result)).not.to.include(btoa('forced'));
  });

  it('says before the first write, and again at the end, that a late arrival could not be saved', async () => {
    const { root, args } = await tree();
    const proxy = await startFaultProxy(cluster);
    const isWholeRead = ({ resource, verb, headers }) =>
      resource === 'secrets' &&
      ['get', 'list'].includes(verb) &&
      !headers.accept.includes('PartialObjectMetadata');
    proxy.inject(isWholeRead, refuse(403, 'Forbidden'), Infinity);
    const run = cluster.terminal(args, { kubeconfig: proxy.kubeconfig });
    await run.untilOutput(/\(y\/N\)/);
    const late = await api.create(Secret('late', { controller: root }));
    run.type(`y${KEYS.enter}`);
    const { home } = await run.done;
    await api.untilGone(late);

    const { stderr, stdout } = await cluster.run('--undo --yes', { home, exit: 4 });
    const sentence = /Not in the backup: [^:]*Secret\/late/;
    expect(unwrapped(stderr).split('created')[0]).to.match(sentence);
    expect(unwrapped(stdout)).to.match(sentence).and.not.include('verified');
    const again = await restore(copiesIn(home)[0], '', { exit: 4 });
    expect(again.ending).to.equal('differs');
    expect(again.missing.join()).to.include('Secret/late');
  });
}
