// Runs the plugin, through kubectl, on a throwaway control plane.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { ADMISSION_FLAGS } from '../test/support/admission.js';
import { isMarked, startCluster, waitFor } from '../test/support/index.js';
import { invocation } from '../test/support/program.js';
import { installProtection } from '../test/support/protection.js';
import { killAtExit, scratchDirectory } from '../test/support/scratch.js';
import { createWorkloadCluster, NAME, STUCK, TYPES } from './demo/workload-cluster.js';
import { setUp } from './set-up.js';

await setUp();
console.error('Starting a throwaway control plane on loopback. Your kubeconfig is not read.');
const isAtTerminal = process.stdin.isTTY && process.stderr.isTTY;
const home = scratchDirectory('home');
const cluster = await startCluster({ crds: TYPES, apiServerFlags: ADMISSION_FLAGS });
try {
  const objects = await createWorkloadCluster(cluster);
  console.error(
    `It holds a Cluster of ${objects.length} objects. Their finalizers are slow, and one operator is down.`,
  );
  process.exitCode = (await tearDown(objects)) || (await undo(objects)) || (await protect(objects));
} finally {
  await cluster.stop();
}

async function tearDown(objects) {
  const unasked = ['--yes', `--strip-finalizer=${STUCK}`, '--strip-after=7s', '--backup=backup'];
  const code = await runKubectl(['cluster', NAME, '--stall-after=5s', ...(isAtTerminal ? [] : unasked)]);
  const remaining = await cluster.api.remaining(objects);
  console.error(`\nThe demo's own check: ${remaining.length} of the ${objects.length} objects remain.`);
  return code || Number(remaining.length > 0);
}

async function undo(objects) {
  const code = await runKubectl(isAtTerminal ? ['--undo'] : ['--restore=backup', '--yes']);
  const ownersOf = (object) => String(object.metadata.ownerReferences?.map(({ kind, name }) => kind + name));
  const found = await Promise.all(objects.map(cluster.api.get));
  const back = objects.filter((object, index) => found[index] && ownersOf(found[index]) === ownersOf(object));
  console.error(
    `\nThe demo's own check: ${back.length} of the ${objects.length} objects are back, with their owners.`,
  );
  return code || Number(back.length < objects.length);
}

async function protect([root]) {
  await installProtection(cluster);
  console.error('\nAn administrator has now applied deploy/protection.yaml.');
  const asked = ['--protect', 'secret', `${NAME}-kubeconfig`, '--reason=break-glass'];
  const code = await runKubectl([...asked, ...(isAtTerminal ? [] : ['--yes'])]);
  if (code) return code;
  // The server sees the record a moment later.
  await waitFor(() =>
    cluster.api.delete(root, { dryRun: ['All'] }).then(
      () => false,
      () => true,
    ),
  );
  await runKubectl(['delete', 'cluster', NAME, '--wait=false'], [cluster.binaries.kubectl]);
  const isIntact = !isMarked(await cluster.api.get(root));
  console.error(`\nThe demo's own check: the Cluster is ${isIntact ? 'untouched' : 'being deleted'}.`);
  return Number(!isIntact);
}

/** The words are the plugin's, unless there is a `command`. */
async function runKubectl(words, command) {
  const { TERM, COLORTERM, NO_COLOR } = process.env;
  const { file, args, env, cwd } = invocation(words, {
    ...(command ? { command } : { kubectl: cluster.binaries.kubectl }),
    kubeconfig: cluster.writeKubeconfig({ context: 'demo' }),
    home,
    env: { TERM, COLORTERM, NO_COLOR },
  });
  console.error(`\n$ kubectl ${args.join(' ')}\n`);

  const child = spawn(file, args, { env, cwd, stdio: 'inherit' });
  child.once('exit', killAtExit(child.pid));
  // Ctrl-C reaches the plugin too, which needs the control plane in order to stop well.
  process.on('SIGINT', () => {}).on('SIGTERM', () => child.kill());
  const [code, signal] = await once(child, 'exit');
  return code ?? 128 + constants.signals[signal];
}
