import * as Flags from '@oclif/core/flags';
import { DEFAULT_WAITS } from '../model/options.js';
import { roughDuration } from '../model/words.js';

const ROOTS = 'Choosing roots';
const PLAN = 'Planning';
const CONSENT = 'Consent';
const RUN = 'Running';
const UNDO = 'Undoing';
const PROTECTING = 'Protecting';
const CONNECTION = 'Connecting, as in kubectl';
const OTHER = 'Other';

const toggle = (helpGroup: string, summary: string): { helpGroup: string; summary: string } => ({
  helpGroup,
  summary,
});

const value = (
  helpGroup: string,
  helpValue: string,
  summary: string,
): { helpGroup: string; helpValue: string; summary: string } => ({ helpGroup, helpValue, summary });

/** Every flag. The parser, `--help`, completion and the test of the flag reference all read this table. */
export const FLAGS = {
  filename: Flags.string({
    ...value(ROOTS, 'PATH', 'Delete the objects in a manifest, a directory, a URL, or - for stdin'),
    char: 'f',
    multiple: true,
    delimiter: ',',
  }),
  recursive: Flags.boolean({ ...toggle(ROOTS, 'With -f, read subdirectories too'), char: 'R' }),
  kustomize: Flags.string({
    ...value(ROOTS, 'DIR', 'Delete what kubectl kustomize builds from it'),
    char: 'k',
  }),
  helm: Flags.string({
    ...value(ROOTS, 'RELEASE', 'Uninstall a Helm release, running its hooks'),
    multiple: true,
    delimiter: ',',
  }),
  selector: Flags.string({ ...value(ROOTS, 'SELECTOR', 'Delete the objects with these labels'), char: 'l' }),
  'field-selector': Flags.string(value(ROOTS, 'SELECTOR', 'Delete the objects with these fields')),
  all: Flags.boolean(toggle(ROOTS, 'Delete every object of the type')),
  'older-than': Flags.string(value(ROOTS, 'DURATION', 'Only the roots that are older than this, such as 3d')),
  'all-namespaces': Flags.boolean({ ...toggle(ROOTS, 'Select in every namespace'), char: 'A' }),
  namespace: Flags.string({ ...value(ROOTS, 'NAME', 'The namespace to look in'), char: 'n' }),
  'ignore-not-found': Flags.boolean(toggle(ROOTS, 'A root that does not exist is no error')),
  leftovers: Flags.boolean(toggle(ROOTS, 'The root is gone: delete what it left behind')),
  'with-unused': Flags.boolean(
    toggle(ROOTS, 'Also delete what would be left unused, such as a Service or a ConfigMap'),
  ),

  'dry-run': Flags.string(
    value(PLAN, 'client|server', 'Print the plan and stop; server also asks admission about every delete'),
  ),
  explain: Flags.boolean(
    toggle(PLAN, 'Only say why it is stuck. With no name, look over the namespace, or with -A the cluster'),
  ),
  'exit-code': Flags.boolean(toggle(PLAN, 'With --explain, exit 4 if anything is found')),
  output: Flags.string({
    ...value(PLAN, 'FORMAT', 'tree, wide, json, yaml, name, dot, mermaid or jsonl'),
    char: 'o',
    default: 'tree',
  }),
  keep: Flags.string({
    ...value(PLAN, 'TYPE[/NAME]', 'Leave these in place'),
    multiple: true,
    delimiter: ',',
  }),
  cascade: Flags.string(
    value(PLAN, 'orphan', 'With orphan, keep every dependent. Otherwise they go, leaf-first'),
  ),
  rules: Flags.string({ ...value(PLAN, 'PATH', 'Add a rule pack, or a directory of them'), multiple: true }),
  'check-rules': Flags.boolean(
    toggle(PLAN, "Change nothing: check your rule packs against the cluster's types"),
  ),
  'trace-rules': Flags.boolean(toggle(PLAN, 'Say what each rule matched, and why a near miss failed')),
  'check-workload-cluster': Flags.boolean(
    toggle(PLAN, "List the load balancers and volumes that a Cluster's own workloads would leave behind"),
  ),
  'children-first': Flags.boolean(toggle(PLAN, 'Mark children before their owner')),
  'no-hold': Flags.boolean(toggle(PLAN, 'Place no holds')),
  'save-plan': Flags.string(value(PLAN, 'FILE', 'Write the plan to a file, for review')),
  plan: Flags.string(value(PLAN, 'FILE', 'Run a saved plan')),

  yes: Flags.boolean({ ...toggle(CONSENT, 'Do not ask. This alone never strips a finalizer'), char: 'y' }),
  interactive: Flags.boolean({ ...toggle(CONSENT, 'Ask, as it does without --yes'), char: 'i' }),
  allow: Flags.string({
    ...value(
      CONSENT,
      'HAZARD',
      'Accept data-loss, in-use, protected, disruption, comes-back, blind-spots or kept',
    ),
    multiple: true,
    delimiter: ',',
  }),
  reason: Flags.string(value(CONSENT, 'TEXT', 'Say why, for the history and for a denial')),
  strict: Flags.boolean(
    toggle(CONSENT, 'Refuse if something could not be checked, or nothing is to be deleted'),
  ),
  'skip-refused': Flags.boolean(
    toggle(CONSENT, 'Leave a refused root untouched, go on with the rest, and exit 4'),
  ),
  'strip-finalizer': Flags.string({
    ...value(CONSENT, 'NAME', 'Strip this finalizer from members that are stuck on it, after saving a copy'),
    multiple: true,
    delimiter: ',',
  }),
  'strip-after': Flags.string({
    ...value(CONSENT, 'DURATION', 'How long a member must have been terminating before a strip'),
    default: roughDuration(DEFAULT_WAITS.stripAfterMs),
  }),
  'hand-over-after': Flags.string(
    value(
      CONSENT,
      'DURATION',
      'Once nothing has moved for this long, give up the order and do as kubectl delete does',
    ),
  ),

  timeout: Flags.string(
    value(
      RUN,
      'DURATION',
      `Give up after this long in all; 0 is never. Unset: after ${roughDuration(DEFAULT_WAITS.idleTimeoutMs)} without progress`,
    ),
  ),
  wait: Flags.string(
    value(RUN, 'false', 'With false, do as kubectl does, and end once the deletes are accepted'),
  ),
  'stall-after': Flags.string({
    ...value(RUN, 'DURATION', 'Diagnose an object that makes no progress for this long'),
    default: roughDuration(DEFAULT_WAITS.stallAfterMs),
  }),
  'grace-period': Flags.string(value(RUN, 'SECONDS', "The time that Pods get to stop; -1 is each one's own")),
  now: Flags.boolean(toggle(RUN, 'The same as --grace-period=1')),
  force: Flags.boolean(toggle(RUN, 'Give Pods no time to stop. It strips no finalizer')),
  'no-hooks': Flags.boolean(toggle(RUN, 'With --helm, run no hooks')),
  'keep-history': Flags.boolean(
    toggle(RUN, "With --helm, keep the release's records, marked as uninstalled"),
  ),
  description: Flags.string(value(RUN, 'TEXT', 'With --keep-history, what helm history shows')),
  concurrency: Flags.string(
    value(RUN, 'N', 'The most requests in flight (default 32, and 256 lists of a scan)'),
  ),
  resume: Flags.boolean(
    toggle(RUN, 'Finish the abandoned teardowns in the namespace, or with -A the cluster'),
  ),
  release: Flags.boolean(toggle(RUN, 'Lift the holds under the roots, and leave the rest to the cluster')),

  undo: Flags.boolean(toggle(UNDO, "Take back this cluster's latest teardown that has not been undone")),
  restore: Flags.string(
    value(UNDO, 'DIR|ID', 'Restore the backup in this directory, or the teardown with this ID'),
  ),
  history: Flags.string(value(UNDO, 'ID', "List this machine's teardowns and restores, or show one in full")),
  'other-cluster': Flags.boolean(toggle(UNDO, "With --restore, accept another cluster's backup")),
  'keep-data': Flags.boolean(toggle(UNDO, 'First set the volumes that would be erased to Retain')),
  backup: Flags.string(value(UNDO, 'DIR', 'First save every member there, also with --yes')),
  'no-backup': Flags.boolean(toggle(UNDO, 'Save no copy at a terminal')),

  protect: Flags.boolean(
    toggle(PROTECTING, 'Guard the roots, and what would take them along, against any delete'),
  ),
  unprotect: Flags.boolean(toggle(PROTECTING, 'Lift that protection, also where the root has gone')),

  kubeconfig: Flags.string(value(CONNECTION, 'FILE', 'The kubeconfig file')),
  context: Flags.string(value(CONNECTION, 'NAME', 'The kubeconfig context')),
  cluster: Flags.string(value(CONNECTION, 'NAME', 'The kubeconfig cluster')),
  user: Flags.string(value(CONNECTION, 'NAME', 'The kubeconfig user')),
  server: Flags.string({ ...value(CONNECTION, 'URL', 'The address of the API server'), char: 's' }),
  token: Flags.string(value(CONNECTION, 'TOKEN', 'A bearer token')),
  as: Flags.string(value(CONNECTION, 'USER', 'Impersonate this user')),
  'as-group': Flags.string({ ...value(CONNECTION, 'GROUP', 'Impersonate this group'), multiple: true }),
  'as-uid': Flags.string(value(CONNECTION, 'UID', 'Impersonate this UID')),
  'certificate-authority': Flags.string(
    value(CONNECTION, 'FILE', "The certificate of the server's authority"),
  ),
  'client-certificate': Flags.string(value(CONNECTION, 'FILE', 'A client certificate')),
  'client-key': Flags.string(value(CONNECTION, 'FILE', 'The key of the client certificate')),
  'tls-server-name': Flags.string(
    value(CONNECTION, 'NAME', "The name to expect in the server's certificate"),
  ),
  'insecure-skip-tls-verify': Flags.boolean(toggle(CONNECTION, "Do not check the server's certificate")),
  'request-timeout': Flags.string(value(CONNECTION, 'DURATION', 'Give up on one request after this long')),
  'cache-dir': Flags.string(value(CONNECTION, 'DIR', "Where the cluster's types are cached")),
  kuberc: Flags.string(value(CONNECTION, 'FILE', "The file of kubectl's preferences")),

  v: Flags.string({ ...value(OTHER, 'LEVEL', 'Log each request, without credentials'), char: 'v' }),
  debug: Flags.boolean(toggle(OTHER, 'The same as -v')),
  help: Flags.boolean({ ...toggle(OTHER, 'Print this help'), char: 'h' }),
  version: Flags.boolean(toggle(OTHER, 'Print the version')),
};

