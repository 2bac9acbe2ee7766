import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { stringify } from 'yaml';
import { findHelms, hook, hookJob, writeChart } from '../../support/helm.js';
import { concurrently, ConfigMap, Job, Pod, Secret, waitFor } from '../../support/index.js';
import { DEADLINE } from '../../support/outcomes.js';

export const title = 'a record that Helm can use';

/** The cluster needs `kubelet({ phaseOf })`. */
export function tests(cluster) {
  const { api } = cluster;
  let helm;
  before(async () => (helm = await findHelms(cluster)));

  const command = (namespace) => `--helm shop -n ${namespace} ${DEADLINE} --yes`;
  const listOf = (options, ...items) => ({ apiVersion: 'v1', kind: 'List', metadata: options, items });
  const jobItem = (name, phase) => ({ ...hookJob(name, '', { phase }), metadata: { name } });

  async function install(major, ...texts) {
    const [namespace, chart] = [await cluster.namespace(), writeChart([])];
    for (const [index, text] of texts.entries()) writeFileSync(join(chart, `templates/${index}.yaml`), text);
    await helm[major](`install shop ${chart} -n ${namespace}`);
    return namespace;
  }

  /** By name, without the suffix of a generated one. */
  async function contentsOf(namespace) {
    const lists = await Promise.all([ConfigMap, Secret, Job].map((type) => api.list(type, { namespace })));
    return Object.fromEntries(
      lists
        .flat()
        .filter(({ metadata }) => metadata.name !== 'kube-root-ca.crt')
        .map(({ metadata, data, immutable, spec, status }) => [
          metadata.generateName ?? metadata.name,
          spec ? [status.succeeded, spec.template.spec.volumes] : [data, immutable],
        ]),
    );
  }

  const expectAsHelm = (texts, expected, helms = helm) =>
    concurrently(helms, async (ownHelm, major) => {
      const [ours, theirs] = await Promise.all([0, 1].map(() => install(major, ...texts)));
      await ownHelm(`uninstall shop -n ${theirs} --wait`);
      expect(await contentsOf(theirs)).to.deep.equal(expected);
      await cluster.run(command(ours), { exit: 0 });
      expect(await contentsOf(ours)).to.deep.equal(expected);
    });

  const configMap = (metadata, rest) => stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata }) + rest;
  const inManifestAndHook = (data) =>
    [{ name: 'settings' }, { name: 'notice', ...hook('pre-delete') }].map((metadata) =>
      configMap(metadata, `data:\n${data}`),
    );

  it("may have \\' in a string", () =>
    expectAsHelm(inManifestAndHook(`  a: "it\\'s"\n  b: it\\'s\n`), {
      notice: [{ a: "it's", b: "it\\'s" }, undefined],
    }));

  it('may have a comment right after a block indicator', () =>
    expectAsHelm(inManifestAndHook('  a: |-#why\n    b: |#c\n'), { notice: [{ a: 'b: |#c' }, undefined] }));

  it('may have a hook that is a List, whose values mean what they do in YAML 1.1', () => {
    const job = jobItem('drain', 'Succeeded');
    job.spec.template.spec.volumes = [{ name: 'a', configMap: { name: 'script', defaultMode: 'OCTAL' } }];
    const list = listOf(hook('pre-delete'), job, { ...ConfigMap('script'), immutable: 'TRUTH' });
    return expectAsHelm([stringify(list).replace('OCTAL', '0755').replace('TRUTH', 'yes')], {
      drain: [1, [{ name: 'a', configMap: { name: 'script', defaultMode: 0o755 } }]],
      script: [undefined, true],
    });
  });

  // Helm 4 cannot create such a hook, and Helm 3 cannot apply its default delete policy to one.
  it('may have those values in a hook with a generated name, as in Helm 3', () => {
    const metadata = { generateName: 'made-', ...hook('post-delete', { policy: 'hook-failed' }) };
    const text = configMap(metadata, `immutable: on\ndata:\n  a: !!binary aGk=\n  b: "it\\'s"\n`);
    return expectAsHelm([text], { 'made-': [{ a: 'hi', b: "it's" }, true] }, { 3: helm[3] });
  });

  it('has each item of such a List run once, although the run is killed between them', async () => {
    const items = [jobItem('first', 'Running'), jobItem('second', 'Running'), ConfigMap('script')];
    const namespace = await install(4, stringify(listOf(hook('pre-delete'), ...items)));
    const order = await cluster.record([Job, ConfigMap], { namespace });
    for (const name of ['first', 'second']) {
      const run = cluster.start(command(namespace));
      await run.until(() => api.get(Job(name, { namespace })));
      run.kill('SIGKILL');
      await run.done;
      const pods = () => api.list(Pod, { namespace, labelSelector: `app=${name}` });
      const pod = await waitFor(async () => (await pods())[0], `the Pod of ${name}`);
      await api.patch(pod, { metadata: { annotations: { phase: 'Succeeded' } } });
    }
    await cluster.run(command(namespace), { exit: 0 });

    await order.sync();
    const created = order.that('created').filter(({ metadata }) => metadata.name !== 'kube-root-ca.crt');
    expect(created.map(({ metadata }) => metadata.name)).to.have.members(['script', 'first', 'second']);
    const made = (name) => [created.find(({ metadata }) => metadata.name === name), 'created'];
    order.assertOrder(made('script'), made('first'), made('second'));
    expect((await contentsOf(namespace)).second[0]).to.equal(1);
  });

  it('is refused before any write if a hook is at a version that the server has dropped', () =>
    concurrently(helm, async (ownHelm, major) => {
      const metadata = { name: 'old', ...hook('post-delete') };
      const old = { apiVersion: 'policy/v1beta1', kind: 'PodDisruptionBudget', metadata };
      const texts = [ConfigMap('settings'), ConfigMap('notice', hook('pre-delete')), old].map((one) =>
        stringify(one),
      );
      const [ours, theirs] = await Promise.all([0, 1].map(() => install(major, ...texts)));
      const before = await contentsOf(ours);
      await ownHelm(`uninstall shop -n ${theirs}`, { exit: 1 });

      const { stderr } = await cluster.run(command(ours), { exit: 3 });
      expect(stderr).to.match(/PodDisruptionBudget\/old is of policy\/v1beta1[^]*--no-hooks/);
      expect(await contentsOf(ours)).to.deep.equal(before);
      await cluster.run(`${command(ours)} --no-hooks`, { exit: 0 });
      expect(await contentsOf(ours)).to.deep.equal({});
    }));
}
