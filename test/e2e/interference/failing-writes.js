import { expect } from 'chai';
import { Child, CLEAN_UP, entryOf, Parent } from '../../support/family.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import * as faults from '../../support/faults.js';
import { concurrently, isHeld } from '../../support/index.js';
import { DEADLINE, eventsOf, expectUnmarked, resultOf } from '../../support/outcomes.js';
import { timeOutWhen } from '../../support/timeouts.js';

export const title = 'a write that keeps failing';

const isDelete = ({ verb, name, dryRun }) => verb === 'delete' && name === 'unlucky' && !dryRun;
const isLift = ({ verb, name, dryRun, body }) =>
  verb === 'patch' && name === 'unlucky' && !dryRun && !JSON.stringify(body).includes('"add"');

export function tests(cluster) {
  const { api } = cluster;

  /** Two branches under one root. The write to the owner of the first meets `fault` every time. */
  async function prepare(isWrite, fault) {
    const namespace = await cluster.namespace();
    const root = await api.create(Parent('p', { namespace }));
    const [unlucky, other] = await api.createAll(
      ['unlucky', 'other'].map((name) => Child(name, { controller: root, finalizers: [CLEAN_UP] })),
    );
    await api.create(Parent('leaf', { controller: unlucky }));
    const proxy = await startFaultProxy(cluster);
    const rule = proxy.inject(isWrite, fault, Infinity);
    const args = `parent p -n ${namespace} --yes -o jsonl`;
    return { namespace, root, unlucky, other, rule, args, kubeconfig: proxy.kubeconfig };
  }

  async function start(isWrite, fault, flags) {
    const { args, kubeconfig, ...scene } = await prepare(isWrite, fault);
    return { ...scene, run: cluster.start(`${args} ${DEADLINE} ${flags}`, { kubeconfig, exit: 4 }) };
  }

  async function expectReported({ root, unlucky, other, run }, cause) {
    const result = await run.done;
    const [failure] = eventsOf(result, 'failed');
    expect(failure?.object.uid, `what failed, in\n${result.stderr}`).to.equal(unlucky.metadata.uid);
    expect(failure.message).to.match(cause);
    expect(resultOf(result).ending).not.to.equal('timeout');
    expect(entryOf(resultOf(result), unlucky).outcome).to.equal('failed');
    expect(await api.remaining([unlucky, other])).to.deep.equal(['Child/unlucky']);
    expect(isHeld(await api.get(root))).to.equal(true);
  }

  it('is reported at once when it is refused, and the rest goes on', async () => {
    const scene = await start(isDelete, faults.refuse(403, 'Forbidden'), '--stall-after 10m');
    const { namespace, unlucky, run } = scene;
    const hasFailed = () => eventsOf(run.seen, 'failed').length > 0;
    await cluster.finalizer(Child, CLEAN_UP, hasFailed, { namespace });

    await expectReported(scene, /Forbidden, by injection/);

    await expectUnmarked(api, unlucky);
  });

  it('outlasts --stall-after when the server may be restarting, and has its cause in a warning and the result', async () => {
    const { namespace, unlucky, args, kubeconfig } = await prepare(isDelete, faults.reset);
    await cluster.finalizer(Child, CLEAN_UP, { namespace });
    const warningIn = (run) =>
      eventsOf(run, 'warning').find(({ message }) => message.includes('Child/unlucky'));
    const hasWarned = ({ seen }) => warningIn(seen);

    const result = await timeOutWhen(cluster, `${args} --stall-after 1s`, hasWarned, { kubeconfig });

    expect(warningIn(result).message).to.match(/Child\/unlucky keeps failing.*Cannot reach/);
    expect(entryOf(resultOf(result), unlucky).outcome).to.equal('failed');
    expect(result.stderr).to.match(/Remaining:[^]*Cannot reach/);
  });

  it('is tried until --stall-after when the error may pass, and then reported with its cause', () =>
    concurrently(
      {
        'a delete, with 409': [isDelete, faults.conflict, /conflict|modified|chang/i],
        'a delete, with 429': [isDelete, faults.throttle(1), /too many requests/i],
        'a release, with 409': [isLift, faults.conflict, /conflict|modified|chang/i],
        'a release, with 503': [isLift, faults.refuse(503, 'ServiceUnavailable'), /by injection/],
      },
      async ([isWrite, fault, cause]) => {
        const scene = await start(isWrite, fault, '--stall-after 3s');
        await cluster.finalizer(Child, CLEAN_UP, { namespace: scene.namespace });
        await expectReported(scene, cause);
        expect(scene.rule.hits, 'tries').to.be.above(1);
      },
    ));
}
