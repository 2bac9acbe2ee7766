// Helm's side of a scenario: the records, the Pods of hooks, and other people's upgrades.
import { gunzipSync, gzipSync } from 'node:zlib';
import { apiVersionOf, TYPES } from './kinds.js';

export const RELEASE = 'shop';
const BY = 'somebody';
const MARKS = {
  labels: { 'app.kubernetes.io/managed-by': 'Helm' },
  annotations: { 'meta.helm.sh/release-name': RELEASE, 'meta.helm.sh/release-namespace': 'home' },
};
/** What an upgrade adds to the manifest. */
const ADDED = { kind: 'ConfigMap', name: 'added', namespace: 'home', ...MARKS };

/**
 * Makes the roots the objects of a release, which the command then uninstalls. Says whether they suit that.
 *
 * `release` is `{ revisions, hooks }`. A hook is `{ name, kind, event, policies }`, and may have:
 *   ms, fails    its Pod takes that long, and may end as Failed
 *   generated    its name is only a prefix
 *   exists       an earlier object has its name
 * The trouble `upgrade { forMs }` adds a revision, whatever the status of the last, as a rollback does.
 */
export function addRelease(scenario, { chance, pick, between }) {
  const roots = scenario.objects.filter(({ name }) => scenario.roots.includes(name));
  const { flags } = scenario.command;
  if (flags.selector || roots.some(({ namespace, terminating }) => namespace !== 'home' || terminating))
    return false;
  for (const root of roots) for (const map in MARKS) root[map] = { ...root[map], ...MARKS[map] };
  const uses = (feature, share) => chance(share) && scenario.features.push(`release: ${feature}`) > 0;

  const hooks = Array.from({ length: pick([0, 1, 1, 2, 3]) }, (_, index) => {
    const policies = pick([
      [],
      [],
      ['hook-succeeded'],
      ['before-hook-creation', 'hook-succeeded', 'hook-failed'],
    ]);
    const hook = { name: `hook${index}`, event: pick(['pre-delete', 'post-delete']), policies };
    if (chance(0.25)) return { ...hook, kind: 'ConfigMap' };
    const traits = uses('a generated name', 0.15)
      ? { generated: true }
      : { exists: policies.length !== 1 && uses('a hook replaces an object', 0.25) };
    return { ...hook, kind: 'Pod', ms: pick([50, 1000, 7000]), fails: uses('a hook fails', 0.08), ...traits };
  });
  scenario.release = { revisions: between(1, 3), hooks };
  scenario.command = { words: [], flags: { helm: [RELEASE], ...flags } };
  if (uses('--keep-history', 0.15)) scenario.command.flags['keep-history'] = true;

  const afterMs = () => between(0, pick([100, 2000, 8000]));
  if (uses('an upgrade', 0.25)) {
    scenario.troubles.push({ type: 'upgrade', forMs: pick([50, 3000]), afterMs: afterMs() });
    scenario.roots.push(ADDED.name);
  }
  const old = hooks.find(({ exists }) => exists);
  if (old && uses('what a hook replaces is kept', 0.3))
    scenario.troubles.push({ type: 'keep', name: old.name, afterMs: afterMs() });
  if (uses('a stop at any write', 0.4)) {
    const afterWrite = between(1, 2 * scenario.objects.length + 4 * hooks.length);
    scenario.stops = [
      { signal: pick(['SIGKILL', 'SIGKILL', 'SIGINT']), afterWrite, afterMs: pick([0, 5, 700]) },
    ];
  }
  return true;
}

export function installRelease(cluster, scenario) {
  const { revisions, hooks } = scenario.release;
  for (let revision = 1; revision <= revisions; revision++)
    addRecord(cluster, 'set-up', scenario, revision, revision < revisions ? 'superseded' : 'deployed');
  for (const hook of hooks.filter(({ exists }) => exists))
    cluster.create('set-up', {
      ...hookTemplate(scenario, hook.name),
      content: { spec: {}, status: { phase: 'Succeeded' } },
    });
  cluster.listeners.add(({ verb, by, object }) => {
    const { hook } = object.template;
    if (verb !== 'create' || by !== 'tool' || hook?.kind !== 'Pod') return;
    const status = { phase: hook.fails ? 'Failed' : 'Succeeded' };
    cluster.clock.after(hook.ms, () => cluster.update('kubelet', object, { ...object.body, status }));
  });
}

/** For an object that has the name of a hook. */
export function hookTemplate({ release }, name) {
  const hook = release?.hooks.find((one) => name.startsWith(one.name));
  return hook && { kind: hook.kind, name, namespace: 'home', labels: {}, bystander: true, hook };
}

export function upgrade(cluster, scenario, { forMs }) {
  const last = [...cluster.live].findLast(({ template }) => template.revision);
  if (!last) return;
  const record = addRecord(cluster, BY, scenario, last.template.revision + 1, 'pending-upgrade', [ADDED]);
  cluster.clock.after(forMs, () => {
    for (const template of [...listedIn(scenario), ADDED]) cluster.create(BY, template);
    for (const [object, status] of [
      [last, 'superseded'],
      [record, 'deployed'],
    ]) {
      const release = releaseIn(object.body);
      const metadata = { ...object.body.metadata, labels: { ...object.body.metadata.labels, status } };
      cluster.update(BY, object, {
        ...object.body,
        metadata,
        data: packed({ ...release, info: { ...release.info, status } }),
      });
    }
  });
}

export function releaseIn({ data }) {
  return JSON.parse(gunzipSync(Buffer.from(atob(data.release), 'base64')));
}

const packed = (release) => ({ release: btoa(gzipSync(JSON.stringify(release)).toString('base64')) });
const listedIn = ({ objects, roots }) => objects.filter(({ name }) => roots.includes(name));

function addRecord(cluster, by, scenario, revision, status, more = []) {
  const manifestOf = (kind, metadata) =>
    JSON.stringify({ apiVersion: apiVersionOf(TYPES[kind]), kind, metadata, spec: {} });
  const release = {
    name: RELEASE,
    namespace: 'home',
    version: revision,
    info: { status },
    manifest: [...listedIn(scenario), ...more]
      .map(({ kind, name }) => manifestOf(kind, { name }))
      .join('\n---\n'),
    hooks: scenario.release.hooks.map(({ name, kind, event, policies, generated }) => ({
      name,
      kind,
      events: [event],
      delete_policies: policies,
      manifest: manifestOf(kind, {
        ...(generated ? { generateName: `${name}-` } : { name }),
        labels: { hook: name },
      }),
    })),
  };
  return cluster.create(by, {
    kind: 'Secret',
    name: `sh.helm.release.v1.${RELEASE}.v${revision}`,
    namespace: 'home',
    labels: { owner: 'helm', name: RELEASE, version: String(revision), status },
    content: { data: packed(release) },
    bystander: true,
    revision,
  });
}
