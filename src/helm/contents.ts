// What a record says that the release is made of.
import type { SourceDocument } from '../files/documents.js';
import { parseYaml } from '../files/yaml-documents.js';
import { yamlText } from '../files/yaml-text.js';
import type { Discovery } from '../kube/client.js';
import { compareText } from '../model/collections.js';
import { SafeDeleteError } from '../model/error.js';
import { field, listField, textField, type Json, type JsonObject, type ObjectRef } from '../model/object.js';
import { RBAC, type Rule } from '../rbac/bindings.js';
import { typeOf } from '../targets/manifest-type.js';
import { manifestsIn, type Manifest } from '../targets/manifests.js';
import { isAwaited } from './hook-status.js';
import { namespaceOf, unusableRecord, type ReleaseRecord } from './record.js';
import { POLICY } from './revisions.js';

export interface ManifestEntry {
  readonly ref: ObjectRef;
  /** It has a resource policy. Helm deletes nothing that has one, whatever its value. */
  readonly kept: boolean;
  /** Those of its document, which for an item of a `List` is the list. */
  readonly labels?: Json;
  /** The names of a StatefulSet's `volumeClaimTemplates`. */
  readonly claimTemplates: readonly string[];
  /** Those of a Role or a ClusterRole. */
  readonly rules: readonly Rule[];
}

export interface Hook {
  /** Its place among the record's hooks. */
  readonly index: number;
  /** A stored hook that is a `List` gives one of these for each item. They share its `index`, and so its last run. */
  readonly item: { readonly index: number; readonly isLast: boolean };
  /** Its type is at the manifest's version. For a `generated` name, this has the prefix. */
  readonly ref: ObjectRef;
  /** The manifest's `apiVersion`, if the server has the kind only at others. `ref` is then at one of those. */
  readonly unservedVersion?: string;
  readonly generated: boolean;
  readonly events: readonly string[];
  readonly weight: number;
  readonly deletePolicies: readonly string[];
  readonly serviceAccount?: string;
  readonly yaml: string;
  readonly body: JsonObject;
}

export function entriesOf(record: ReleaseRecord, discovery: Discovery): ManifestEntry[] {
  const text = textField(record.release, 'manifest') ?? '';
  return reading(record, () =>
    documentsIn(text, 'manifest')
      // The record lacks the name that the server gave to what has only a `generateName`.
      .filter(({ value }) => generatedPrefix(value) === undefined)
      .flatMap((document) => {
        const kept = field(document.value, 'metadata', 'annotations', POLICY) !== undefined;
        const claimTemplates = listField(document.value, 'spec', 'volumeClaimTemplates').flatMap(
          (template) => textField(template, 'metadata', 'name') ?? [],
        );
        return manifestsIn(
          isList(document.value) ? { ...document, value: withName(document.value, '') } : document,
        ).map((manifest) => ({
          manifest,
          kept,
          labels: field(document.value, 'metadata', 'labels'),
          claimTemplates: manifest.kind === 'StatefulSet' ? claimTemplates : [],
          rules: manifest.apiVersion.startsWith(RBAC)
            ? (listField(document.value, 'rules') as unknown as Rule[]).filter(Boolean)
            : [],
        }));
      }),
  ).map(({ manifest, ...rest }) => ({ ...rest, ref: refOf(manifest, record, discovery) }));
}

/**
 * The hooks in Helm's order: by weight, then by name, and otherwise as stored. A hook that cannot be read is left
 * out, unless it is a delete hook and `willRun` is set: then it is an error.
 */
export function hooksOf(record: ReleaseRecord, discovery: Discovery, willRun: boolean): Hook[] {
  const groups = listField(record.release, 'hooks').map((stored, index) => {
    const texts = (key: string): string[] => listField(stored, key).filter((one) => typeof one === 'string');
    const [events, policies] = [texts('events'), texts('delete_policies')];
    const weight = Number(field(stored, 'weight') ?? 0);
    const deletePolicies = policies.length > 0 ? policies : ['before-hook-creation'];
    const read = (): Hook[] =>
      objectsIn(textField(stored, 'manifest') ?? '', `hook ${index + 1}`, record, discovery)
        // Helm creates all the items before it waits for any. Here they run in turn, and a Job may need the others.
        .sort((a, b) => Number(isAwaited(a.ref)) - Number(isAwaited(b.ref)))
        .map((object, at, all) => {
          const item = { index: at, isLast: at === all.length - 1 };
          return { ...object, index, item, events, weight, deletePolicies };
        });
    const hooks = willRun && events.some((event) => event.endsWith('-delete')) ? read() : ifReadable(read);
    return { weight, name: textField(stored, 'name') ?? '', hooks };
  });
  return groups
    .sort((a, b) => a.weight - b.weight || compareText(a.name, b.name))
    .flatMap(({ hooks }) => hooks);
}

type HookObject = Pick<Hook, 'ref' | 'unservedVersion' | 'generated' | 'serviceAccount' | 'yaml' | 'body'>;

