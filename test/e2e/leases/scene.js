import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { Child, CLEAN_UP, Parent } from '../../support/family.js';
import { grant, isMarked, Role, RoleBinding, scratchDirectory, Secret } from '../../support/index.js';
import { leasesOf } from '../../support/leases.js';
import { DEADLINE } from '../../support/outcomes.js';

export const KEPT_BY = 'safe-delete.dev/kept-by';
export const UNATTENDED = `--yes --stall-after 10m ${DEADLINE}`;
/** A user who may list everything in the namespace, and write only the tree. */
export const NO_LEASES = { user: 'limited' };

export const unwrapped = (text) => text.replace(/\s+/g, ' ');

/** The ID in the field manager of an object's hold or label. */
export const idOn = ({ metadata }) =>
  metadata.managedFields.map(({ manager }) => /^safe-delete\/(\w{12})\b/.exec(manager)?.[1]).find(Boolean);

export function manifestOf(...objects) {
  const file = join(scratchDirectory('manifest'), 'objects.json');
  const items = objects.map(({ apiVersion, kind, metadata: { namespace, name } }) => ({
    apiVersion,
    kind,
    metadata: { namespace, name },
  }));
  writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  return file;
}

export function sceneOf(cluster) {
  const { api } = cluster;
  return {
    /** A run on this tree waits for the root's finalizer, with `middle` held, and `key` and `leaf` below that. */
    async tree({ secretVerbs = ['*'] } = {}) {
      const namespace = await cluster.namespace();
      const rules = [
        { apiGroups: ['*'], resources: ['*'], verbs: ['list', 'watch'] },
        { apiGroups: ['family.example.com'], resources: ['*'], verbs: ['*'] },
        { apiGroups: [''], resources: ['secrets'], verbs: secretVerbs },
      ];
      const role = await api.create(Role('teardown', { namespace, rules }));
      await api.create(RoleBinding('teardown', { namespace, ...grant(role, 'limited') }));
      const root = await api.create(
        Parent('root', { namespace, labels: { app: 'shop' }, finalizers: [CLEAN_UP] }),
      );
      const middle = await api.create(Child('middle', { controller: root }));
      const [key, leaf] = await api.createAll(
        ['key', 'leaf'].map((name) => Secret(name, { controller: middle })),
      );
      const command = (words = 'parent root') => `${words} -n ${namespace} ${UNATTENDED}`;
      return { namespace, root, middle, key, leaf, command };
    },

    /** Gives the run once `object` is marked. */
    async begin(args, object, options) {
      const run = cluster.start(args, { leavesLease: true, ...options });
      await run.until(async () => isMarked(await api.get(object)));
      return run;
    },

    async expectEnded(namespace, ...kept) {
      expect(await leasesOf(api, namespace), 'the Leases').to.deep.equal([]);
      for (const { metadata } of await Promise.all(kept.map(api.get)))
        expect(metadata.labels ?? {}).not.to.have.property(KEPT_BY);
    },
  };
}
