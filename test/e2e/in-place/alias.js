import { dirname } from 'node:path';
import { expect } from 'chai';
import { findHelms, writeChart } from '../../support/helm.js';
import { ConfigMap, runProgram, Secret } from '../../support/index.js';
import { writeFiles } from '../../support/side-by-side.js';
import { PAGE } from './scene.js';

export const title = "the manual's shell function";

const [, FUNCTIONS] = /^```bash\n(.*?)^```/ms.exec(PAGE);

/** What is typed, and what is run. */
const LINES = {
  'kubectl delete pod a': 'kubectl safe-delete pod a',
  "kubectl -n x delete pod -l 'a in (b)'": 'kubectl safe-delete -n x pod -l a in (b)',
  'kubectl -nx --context=a --insecure-skip-tls-verify delete pod a':
    'kubectl safe-delete -nx --context=a --insecure-skip-tls-verify pod a',
  'kubectl --context delete get pod': 'kubectl --context delete get pod',
  'kubectl -n x exec a -- delete': 'kubectl -n x exec a -- delete',
  'kubectl un a': 'kubectl un a',
  'kubectl -n': 'kubectl -n',
  kubectl: 'kubectl',
  'helm uninstall a b -n x': 'kubectl safe-delete --helm a b -n x',
  'helm --debug --kube-context c del a': 'kubectl safe-delete --helm --debug --kube-context c a',
  'helm delete a': 'kubectl safe-delete --helm a',
  'helm -n x un a': 'kubectl safe-delete --helm -n x a',
  'helm plugin uninstall a': 'helm plugin uninstall a',
};

export function tests(cluster) {
  const bash = (directory, lines) => [
    'bash',
    '-euc',
    [`PATH=${directory}:$PATH`, FUNCTIONS, ...lines].join('\n'),
  ];

  it('hands over a delete and an uninstall, and nothing else', async () => {
    const echo = (name) => [name, `#!/bin/sh\necho ${name} "$@"\n`];
    const directory = writeFiles(Object.fromEntries(['kubectl', 'helm'].map(echo)));
    const { stdout } = await runProgram([], { command: bash(directory, Object.keys(LINES)), exit: 0 });
    expect(stdout.trimEnd().split('\n')).to.deep.equal(Object.values(LINES));
  });

  it('reaches this program through the real kubectl, and gives its exit code', async () => {
    const [namespace, helm] = [await cluster.namespace(), await findHelms(cluster)];
    const chart = writeChart([]);
    for (const name of ['a', 'b']) await helm[4](`install ${name} ${chart} -n ${namespace}`);
    const object = await cluster.api.create(ConfigMap('unasked', { namespace }));
    const lines = [`helm -n ${namespace} un a --wait b --yes`, `kubectl -n ${namespace} delete cm unasked`];
    const { stderr } = await cluster.run([], {
      command: bash(dirname(cluster.binaries.kubectl), lines),
      exit: 3,
    });
    expect(stderr).to.include(`kubectl safe-delete cm unasked -n ${namespace} --context=lab --yes`);
    expect(await cluster.api.list(Secret, { namespace })).to.deep.equal([]);
    expect(await cluster.api.exists(object)).to.equal(true);
  });
}