function objectsIn(yaml: string, name: string, record: ReleaseRecord, discovery: Discovery): HookObject[] {
  function visit(document: SourceDocument, text?: string): HookObject[] {
    const { value } = document;
    if (isList(value)) {
      const kind = textField(value, 'kind')!.replace(/List$/, '');
      const implied = kind === '' ? {} : { apiVersion: field(value, 'apiVersion'), kind };
      return listField(value, 'items').flatMap((item, index) =>
        visit({
          value: { ...implied, ...(item as JsonObject) },
          locate: (path = []) => document.locate(['items', index, ...path]),
        }),
      );
    }
    const prefix = generatedPrefix(value);
    const named = prefix === undefined ? document : { ...document, value: withName(value, prefix) };
    return reading(record, () => manifestsIn(named)).map((manifest) => {
      const { apiVersion, kind } = manifest;
      const ref = refOf(manifest, record, discovery);
      const isDropped = ref.type.verbs.length > 0 && !discovery.served.has(`${apiVersion}/${kind}`);
      const version = isDropped ? ref.type.version : apiVersion.replace(/.*\//, '');
      const spec = field(value, 'spec', 'template', 'spec') ?? field(value, 'spec');
      return {
        ref: { ...ref, type: { ...ref.type, version } },
        unservedVersion: isDropped ? apiVersion : undefined,
        generated: prefix !== undefined,
        serviceAccount: textField(spec, 'serviceAccountName'),
        yaml: text ?? yamlText(value as JsonObject),
        body: value as JsonObject,
      };
    });
  }
  const documents = reading(record, () => documentsIn(yaml, name, '1.1'));
  if (documents.length !== 1) throw unusableRecord(record.object, `${name} is not one object`);
  return visit(documents[0]!, yaml);
}

/** What to create. A hook that has a name is sent as Helm stored it. */
export function manifestNamed({ generated, yaml }: Hook, name: string): string | JsonObject {
  return generated ? withName(documentsIn(yaml, 'hook', '1.1')[0]!.value, name) : yaml;
}

/** A record has the files of the chart itself, and none of its subcharts'. */
export function crdsOf(record: ReleaseRecord, discovery: Discovery): ObjectRef[] {
  return listField(record.release, 'chart', 'files')
    .filter((file) => /^crds\/.*\.(ya?ml|json)$/i.test(textField(file, 'name') ?? ''))
    .map((file) => Buffer.from(textField(file, 'data') ?? '', 'base64').toString())
    .flatMap((text) =>
      ifReadable(() =>
        documentsIn(text, 'crds')
          .flatMap(manifestsIn)
          .map((manifest) => refOf(manifest, record, discovery)),
      ),
    );
}

export interface Origin {
  /** The chart's name, and then those of its subcharts that other charts can have too. */
  readonly charts: string[];
  readonly hasSubcharts: boolean;
  /** The time of the first revision, by the clock of whoever installed it. */
  readonly installedAt: number;
}

/** Helm stores only the subcharts that are enabled. One that Chart.yaml does not list shows in the manifest's comments. */
export function originOf({ release }: ReleaseRecord): Origin {
  const metadata = field(release, 'chart', 'metadata');
  const subcharts = listField(metadata, 'dependencies');
  const shared = subcharts.filter((one) => textField(one, 'repository'));
  return {
    charts: [metadata, ...shared].map((one) => textField(one, 'name') ?? ''),
    hasSubcharts:
      subcharts.length > 0 || /^# Source: [^/\n]+\/charts\//m.test(textField(release, 'manifest') ?? ''),
    installedAt: Date.parse(textField(release, 'info', 'first_deployed') ?? ''),
  };
}

export function chartOf({ release }: ReleaseRecord): string {
  return ['name', 'version'].flatMap((key) => textField(release, 'chart', 'metadata', key) ?? []).join('-');
}

function documentsIn(text: string, name: string, version?: '1.1'): SourceDocument[] {
  return parseYaml({ name, text }, { uniqueKeys: 'nowhere', version });
}

/** To Helm a list is its items, even if it has a name. */
function isList(value: Json): boolean {
  return Boolean(textField(value, 'kind')?.endsWith('List')) && Array.isArray(field(value, 'items'));
}

function withName(value: Json, name: string): JsonObject {
  return { ...(value as JsonObject), metadata: { ...(field(value, 'metadata') as JsonObject), name } };
}

function generatedPrefix(value: Json): string | undefined {
  return field(value, 'metadata', 'name') ? undefined : textField(value, 'metadata', 'generateName');
}

function refOf(manifest: Manifest, record: ReleaseRecord, discovery: Discovery): ObjectRef {
  const type = typeOf(manifest, discovery);
  const { name, namespace = namespaceOf(record) } = manifest;
  return type.namespaced ? { type, namespace, name } : { type, name };
}

/** Keeps the message of a parsing error, which quotes no values, but replaces its advice, which is about files. */
function reading<T>(record: ReleaseRecord, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof SafeDeleteError ? unusableRecord(record.object, error.message) : error;
  }
}

/**
 * Ignores parsing errors. It is for parts that Helm does not read during an uninstall, and that this tool only
 * lists.
 */
function ifReadable<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch (error) {
    if (error instanceof SafeDeleteError) return [];
    throw error;
  }
}
