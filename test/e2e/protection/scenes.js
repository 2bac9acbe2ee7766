import { expect } from 'chai';
import {
  ClusterRole,
  customType,
  grant,
  nameOf,
  Namespace,
  RoleBinding,
  Secret,
  ServiceAccount,
  waitFor,
} from '../../support/index.js';

export const Database = customType('db.example.com', 'Database');
export const Engine = customType('db.example.com', 'Engine', { namespaced: false });
export const Queue = customType('queues.example.com', 'Queue');

export const PROTECT = 'safe-delete.dev/protect';
export const PROTECTED = { annotations: { [PROTECT]: 'true' } };

export function scenesOn(cluster) {
  const { api } = cluster;

  /** What the policy says to a plain delete, if it denies it. */
  const denialOf = (object, options) =>
    api.delete(object, { dryRun: ['All'], ...options }).then(
      () => undefined,
      ({ message }) => /'safe-delete-protection' with .* denied request: (.*)/.exec(message)[1],
    );

  async function place(fields) {
    const namespace = await cluster.namespace(undefined, fields);
    return {
      namespace,
      home: Namespace(namespace),
      run: (args, more) => cluster.run([...wordsOf(args), '-n', namespace], { exit: 0, ...more }),
      kubectl: (args, more) => cluster.kubectl([...wordsOf(args), '-n', namespace], { exit: 0, ...more }),
      /** The records of what is in it, wherever they are. */
      async records() {
        const all = await api.list(ServiceAccount, { labelSelector: 'safe-delete.dev/protection' });
        return all.filter(({ metadata }) => metadata.annotations['safe-delete.dev/namespace'] === namespace);
      },
    };
  }

  return {
    place,
    denialOf,
    // The server sees a change to a record, or to a Namespace, a moment later.
    untilDenied: (object) => waitFor(() => denialOf(object), `the delete of ${nameOf(object)} to be denied`),
    untilAllowed: (object) =>
      waitFor(async () => !(await denialOf(object)), `the delete of ${nameOf(object)} to be allowed`),

    /** A Database that owns a Secret, in a namespace of their own. */
    async database(fields) {
      const here = await place();
      const database = await api.create(Database('orders', { namespace: here.namespace }));
      const secret = await api.create(Secret('password', { controller: database, ...fields }));
      const protect = (...more) => here.run(['--protect', 'secret/password', '--yes', ...more]);
      return { ...here, database, secret, protect };
    },

    /** Gives `limited` the built-in role, and waits until that counts. */
    async makeAdmin(namespace) {
      await api.create(RoleBinding('admin', { namespace, ...grant(ClusterRole('admin'), 'limited') }));
      const ask = () =>
        cluster.kubectl(`auth can-i create serviceaccounts -n ${namespace}`, { user: 'limited' });
      await waitFor(async () => (await ask()).code === 0, 'the role to count');
    },

    async expectAlive(objects) {
      for (const object of objects)
        expect((await api.get(object)).metadata, nameOf(object)).not.to.have.property('deletionTimestamp');
    },
  };
}

const wordsOf = (args) => (typeof args === 'string' ? args.split(' ') : args);
