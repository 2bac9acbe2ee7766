import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { ClusterRole, ClusterRoleBinding, customType, grant, KEYS, nameOf } from '../../support/index.js';
import { Pod, scratchDirectory, Secret, waitFor } from '../../support/index.js';
import { expectValid } from '../../support/schemas.js';

export const Database = customType('db.example.com', 'Database');
export const SNAPSHOT = 'db.example.com/snapshot';
export const PASSWORD = 'correct-horse-battery';
export const DATA = { password: btoa(PASSWORD) };

/** Text as it was before the terminal's width broke it. */
export const unwrapped = (text) => text.replace(/\s+/g, ' ');

export function sceneOf(cluster) {
  const { api } = cluster;
  let users = 0;
  const scene = {
    /** A Database that owns a Secret. */
    async tree(rootFields, secretFields) {
      const namespace = await cluster.namespace();
      const root = await api.create(Database('orders', { namespace, ...rootFields }));
      const secret = await api.create(Secret('login', { controller: root, data: DATA, ...secretFields }));
      return { namespace, root, secret, args: `database orders -n ${namespace}` };
    },

    /** Deletes with `--backup`, and gives the directory. */
    async backUp(args, options) {
      const directory = join(scratchDirectory('backup'), 'saved');
      await cluster.run(`${args} --yes --backup ${directory}`, { exit: 0, ...options });
      return directory;
    },

    /** Gives the document, and `of(object)`, that object's entry in it. */
    async restore(directory, flags = '', options = undefined) {
      const run = await cluster.run(`--restore ${directory} --yes -o json ${flags}`, { exit: 0, ...options });
      expect(run.output).not.to.include(DATA.password).and.not.to.include(PASSWORD);
      const document = expectValid('restore', run.json);
      const of = ({ kind, metadata }) =>
        document.objects.find((one) => one.kind === kind && one.name === metadata.name);
      return { ...document, of, stderr: run.stderr };
    },

    /** Answers the prompt at a terminal. Gives the running program. */
    async confirm(args, options, answer = 'y') {
      const run = cluster.terminal(args, options);
      await run.untilOutput(/\(y\/N\)|to go on/);
      run.type(answer + KEYS.enter);
      return run;
    },

    async confirmed(...args) {
      const result = await (await scene.confirm(...args)).done;
      expect(result.code, result.output).to.equal(0);
      return result;
    },

    /** Checks that the object's references are to exactly these, as they are now. */
    async expectOwners(object, ...owners) {
      const { ownerReferences = [], annotations = {}, labels = {} } = (await api.get(object)).metadata;
      const uids = await Promise.all(owners.map(async (owner) => (await api.get(owner)).metadata.uid));
      expect(
        ownerReferences.map(({ uid }) => uid),
        `the owners of ${nameOf(object)}`,
      ).to.have.members(uids);
      expect(Object.keys({ ...annotations, ...labels }).join()).not.to.include('safe-delete.dev/r');
    },

    podsIn: (namespace, count) =>
      waitFor(async () => (await api.list(Pod, { namespace })).length === count, `${count} Pods`),

    /** Gives the options of a run by a user who may do everything to these resources, and list all others. */
    async userWith(...rules) {
      const name = `restorer-${scratchDirectory().slice(-6).toLowerCase()}-${++users}`;
      const role = await api.create(ClusterRole(name, { rules }));
      await api.create(ClusterRoleBinding(name, grant(role, name)));
      return `--as ${name}`;
    },
  };
  return scene;
}

export const rule = (verbs, resources = ['*']) => ({ apiGroups: ['*'], resources, verbs });

/** The directories of the default copies in a home, the oldest first. */
export function copiesIn(home) {
  const all = readdirSync(home, { recursive: true });
  return all
    .filter((path) => path.startsWith('.local/state/') && path.endsWith('/originals.jsonl'))
    .map((path) => join(home, path, '..'))
    .sort();
}
