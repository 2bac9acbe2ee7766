import { expect } from 'chai';
import { readCommandLine } from '../../../src/cli/command-line.ts';
import { FLAG_NAMES, FLAGS } from '../../../src/cli/flags.ts';
import { isVerbose, outputOf, toConnection, toRequest } from '../../../src/cli/options.ts';
import { parseFlags } from '../../../src/cli/parse-flags.ts';

async function read(line) {
  const { words, flags: given } = readCommandLine(typeof line === 'string' ? line.split(' ') : line);
  const flags = await parseFlags(given);
  const connection = toConnection(flags);
  const request = toRequest({ words, flags: given }, flags, { connection });
  return { ...request, connection, output: outputOf(request, flags), isVerbose: isVerbose(flags) };
}

async function usageError(line) {
  const error = await read(line).then(
    () => expect.fail(`${line} was accepted`),
    (thrown) => thrown,
  );
  expect(error.exitCode, error.message).to.equal(2);
  expect(error.suggestions).to.not.be.empty;
  return [error.message, ...error.suggestions].join('\n');
}

describe('the command line', () => {
  it('hands over only when asked, and only in time for it to matter', async () => {
    expect((await read('pod a')).run.handOverAfterMs).to.equal(undefined);
    expect((await read('pod a --hand-over-after 1h --timeout 0')).run.handOverAfterMs).to.equal(3_600_000);
    expect(await usageError('pod a --hand-over-after 1h')).to.include(
      'never be reached: a run gives up after 30m without progress',
    );
    expect(await usageError('pod a --hand-over-after 170s --timeout 150s')).to.include(
      '2m50s would never be reached: --timeout is 2m30s',
    );
  });

  it('takes --check-workload-cluster only where a plan is reviewed', async () => {
    const flag = '--check-workload-cluster';
    expect((await read(`--plan a.json ${flag}`)).checksWorkloadCluster).to.equal(true);
    for (const mode of ['cluster a --release', 'cluster a --explain', '--check-rules'])
      expect(await usageError(`${mode} ${flag}`)).to.include(`cannot be used with ${flag}`);
  });

  it('takes a reason of up to 500 characters for whatever changes the cluster', async () => {
    const reason = '🔑'.repeat(500);
    for (const mode of ['pod a', 'pod a --release', '--undo', '--restore b', '--plan a.json'])
      expect((await read(`${mode} --reason ${reason}`)).reason).to.equal(reason);
    expect(await usageError(`pod a --reason ${reason}x`)).to.include('501 characters, and the limit is 500');
    for (const mode of ['pod a --explain', '--check-rules', 'pod a --save-plan a.json'])
      expect(await usageError(`${mode} --reason x`)).to.include('cannot be used with --reason');
  });

  it('asks, waits and holds by default', async () => {
    expect(await read('pod a')).to.deep.nested.include({
      operation: 'teardown',
      dryRun: undefined,
      acceptance: { yes: false, strict: false, allow: [] },
      output: 'tree',
      isVerbose: false,
      planning: { keep: [], childrenFirst: false, noHold: false, leftovers: false },
      'run.timeoutMs': 0,
      'run.idleTimeoutMs': 30 * 60_000,
      'run.stallAfterMs': 30_000,
      'run.stripAfterMs': 10 * 60_000,
      'run.stripFinalizers': [],
    });
  });

  const meanings = [
    [
      ['-nfoo', '-n foo', '-n=foo', '--namespace foo', '-n bar -n foo', '-ynfoo'],
      { 'targets.namespace': 'foo' },
    ],
    [['-ojson', '-o=json', '--output=json'], { output: 'json' }],
    [['--dry-run', '--dry-run=client', '--dry-run=true', '--dry_run'], { dryRun: 'client' }],
    [['--dry-run=server'], { dryRun: 'server' }],
    [['--dry-run=none', '--dry-run=false', '--explain=false'], { operation: 'teardown', dryRun: undefined }],
    [['--explain', '--dry-run=none --explain'], { operation: 'explain' }],
    [['--release'], { operation: 'lift-holds' }],
    [['-y', '--yes=true', '-y=1'], { 'acceptance.yes': true }],
    [['--yes=false', '-y=0'], { 'acceptance.yes': false }],
    [['--no-hold'], { 'planning.noHold': true }],
    [['--timeout=1h30m', '--timeout 1.5h'], { 'run.timeoutMs': 5_400_000, 'run.idleTimeoutMs': undefined }],
    [['--timeout=0', '--timeout=0s'], { 'run.timeoutMs': 0, 'run.idleTimeoutMs': undefined }],
    [['--timeout=9999h'], { 'run.timeoutMs': 2 ** 31 - 1 }],
    [['--request-timeout=5', '--request-timeout=5s'], { 'connection.requestTimeoutMs': 5000 }],
    [['--grace-period=0', '--grace-period 1', '--now'], { 'run.gracePeriodSeconds': 1 }],
    [['--grace-period -1', '--grace-period=-1'], { 'run.gracePeriodSeconds': undefined }],
    [
      ['--force', '--force --grace-period=0', '--force=1 --grace-period=-1'],
      { 'planning.force': true, 'run.gracePeriodSeconds': undefined },
    ],
    [['--cascade=orphan', '--cascade orphan', '--cascade=false', '--cascade=F'], { 'planning.orphan': true }],
    [['--wait=false', '--wait=0', '--wait=hookOnly', '--wait --wait=false'], { 'planning.noWait': true }],
    [
      [
        '--cascade',
        '--cascade foreground',
        '--cascade=true',
        '--wait',
        '--wait=legacy',
        '--force=false',
        '--qps 5',
        '--warnings-as-errors=false',
      ],
      { planning: { keep: [], childrenFirst: false, noHold: false, leftovers: false } },
    ],
    [['--kube-context a', '--context=b --kube-context=a'], { 'connection.context': 'a' }],
    [['--cache-dir='], { 'connection.cacheDir': '' }],
    [['--cache-dir a'], { 'connection.cacheDir': 'a' }],
    [['--debug', '-v', '-v 6', '-v6', '-v=6', '--v=6', '--v 6'], { isVerbose: true }],
    [
      ['--allow=data-loss,protected', '--allow data-loss --allow protected'],
      { 'acceptance.allow': ['data-loss', 'protected'] },
    ],
    [['--keep pvc --keep secret/a', '--keep=pvc,secret/a'], { 'planning.keep': ['pvc', 'secret/a'] }],
    [['--as-group a,b --as-group c'], { 'connection.asGroups': ['a,b', 'c'] }],
    [['--token -yx=', '--token=-yx='], { 'connection.token': '-yx=' }],
  ];
  for (const [spellings, meaning] of meanings) {
    it(`understands ${spellings.join(', ')}, before or after the roots`, async () => {
      for (const line of spellings.flatMap((flags) => [`pod a ${flags}`, `${flags} pod a`])) {
        expect(await read(line), line).to.deep.nested.include({ ...meaning, 'targets.words': ['pod', 'a'] });
      }
    });
  }

  it('drops no value of a repeated flag, except where kubectl lets the last win', () => {
    const lastWins = FLAG_NAMES.filter((name) => {
      const values = FLAGS[name].type === 'boolean' ? ['true', 'false'] : ['1', '2'];
      try {
        return readCommandLine(values.map((value) => `--${name}=${value}`)).flags.length < 2;
      } catch (error) {
        expect(error).to.include({ exitCode: 2, message: `--${name} was given twice` });
        return false;
      }
    });
    const kubectls = `recursive kustomize all all-namespaces namespace ignore-not-found dry-run output timeout
      grace-period now cascade wait force interactive no-hooks keep-history description debug cache-dir kuberc kubeconfig context cluster user server token as as-uid certificate-authority
      client-certificate client-key tls-server-name insecure-skip-tls-verify request-timeout v help`;
    expect(lastWins).to.have.members(kubectls.split(/\s+/));
    expect(readCommandLine(['--backup=a', '-y', '--backup=a', '-y']).flags).to.have.length(2);
  });

  it('takes files by repeats and commas, and words after --', async () => {
    expect((await read('-Rf a,b -f - --filename=c')).targets).to.deep.include({
      files: ['a', 'b', '-', 'c'],
      recursive: true,
    });
    expect(await read('role -- --yes')).to.deep.nested.include({
      'acceptance.yes': false,
      'targets.words': ['role', '--yes'],
    });
  });

  it('takes every word after --helm for a release, wherever the flags are', async () => {
    for (const line of ['--helm a b -n x', '--helm -n x a --wait b', '-n x --helm=a -- b', '--helm a,b -nx'])
      expect(await read(line), line).to.deep.nested.include({
        'targets.helm.releases': ['a', 'b'],
        'targets.namespace': 'x',
      });
  });

  it('refuses an empty value for every flag but --cache-dir', async () => {
    for (const name of FLAG_NAMES.filter((one) => one !== 'cache-dir')) {
      for (const empty of ['', ' '])
        expect(await usageError(['pod', 'a', `--${name}=${empty}`])).to.include(`--${name}`);
    }
  });

  it('never reads an unset variable as "all"', async () => {
    const lines = [
      ['pod', ''],
      ['pod', 'a', ''],
      ['pod/'],
      ['/a'],
      ['', 'a'],
      ['pod,', '--all'],
      ['', '--all'],
      ['pod', '-l', ''],
      ['pod', '--all', '-n', ''],
      ['pod', '--field-selector', ','],
      ['-f', ''],
      ['-f', 'a,'],
      ['pod', 'a', '--keep', 'pvc/'],
    ];
    for (const line of lines) expect(await usageError(line), String(line)).to.include('empty');
  });

  const mistakes = {
    '-y': 'Say what to delete',
    pod: 'No name follows',
    'pod -A': 'No name follows',
    'pod a -A': 'A name cannot be used with --all-namespaces',
    'pod a -l x=y': 'A name cannot be used with a selector',
    'pod/a --all': 'A name cannot be used with a selector',
    'pod a pod/b': 'cannot be mixed',
    'pod/a/b': 'is not TYPE/NAME',
    'pod ..': 'cannot be a name',
    'pod a -n ../x': 'cannot be a name',
    'pod -l a=b -l c=d': 'Join the two',
    'pod --all -l a=b': '--all cannot be used with --selector',
    'pod --all -A -n a': '--all-namespaces cannot be used with --namespace',
    '-f a b': 'repeat -f',
    '-f a --all': '--filename cannot be used with --all',
    'pod a --plan p': '--plan cannot be used with a type',
    '--plan p --keep pvc': '--plan cannot be used with --keep',
    'pod a --release --dry-run': '--release cannot be used with --dry-run',
    'pod a --explain --strip-finalizer x': '--explain cannot be used with --strip-finalizer',
    'pod a --backup --dry-run': '--backup needs a value',
    'pod a --token --dry-run': '--token needs a value',
    'pod a -n': '--namespace needs a value',
    'pod a --timeout=30': 'with its unit',
    'pod a --timeout=-1s': 'with its unit',
    'pod a --dry-run=maybe': 'client, server, none',
    'pod a --dry-run=constructor': 'does not take "constructor"',
    'pod a -o table': 'tree, wide, json',
    'pod a --allow=all': 'Use one of: blind-spots, comes-back, data-loss',
    'pod a --concurrency=0': '1 or more',
    'pod a --yes=no': 'true or false',
    'pod a --dryrun': 'Did you mean --dry-run?',
    'pod a -dry-run': 'Use --dry-run',
    'pod a -x': 'Unknown flag -x',
    'pod a --force --now': '--force cannot be used with --now',
    'pod a --cascade=none': 'background, foreground, orphan',
    'pod a --cascade=false --leftovers': '--leftovers cannot be used with --cascade=orphan',
    'pod a --wait=never': 'true, false, watcher',
    'pod a --wait=false --strip-finalizer x': '--strip-finalizer cannot be used with --wait=false',
    '--plan p --wait=0': '--plan cannot be used with --wait=false',
    'pod a --explain --force': '--explain cannot be used with --force',
    'pod a --qps': '--qps needs a value',
    'pod a --description x': '--description needs --helm',
    '--helm -n a --yes': '--helm needs a value',
    'deployment web --helm shop': '--helm cannot be used with a type or a name',
    '--helm shop deployment/web': 'cannot be a name',
  };
  for (const [line, advice] of Object.entries(mistakes)) {
    it(`says what is wrong with: ${line}`, async () => expect(await usageError(line)).to.include(advice));
  }

  it('does not repeat the value of a flag that it does not know', async () => {
    for (const flag of ['--password=hunter2', '--tokn=hunter2', '-phunter2']) {
      expect(await usageError(`pod a ${flag}`)).to.not.include('hunter2');
    }
  });
});
