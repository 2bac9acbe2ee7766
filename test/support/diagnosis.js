// Gets diagnoses out of the built program, on a cluster that was started with `audit: true`.
import { expect } from 'chai';
import { isMarked } from './objects.js';

const READS = ['get', 'list', 'watch'];

/** The requests since `from` that could have changed something. A review of who one is, or may do, is a question. */
export function writesSince(cluster, from) {
  return cluster
    .requests()
    .slice(from)
    .filter(({ verb, objectRef }) => !READS.includes(verb) && !objectRef?.resource.startsWith('selfsubject'))
    .filter(({ requestObject, requestURI }) => !requestObject?.dryRun && !requestURI.includes('dryRun=All'))
    .map(({ verb, requestURI }) => `${verb} ${requestURI}`);
}

/** Runs `--explain`, checks in the audit log that it changed nothing, and gives its document. A run beside it may renew its Lease. */
export async function explain(cluster, args, options) {
  const from = cluster.requests().length;
  const { json } = await cluster.run(`${args} --explain -o json`, { exit: 0, ...options });
  expect(cluster.requests().length).to.be.above(from);
  const isRenewal = (write) => /^patch \S+\/leases\/safe-delete-/.test(write);
  expect(writesSince(cluster, from).filter((write) => !isRenewal(write))).to.deep.equal([]);
  return json;
}

export function withCause({ diagnoses }, cause) {
  const found = diagnoses.find((diagnosis) => diagnosis.cause === cause);
  expect(found, `${cause} in ${JSON.stringify(diagnoses, null, 1)}`).to.be.an('object');
  return found;
}

/** Starts a run, and gives it with the diagnosis once it has stalled for this cause. */
export async function stall(cluster, args, cause) {
  const run = cluster.start(`${args} --yes --stall-after 1s -o jsonl`);
  const events = () =>
    run.seen.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const { diagnosis } = await run.until(
    () => events().find((event) => event.type === 'stalled' && event.diagnosis.cause === cause),
    `a stall with the cause ${cause}`,
  );
  return { run, diagnosis };
}

export async function finishes(run) {
  const { code, output } = await run.done;
  expect(code, output).to.equal(0);
}

/** Runs a printed command in a shell whose current context and namespace are both the wrong ones. */
export function paste(cluster, command) {
  const elsewhere = cluster.writeKubeconfig({ context: 'elsewhere', user: 'limited' });
  const kubeconfig = `${elsewhere}:${cluster.writeKubeconfig({ namespace: 'kube-public' })}`;
  return cluster.run(['-c', command], { command: ['bash'], viaKubectl: true, kubeconfig, exit: 0 });
}

export function fixWith({ fixes }, text) {
  const found = fixes.find((fix) => fix.includes(text));
  expect(found, `${text} in ${fixes.join('\n')}`).to.be.a('string');
  return found;
}

export const namesIn = ({ objects }) => objects.map((object) => object.name);

/** Creates an object and deletes it, as someone did an hour before the tool was run. */
export async function terminating(api, manifest, options) {
  const object = await api.create(manifest);
  await api.delete(object, options);
  return api.until(object, isMarked);
}
