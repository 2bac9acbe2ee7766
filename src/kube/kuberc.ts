// kubectl's preferences file. It can forbid credential plugins and give flags defaults. kubectl applies neither to its
// own plugins.
import { readFileSync } from 'node:fs';
import { join, normalize } from 'node:path';
import { messageOf, SafeDeleteError } from '../model/error.js';
import { type Json, type JsonObject, listField, textField } from '../model/object.js';
import { locate } from './executable.js';
import { kubeDirectory } from './kubeconfig.js';
import { parseMappings } from './yaml.js';

/** This version has no policy, and other names for the defaults. */
const ALPHA = 'kubectl.config.k8s.io/v1alpha1';
const BETA = 'kubectl.config.k8s.io/v1beta1';
const KUBERC_API_VERSIONS: readonly Json[] = ['kubectl.config.k8s.io/v1', BETA, ALPHA];

export interface PluginPolicy {
  /** The kuberc that sets it. */
  readonly path: string;
  /** The only commands that may run. Empty under DenyAll. */
  readonly allowed: readonly string[];
}

/** Gives nothing where every plugin may run. */
export function loadPluginPolicy(warn: (text: string) => void, env = process.env): PluginPolicy | undefined {
  const { path, preference } = loadKuberc(warn, env);
  return preference && preference.apiVersion !== ALPHA ? policyOf(preference, path) : undefined;
}

/** By the flag's name: the defaults of `kubectl delete`. A file that kubectl ignores gives none. */
export function loadDeleteDefaults(): { path: string; defaults: Map<string, string> } {
  const { path, preference } = loadKuberc(() => {}, process.env);
  const [section, list] = preference?.apiVersion === ALPHA ? ['overrides', 'flags'] : ['defaults', 'options'];
  const flags = listField(preference, section)
    .filter((entry) => textField(entry, 'command')?.trim() === 'delete')
    .flatMap((entry) => listField(entry, list));
  const defaults = new Map(
    flags.map((flag) => [textField(flag, 'name') ?? '', textField(flag, 'default') ?? '']),
  );
  return { path, defaults };
}

function loadKuberc(
  warn: (text: string) => void,
  env: NodeJS.ProcessEnv,
): { path: string; preference?: JsonObject } {
  const path = env.KUBERC || join(kubeDirectory(env), 'kuberc');
  if (env.KUBERC === 'off' || env.KUBECTL_KUBERC?.toLowerCase() === 'false') return { path };
  let preference: JsonObject | undefined;
  try {
    preference = readPreference(path);
  } catch (error) {
    // As for kubectl, only a file that the user named has to be usable.
    if (env.KUBERC) throw malformed(path, messageOf(error));
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') {
      warn(`The kuberc ${path} is ignored: ${messageOf(error)}`);
    }
  }
  return { path, preference };
}

/** `file` is where `command` was found. Links are not followed, as they are not by kubectl. */
export function allows({ allowed }: PluginPolicy, command: string, file: string | undefined): boolean {
  return allowed.some((entry) => entry === command || (file !== undefined && locate(entry) === file));
}

/** A file may have a document for each version of kubectl. The first that is understood counts. */
function readPreference(path: string): JsonObject | undefined {
  const documents = parseMappings(readFileSync(path));
  for (const document of documents) {
    if (document.flaw !== undefined) continue;
    const { kind, apiVersion = '' } = document.values;
    if (kind === 'Preference' && KUBERC_API_VERSIONS.includes(apiVersion)) return document.values;
  }
  if (documents.length === 0) return undefined;
  throw new Error(documents.find(({ flaw }) => flaw)?.flaw ?? `it has no Preference of ${BETA}`);
}

/** A mistake is an error, because it may be a policy that was meant to forbid something. */
function policyOf(preference: JsonObject, path: string): PluginPolicy | undefined {
  const policy = preference.credentialPluginPolicy ?? '';
  const list = preference.credentialPluginAllowlist ?? undefined;
  if (policy === 'Allowlist') {
    if (Array.isArray(list) && list.length > 0) {
      return { path, allowed: list.map((entry) => commandOf(entry, path)) };
    }
    throw malformed(path, 'the policy Allowlist needs a credentialPluginAllowlist with entries');
  }
  if (policy !== '' && policy !== 'AllowAll' && policy !== 'DenyAll') {
    throw malformed(path, 'credentialPluginPolicy must be AllowAll, DenyAll or Allowlist');
  }
  if (list !== undefined) throw malformed(path, 'credentialPluginAllowlist needs the policy Allowlist');
  return policy === 'DenyAll' ? { path, allowed: [] } : undefined;
}

/** kubectl 1.35 calls it `name`, and later ones `command`. */
function commandOf(entry: Json, path: string): string {
  const name = textField(entry, 'name');
  const command = textField(entry, 'command') || name;
  if (!command || (name && name !== command)) {
    throw malformed(path, 'each entry of credentialPluginAllowlist needs one command');
  }
  if (normalize(command) !== command) {
    throw malformed(path, `"${command}" must be written as "${normalize(command)}"`);
  }
  return command;
}

function malformed(path: string, cause: string): SafeDeleteError {
  return new SafeDeleteError(`Cannot use kuberc ${path}: ${cause}`, [
    'Correct that file, or name another with KUBERC.',
  ]);
}
