// Reads another cluster through a kubeconfig that someone else wrote. Nothing in that may run a program or name a
// file to read, and no part of it may be printed: so every cause here is in our own words.
import { SafeDeleteError } from '../model/error.js';
import { field, textField, type Json, type JsonObject } from '../model/object.js';
import { isTlsFault, tryParseJson } from './failure.js';
import { sectionEntries, configText, type KubeconfigEntry } from './kubeconfig.js';
import { queryString } from './paths.js';
import { endpointOf, type ConnectionSettings } from './settings.js';
import { Transport, type Reply } from './transport.js';
import { parseMappings } from './yaml.js';

const PAGE = 500;

/** All that is taken from an entry. */
const CLUSTER_KEYS = [
  'server',
  'certificate-authority-data',
  'tls-server-name',
  'insecure-skip-tls-verify',
  'proxy-url',
];
const USER_KEYS = ['token', 'client-certificate-data', 'client-key-data', 'username', 'password'];

/** The keys that name a file, each with the key that can stand in for it. */
const FILE_KEYS = {
  'certificate-authority': 'certificate-authority-data',
  'client-certificate': 'client-certificate-data',
  'client-key': 'client-key-data',
  tokenFile: 'token',
};

/** Its message is safe to print. */
export class Unreadable extends SafeDeleteError {}

export interface UntrustedOptions {
  /** For all the requests together. */
  readonly limitMs: number;
  readonly log?: (line: string) => void;
}

/** Every object of each of these types of the core group. It sends only GETs, each once, and throws `Unreadable`. */
export async function listUntrusted(
  kubeconfig: Buffer,
  plurals: readonly string[],
  options: UntrustedOptions,
): Promise<Json[][]> {
  let transport: Transport | undefined;
  try {
    const opened = (transport = new Transport(untrustedSettings(kubeconfig), {}));
    return await Promise.all(plurals.map((plural) => listAll(opened, plural, options)));
  } catch (error) {
    if (error instanceof Unreadable) throw error;
    throw new Unreadable('the kubeconfig has an entry, a certificate or a token that is not valid');
  } finally {
    transport?.close();
  }
}

function untrustedSettings(kubeconfig: Buffer): ConnectionSettings {
  const [document = { values: {} }] = parseMappings(kubeconfig);
  if (document.flaw !== undefined) throw new Unreadable(`the kubeconfig is malformed: ${document.flaw}`);
  const entry = (section: string, name: string | undefined): JsonObject =>
    sectionEntries(document.values, section, '').get(name ?? '')?.values ?? {};
  const context = entry('context', configText(document.values, 'current-context'));
  const givenUser = entry('user', configText(context, 'user'));
  const cluster = embedded(entry('cluster', configText(context, 'cluster')), CLUSTER_KEYS);
  const user = embedded(givenUser, USER_KEYS);

  if (!/^https:\/\//i.test(configText(cluster.values, 'server') ?? ''))
    throw new Unreadable("the kubeconfig's current context leads to no HTTPS server");
  const hasCredential = USER_KEYS.some((key) => configText(user.values, key));
  if (!hasCredential && (givenUser.exec ?? givenUser['auth-provider']))
    throw new Unreadable('the kubeconfig needs a credential plugin, and none is run from a Secret');
  return { info: { context: '', server: '', namespace: '' }, endpoint: endpointOf(cluster), cluster, user };
}

function embedded(values: JsonObject, keys: readonly string[]): KubeconfigEntry {
  for (const [key, inline] of Object.entries(FILE_KEYS)) {
    if (values[key] && !values[inline])
      throw new Unreadable(`the kubeconfig names a local file in ${key}, and none is read for a Secret`);
  }
  return { values: Object.fromEntries(keys.map((key) => [key, values[key]])), directory: '' };
}

/**
 * It does not use the normal client, which treats an unserved type as an empty list and quotes the server in its
 * errors.
 */
async function listAll(transport: Transport, plural: string, options: UntrustedOptions): Promise<Json[]> {
  const { limitMs, log } = options;
  const deadline = performance.now() + limitMs;
  const credential = await transport.credential();
  const items: Json[] = [];
  let token: string | undefined;
  do {
    const path = `/api/v1/${plural}`;
    const request = { method: 'GET', path: path + queryString({ limit: PAGE, continue: token }) } as const;
    const ms = deadline - performance.now();
    if (ms <= 0 || transport.closed.aborted) throw tooSlow(limitMs);
    const { reply: replying, cancel } = transport.send(request, credential, { ms, total: true });
    // Closing the pool does not reach a request that is still waiting for its proxy.
    const giveUp = (): void => cancel(new Error('closed'));
    transport.closed.addEventListener('abort', giveUp);
    const reply = await replying;
    transport.closed.removeEventListener('abort', giveUp);
    log?.(`GET ${path} ${reply.status || 'failed'}`);

    const body = reply.status === 200 ? tryParseJson(reply.text) : undefined;
    const page = field(body, 'items') ?? [];
    if (!textField(body, 'kind')?.endsWith('List') || !Array.isArray(page))
      throw unreadableError(reply, plural, limitMs);
    for (const item of page) items.push(item);
    token = textField(body, 'metadata', 'continue');
  } while (token);
  return items;
}

function tooSlow(limitMs: number): Unreadable {
  return new Unreadable(`its server did not answer in ${limitMs / 1000}s`);
}

function unreadableError({ status, fault }: Reply, plural: string, limitMs: number): Unreadable {
  if (fault?.code === 'ETIMEDOUT') return tooSlow(limitMs);
  // Print only the code: the message would reveal the address from the kubeconfig.
  const code = fault?.code ? ` (${fault.code})` : '';
  if (isTlsFault(fault)) return new Unreadable(`no trusted connection can be made to its server${code}`);
  if (fault) return new Unreadable(`its server cannot be reached${code}`);
  if (status === 401) return new Unreadable("its server does not accept the kubeconfig's credentials");
  if (status === 403) return new Unreadable(`the kubeconfig's user may not list ${plural}`);
  return new Unreadable(`its server answered ${status}, and not with a list of ${plural}`);
}
