// The variables by which Helm chooses a cluster, a user, a namespace and a store. As in Helm, a flag overrides its
// variable, and an empty variable counts as unset.
import type { ConnectionOptions } from '../kube/client.js';
import { SafeDeleteError, usageError } from '../model/error.js';
import type { ClusterInfo } from '../model/plan.js';
import { shellCommand } from '../model/kubectl.js';
import { listText } from '../model/words.js';
import { isName } from '../targets/words.js';
import type { HelmEnvironment } from './model.js';

interface Variable {
  readonly name: string;
  readonly flag: string;
  readonly helmFlag: string;
  readonly option: keyof ConnectionOptions;
  /** Gives `undefined` for a text that chooses nothing. */
  readonly read?: (text: string) => string[] | true | undefined;
}

const VARIABLES: readonly Variable[] = [
  { name: 'HELM_NAMESPACE', flag: 'namespace', helmFlag: 'namespace', option: 'namespace' },
  { name: 'HELM_KUBECONTEXT', flag: 'context', helmFlag: 'kube-context', option: 'context' },
  { name: 'HELM_KUBEAPISERVER', flag: 'server', helmFlag: 'kube-apiserver', option: 'server' },
  { name: 'HELM_KUBETOKEN', flag: 'token', helmFlag: 'kube-token', option: 'token' },
  { name: 'HELM_KUBEASUSER', flag: 'as', helmFlag: 'kube-as-user', option: 'as' },
  {
    name: 'HELM_KUBEASGROUPS',
    flag: 'as-group',
    helmFlag: 'kube-as-group',
    option: 'asGroups',
    read: readList,
  },
  {
    name: 'HELM_KUBECAFILE',
    flag: 'certificate-authority',
    helmFlag: 'kube-ca-file',
    option: 'certificateAuthority',
  },
  {
    name: 'HELM_KUBETLS_SERVER_NAME',
    flag: 'tls-server-name',
    helmFlag: 'kube-tls-server-name',
    option: 'tlsServerName',
  },
  {
    name: 'HELM_KUBEINSECURE_SKIP_TLS_VERIFY',
    flag: 'insecure-skip-tls-verify',
    helmFlag: 'kube-insecure-skip-tls-verify',
    option: 'insecureSkipTlsVerify',
    read: (text) => /^(1|t|T|true|True|TRUE)$/.test(text) || undefined,
  },
];

/** `given` has the names of the flags on the command line. */
export function readHelmEnvironment(
  environment: NodeJS.ProcessEnv,
  given: readonly string[],
  { kubeConfig }: ConnectionOptions,
): HelmEnvironment {
  const chosen = VARIABLES.flatMap((variable) => {
    const text = given.includes(variable.flag) ? undefined : environment[variable.name];
    const value = text && variable.read ? variable.read(text) : text;
    return value ? { ...variable, value } : [];
  });
  for (const { name, option, value } of chosen) {
    if (option === 'namespace') {
      if (!isName(String(value)))
        throw usageError(`${name} is not a namespace's name`, 'Correct it, or give -n.');
    } else if (kubeConfig && (option !== 'context' || value !== kubeConfig.getCurrentContext())) {
      // The caller's object cannot be changed, and to ignore the variable could uninstall from another cluster.
      throw usageError(`${name} cannot be used with a kubeConfig`, 'Unset it, or leave out the kubeConfig.');
    }
  }
  const driver = environment.HELM_DRIVER || undefined;
  return {
    variables: [...chosen.map(({ name }) => name), ...(driver ? ['HELM_DRIVER'] : [])],
    connection: Object.fromEntries(chosen.map(({ option, value }) => [option, value])),
    flags: chosen
      .filter(({ option }) => option !== 'token')
      .flatMap(({ flag, value }) => [value].flat().map((one) => `--${flag}=${one}`)),
    driver,
  };
}

function readList(text: string): string[] | undefined {
  const items = text
    .replace(/^[, ]+|[, ]+$/g, '')
    .split(',')
    .filter((item) => item.trim() !== '');
  return items.length > 0 ? items : undefined;
}

/** A variable that was set long ago is the likeliest cause of a wrong cluster or namespace, so the error names it. */
export function namingVariables<T>(error: T, { variables }: HelmEnvironment): T {
  if (!(error instanceof SafeDeleteError) || variables.length === 0) return error;
  const suggestions = [
    ...error.suggestions,
    `The environment sets ${listText(variables)}, which --helm follows.`,
  ];
  return Object.assign(error, { suggestions });
}

/** A command line that uses the same store in a shell without HELM_DRIVER. */
export function withDriver(command: string, { driver }: HelmEnvironment): string {
  return driver ? `HELM_DRIVER=${shellCommand([driver])} ${command}` : command;
}

/** A helm command to paste, pinned to the cluster as far as Helm has flags for that. */
export function helmCommand({ context, namespace, flags = [] }: ClusterInfo, ...words: string[]): string {
  const helmFlags = new Map(VARIABLES.map(({ flag, helmFlag }) => [flag, helmFlag])).set(
    'kubeconfig',
    'kubeconfig',
  );
  const pins = [...(context ? [`--context=${context}`] : []), ...flags].flatMap((word) => {
    const equals = word.indexOf('=');
    const name = helmFlags.get(word.slice(2, equals));
    return name ? `--${name}${word.slice(equals)}` : [];
  });
  return shellCommand(['helm', ...words, '-n', namespace, ...pins]);
}