export type FlagName = keyof typeof FLAGS;

export const FLAG_NAMES = Object.keys(FLAGS) as FlagName[];

/** What a flag means when it is given without a value. */
export const BARE_VALUES: Partial<Record<FlagName, string>> = {
  'dry-run': 'client',
  cascade: 'background',
  wait: 'true',
  v: '6',
  history: 'all',
};

export const CASCADES = ['background', 'foreground', 'orphan'] as const;

export function isRepeatable(name: FlagName): boolean {
  const flag = FLAGS[name];
  return flag.type === 'option' && flag.multiple === true;
}

/** Besides the connection's. Whoever gives two selectors means both, so those are not here, though kubectl has them. */
const AS_IN_KUBECTL: readonly FlagName[] = [
  'recursive',
  'kustomize',
  'all',
  'all-namespaces',
  'namespace',
  'ignore-not-found',
  'dry-run',
  'output',
  'timeout',
  'grace-period',
  'now',
  'cascade',
  'wait',
  'force',
  'interactive',
  'no-hooks',
  'keep-history',
  'description',
  'debug',
  'v',
  'help',
];

/** Aliases and scripts rely on a later value of kubectl's and Helm's flags replacing an earlier one. */
export function takesLastValue(name: FlagName): boolean {
  return FLAGS[name].helpGroup === CONNECTION || AS_IN_KUBECTL.includes(name);
}
