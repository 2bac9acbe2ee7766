// Ends a run by `--timeout` when the test says so. A short real one can come before a slow machine has got that far.
import { sleep } from './wait.js';

const PRELOAD = new URL('preload/an-hour-passes.js', import.meta.url);

/**
 * Runs the program until `check(run)` holds, and then has its `--timeout` come. Takes the options of `cluster.run`,
 * and `thenMs`: how much longer to let it go on, where the test is that it does not do something that is due by then.
 */
export async function timeOutWhen(cluster, args, check, { thenMs = 0, ...options } = {}) {
  const env = { NODE_OPTIONS: `--import=${PRELOAD}` };
  const run = cluster.start(`${args} --timeout 1h`, { exit: 4, env, ...options });
  await run.until(() => check(run), check);
  await sleep(thenMs);
  run.kill('SIGUSR2');
  return run.done;
}

/** Whether the run has reported a stall. */
export const hasStalled = ({ seen }) => /^ {2}Cause |"type":"stalled"/m.test(seen.output);
