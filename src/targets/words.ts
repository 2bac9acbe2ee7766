import { usageError } from '../model/error.js';
import { isFromManifests, type TargetOptions } from '../model/options.js';
import { isWebUrl } from '../model/url.js';

const UNSET = 'If it comes from a shell variable, check that the variable is set.';

export interface NamedWord {
  readonly type: string;
  readonly name: string;
}

/**
 * Refuses, without asking the cluster, every way of choosing roots that is empty or contradicts itself. `flag` names an
 * operation other than a delete, for which an example must not be one.
 */
export function checkTargets(options: TargetOptions, flag?: string): void {
  const { words, files, labelSelector, fieldSelector, helm } = options;
  for (const selector of [labelSelector, fieldSelector]) {
    // The server reads a field selector of commas alone as "everything".
    if (selector !== undefined && !/[a-z\d]/i.test(selector))
      throw usageError('The selector is empty', UNSET);
  }
  checkNamespace(options);
  // It is not shown, since it may hold a token.
  if (words.some(isWebUrl)) throw usageError('A URL is not a type or a name', 'Put -f before each URL.');
  helm?.releases.forEach(checkName);
  if (isFromManifests(options)) {
    if (words.length === 0) return;
    if (files.length === 0) {
      const given = helm === undefined ? '-k' : '--helm';
      throw usageError(
        `${given} cannot be used with a type or a name`,
        helm === undefined
          ? 'It takes one value, which names all the roots.'
          : 'The names of the releases come after --helm.',
      );
    }
    throw usageError(
      '-f cannot be used with a type or a name',
      'For several files, repeat -f or give a directory.',
    );
  }
  if (words.length === 0) {
    throw usageError(
      `Say what to ${flag ?? 'delete'}`,
      `For example: kubectl safe-delete deployment web${flag ? ` --${flag}` : ''}`,
      'See kubectl safe-delete --help.',
    );
  }
  if (isSelection(options)) selectedTypes(words);
  else if (namedWords(words).length > 0 && options.allNamespaces) {
    throw usageError('A name cannot be used with --all-namespaces', 'Give its namespace with -n.');
  }
}

export function checkNamespace({ namespace }: TargetOptions): void {
  if (namespace !== undefined) checkName(namespace);
}

/** With manifests, `-l` only picks among them. */
export function isSelection(options: TargetOptions): boolean {
  const { all, labelSelector, fieldSelector } = options;
  return !isFromManifests(options) && (all || labelSelector !== undefined || fieldSelector !== undefined);
}

/** `TYPE1,TYPE2`, before a selector or `--all`. */
export function selectedTypes([types = '', ...names]: readonly string[]): string[] {
  if (names.length > 0 || types.includes('/')) {
    throw usageError(
      'A name cannot be used with a selector or --all',
      'Several types are joined by commas: pods,services',
    );
  }
  return splitTypes(types);
}

/** `TYPE1,TYPE2 NAME...` or `TYPE/NAME...`. */
export function namedWords(words: readonly string[]): NamedWord[] {
  const [first = '', ...names] = words;
  if (words.some((word) => word.trim() === '')) throw usageError('A type or a name is empty', UNSET);
  if (words.every((word) => word.includes('/'))) return words.map(splitTypeAndName);
  if (words.some((word) => word.includes('/'))) {
    throw usageError('TYPE NAME and TYPE/NAME cannot be mixed', 'Write every root as TYPE/NAME.');
  }
  if (names.length === 0) {
    const advice = /^(undo|restore)$/.test(first)
      ? 'To take a teardown back, use --undo.'
      : 'Give a name, a selector (-l) or --all.';
    throw usageError(`No name follows "${first}"`, advice);
  }
  names.forEach(checkName);
  return splitTypes(first).flatMap((type) => names.map((name) => ({ type, name })));
}

export function splitTypeAndName(word: string): NamedWord {
  const [type = '', name = '', ...more] = word.split('/');
  if (type.trim() === '' || name.trim() === '')
    throw usageError(`The type or the name in "${word}" is empty`, UNSET);
  if (more.length > 0 || type.includes(',')) {
    throw usageError(`"${word}" is not TYPE/NAME`, 'Give one type and one name, and the namespace with -n.');
  }
  checkName(name);
  return { type, name };
}

/** A name is one segment of a URL's path, so no object can have one that would be read as another path. */
export function isName(name: string): boolean {
  return name.trim() !== '' && name !== '.' && name !== '..' && !/[/%]/.test(name);
}

function checkName(name: string): void {
  if (!isName(name))
    throw usageError(`"${name}" cannot be a name`, 'A name is not "." or "..", and has no "/" or "%".');
}

function splitTypes(word: string): string[] {
  const types = word.split(',');
  if (types.some((type) => type.trim() === '')) throw usageError('A type is empty', UNSET);
  return [...new Set(types)];
}
