// What a record says that the release is made of.
import type { SourceDocument } from '../files/documents.js';
import { parseYaml } from '../files/yaml-documents.js';
import type { Discovery } from '../kube/client.js';
import { compareText } from '../model/collections.js';
import { SafeDeleteError } from '../model/error.js';
import { field, listField, textField, type Json, type ObjectRef } from '../model/object.js';
import { typeOf } from '../targets/manifest-type.js';
import { manifestsIn, type Manifest } from '../targets/manifests.js';
import { namespaceOf, unusableRecord, type ReleaseRecord } from './record.js';

export const POLICY = 'helm.sh/resource-policy';

export interface ManifestEntry {
  readonly ref: ObjectRef;
  /** It has a resource policy. Helm deletes nothing that has one, whatever its value. */
  readonly kept: boolean;
  /** The names of a StatefulSet's `volumeClaimTemplates`. */
  readonly claimTemplates: readonly string[];
}

export interface Hook {
  /** Its place among the record's hooks. */
  readonly index: number;
  /** Its type is at the manifest's version. For a `generated` name, this has the prefix. */
  readonly ref: ObjectRef;
  readonly generated: boolean;
  readonly events: readonly string[];
  readonly weight: number;
  readonly deletePolicies: readonly string[];
  readonly serviceAccount?: string;
  readonly yaml: string;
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
        return manifestsIn(asHelmReads(document)).map((manifest) => ({
          manifest,
          kept,
          claimTemplates: manifest.kind === 'StatefulSet' ? claimTemplates : [],
        }));
      }),
  ).map(({ manifest, ...rest }) => ({ ...rest, ref: refOf(manifest, record, discovery) }));
}

/**
 * The hooks in Helm's order: by weight, then by name, and otherwise as stored. A hook that cannot be read is left
 * out, unless it is a delete hook and `willRun` is set: then it is an error.
 */
export function hooksOf(record: ReleaseRecord, discovery: Discovery, willRun: boolean): Hook[] {
  const hooks = listField(record.release, 'hooks').flatMap((stored, index) => {
    const texts = (key: string): string[] => listField(stored, key).filter((one) => typeof one === 'string');
    const events = texts('events');
    const read = (): Hook => {
      const yaml = textField(stored, 'manifest') ?? '';
      const { manifest, value } = reading(record, () => onlyObjectIn(yaml, `hook ${index + 1}`));
      const ref = refOf(manifest, record, discovery);
      const policies = texts('delete_policies');
      const spec = field(value, 'spec', 'template', 'spec') ?? field(value, 'spec');
      return {
        index,
        ref: { ...ref, type: { ...ref.type, version: manifest.apiVersion.replace(/.*\//, '') } },
        generated: generatedPrefix(value) !== undefined,
        events,
        weight: Number(field(stored, 'weight') ?? 0),
        deletePolicies: policies.length > 0 ? policies : ['before-hook-creation'],
        serviceAccount: textField(spec, 'serviceAccountName'),
        yaml,
      };
    };
    return willRun && events.some((event) => event.endsWith('-delete'))
      ? [read()]
      : ifReadable(() => [read()]);
  });
  const nameOf = ({ generated, ref }: Hook): string => (generated ? '' : ref.name);
  return hooks.sort((a, b) => a.weight - b.weight || compareText(nameOf(a), nameOf(b)));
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

export function chartOf({ release }: ReleaseRecord): string {
  return ['name', 'version'].flatMap((key) => textField(release, 'chart', 'metadata', key) ?? []).join('-');
}

export function documentsIn(text: string, name: string): SourceDocument[] {
  return parseYaml({ name, text }, { uniqueKeys: 'nowhere' });
}

/** To Helm a list is its items, even if it has a name. */
function asHelmReads(document: SourceDocument): SourceDocument {
  const { value } = document;
  const isList = textField(value, 'kind')?.endsWith('List') && Array.isArray(field(value, 'items'));
  return isList ? { ...document, value: { ...(value as object), metadata: {} } } : document;
}

function onlyObjectIn(yaml: string, name: string): { manifest: Manifest; value: Json } {
  const [document, ...others] = documentsIn(yaml, name);
  if (!document || others.length > 0 || field(document.value, 'items') !== undefined)
    throw new SafeDeleteError(`${name} is not one object`);
  const { value } = document;
  const prefix = generatedPrefix(value);
  const metadata = { ...(field(value, 'metadata') as object), name: prefix };
  const named = prefix === undefined ? document : { ...document, value: { ...(value as object), metadata } };
  return { manifest: manifestsIn(named)[0]!, value };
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
export function ifReadable<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch (error) {
    if (error instanceof SafeDeleteError) return [];
    throw error;
  }
}
