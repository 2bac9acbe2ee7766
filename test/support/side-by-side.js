// Has kubectl and the program each delete a ConfigMap with the same settings, and compares what they did.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { stringify } from 'yaml';
import { ConfigMap } from './objects.js';
import { scratchDirectory } from './scratch.js';
import { waitFor } from './wait.js';

export const NAMESPACES = ['default', 'first', 'second'];

/** Writes files into a new directory, and gives its path. Anything but text is written as YAML. */
export function writeFiles(files) {
  const directory = scratchDirectory('files');
  for (const [name, content] of Object.entries(files)) {
    const path = join(directory, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === 'string' ? content : stringify(content), { mode: 0o700 });
  }
  return directory;
}

/** A kubeconfig from maps of names to entries. */
export function kubeconfig({ current, clusters = {}, users = {}, contexts = {} }) {
  const list = (entries, key) => Object.entries(entries).map(([name, value]) => ({ name, [key]: value }));
  return {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': current,
    clusters: list(clusters, 'cluster'),
    users: list(users, 'user'),
    contexts: list(contexts, 'context'),
  };
}

let count = 0;

/**
 * Needs the audit log, and the `NAMESPACES`. Each tool runs in a home of its own that holds `files`, with
 * KUBECONFIG=config unless `env` says otherwise. Both must do what `expected` says: delete as `user` (default
 * admin), impersonating `as`, in `namespace` (default default); or, for a RegExp, fail and delete nothing, the
 * program with that message. `afterEach(result)` checks more of each. Gives the program's result.
 */
export async function sideBySide(cluster, { files, args = [], env, afterEach }, expected = {}) {
  let result;
  for (const tool of ['kubectl', 'safe-delete']) {
    const name = `target-${++count}`;
    const targets = await cluster.api.createAll(
      NAMESPACES.map((namespace) => ConfigMap(name, { namespace })),
    );
    const fails = expected instanceof RegExp;
    const options = {
      home: writeFiles(files),
      exit: fails ? 1 : 0,
      // Where kubectl finds no server it tries this one, and not localhost:8080.
      env: { KUBECONFIG: 'config', KUBERNETES_MASTER: `${cluster.server}/fallback`, ...env },
    };
    result = await (tool === 'kubectl'
      ? cluster.kubectl(['delete', 'configmap', name, ...args], options)
      : cluster.run(['configmap', name, '--yes', ...args], options));

    const left = await Promise.all(targets.map(cluster.api.exists));
    const emptied = NAMESPACES.filter((_, index) => !left[index]);
    expect(emptied, tool).to.deep.equal(fails ? [] : [expected.namespace ?? 'default']);
    if (!fails) {
      const isDelete = ({ verb, objectRef }) => verb === 'delete' && objectRef.name === name;
      const { user, impersonatedUser } = await waitFor(() => cluster.requests().findLast(isDelete));
      expect(user.username, tool).to.equal(expected.user ?? 'admin');
      expect(impersonatedUser, tool).to.deep.equal(expected.as);
    }
    await afterEach?.(result);
  }
  if (expected instanceof RegExp) expect(result.stderr.replace(/\s+/g, ' ')).to.match(expected);
  expect(result.output).not.to.match(/^\s+at .*:\d+/m);
  for (const token of Object.values(cluster.tokens)) expect(result.output).not.to.include(token);
  return result;
}
