import type * as z from 'zod';
import type { SourceDocument } from '../files/documents.js';
import { SafeDeleteError } from '../model/error.js';
import { field, textField, type Json } from '../model/object.js';
import { API_VERSION } from '../model/documents.js';
import { problemsIn, type PackProblem } from './check.js';
import type { RulePack } from './pack.js';
import { documentOf } from './provenance.js';
import { packJsonSchema, packSchema } from './schema.js';
import { placeText } from './selections.js';
import { similar } from '../model/similar.js';

const PROBLEMS_SHOWN = 10;

interface SchemaProblem {
  readonly path: PackProblem['path'];
  readonly message: string | (() => string);
}

/** Throws, with the file, line and column of each mistake. */
export function validatePack(document: SourceDocument): RulePack {
  const { value } = document;
  if (field(value, 'kind') !== 'RulePack') {
    throw new SafeDeleteError(`${document.locate(['kind'])}: this is not a rule pack`, [
      `A pack starts with "apiVersion: ${API_VERSION}" and "kind: RulePack".`,
    ]);
  }
  const version = textField(value, 'apiVersion');
  if (version && version !== API_VERSION) {
    throw new SafeDeleteError(`${document.locate(['apiVersion'])}: unknown apiVersion "${version}"`, [
      `This release reads ${API_VERSION}. A newer pack needs a newer release.`,
    ]);
  }
  const parsed = packSchema.safeParse(value, { reportInput: true });
  const problems: SchemaProblem[] = parsed.success
    ? [...problemsIn(parsed.data)]
    : parsed.error.issues.flatMap(explain);
  if (parsed.success && problems.length === 0) {
    const pack = parsed.data as RulePack;
    documentOf.set(pack, document);
    return pack;
  }
  const [first = '', ...others] = problems.slice(0, PROBLEMS_SHOWN).map(({ path, message }) => {
    const text = typeof message === 'string' ? message : message();
    return `${document.locate(path)}: ${placeText(path)}: ${text}`;
  });
  if (problems.length > PROBLEMS_SHOWN) others.push(`and ${problems.length - PROBLEMS_SHOWN} more`);
  throw new SafeDeleteError(first, [...others, 'Fix the pack: docs/rules.md describes every key.']);
}

/** Most keys take one value or a list. Of those alternatives, the one that was meant is worth reporting. */
function explain(issue: z.core.$ZodIssue): SchemaProblem[] {
  const { path } = issue;
  const below = (inner: readonly z.core.$ZodIssue[]): SchemaProblem[] =>
    inner.flatMap(explain).map((problem) => ({ ...problem, path: [...path, ...problem.path] }));
  if (issue.input === undefined && issue.code !== 'custom') return [{ path, message: 'is missing' }];
  if (isBareTemplate(issue.input)) {
    return [{ path, message: "has a key without a value: if it is a template, quote it, like '{name}'" }];
  }
  switch (issue.code) {
    case 'unrecognized_keys':
      // Looking for the key that was meant is slow, so it is left until the message is shown.
      return issue.keys.map((key) => ({ path: [...path, key], message: () => unknownKey(key, issue) }));
    case 'invalid_key':
      return below(issue.issues);
    case 'invalid_union': {
      const meant = issue.errors.find((issues) => !isWrongType(issues));
      return meant ? below(meant) : [{ path, message: 'has the wrong type of value' }];
    }
    default:
      return [{ path, message: issue.message.replace(/^Invalid (input|option): /, '') }];
  }
}

/** The issue does not say which keys are allowed, so they are taken from the objects that have its other keys. */
function unknownKey(key: string, { input, keys }: z.core.$ZodIssueUnrecognizedKeys): string {
  const unknown = new Set(keys);
  const known = Object.keys(input ?? {}).filter((name) => !unknown.has(name));
  const allowed = keySetsIn(packJsonSchema() as Json).filter((set) =>
    known.every((name) => set.includes(name)),
  );
  const [meant] = similar(
    key,
    allowed.flat().filter((name) => !known.includes(name)),
  );
  return meant ? `unknown key. Did you mean ${meant}?` : 'unknown key';
}

function keySetsIn(schema: Json | undefined): string[][] {
  if (typeof schema !== 'object' || schema === null) return [];
  return [Object.keys(field(schema, 'properties') ?? {}), ...Object.values(schema).flatMap(keySetsIn)];
}

function isWrongType(issues: readonly z.core.$ZodIssue[]): boolean {
  return issues.some(
    (issue) =>
      issue.path.length === 0 &&
      (issue.code === 'invalid_type' || (issue.code === 'invalid_union' && issue.errors.every(isWrongType))),
  );
}

/** YAML reads an unquoted {name} as a map. */
function isBareTemplate(input: unknown): boolean {
  const values = typeof input === 'object' && input !== null ? Object.values(input) : [];
  return !Array.isArray(input) && values.length === 1 && values[0] === null;
}
