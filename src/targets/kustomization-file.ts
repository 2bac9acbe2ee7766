// Recognises a kustomization among what -f was given, which -f cannot build.
import { basename, dirname } from 'node:path';
import { readDocuments } from '../files/documents.js';
import { field, groupOf, textField, type Json } from '../model/object.js';
import { shellCommand } from '../model/kubectl.js';

const FILE_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

export function hasKustomizationName(path: string): boolean {
  return FILE_NAMES.includes(basename(path));
}

/** Other groups have a kind Kustomization too, and those are ordinary objects. */
export function isKustomizeConfig(value: Json): boolean {
  return groupOf(textField(value, 'apiVersion') ?? '') === 'kustomize.config.k8s.io';
}

/** The first of the files that is a kustomization. In one, apiVersion and kind may be left out. */
export async function findKustomization(paths: readonly string[]): Promise<string | undefined> {
  const shallowFirst = paths.filter(hasKustomizationName).sort((a, b) => a.length - b.length);
  for (const path of shallowFirst) {
    // If the file is one that -f reads, its fault is reported then.
    const [first] = await readDocuments(path).catch(() => []);
    if (!first) continue;
    const isUntyped =
      field(first.value, 'apiVersion') === undefined &&
      (textField(first.value, 'kind') ?? 'Kustomization') === 'Kustomization';
    if (isUntyped || isKustomizeConfig(first.value)) return path;
  }
  return undefined;
}

export function useKustomize(path: string): string {
  const directory = dirname(path);
  const flag = shellCommand(directory.startsWith('-') ? [`--kustomize=${directory}`] : ['-k', directory]);
  return `To delete what it builds, use ${flag} in place of -f.`;
}
