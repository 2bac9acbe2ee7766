import { field, listField, textField, type Json } from '../model/object.js';

/**
 * Default field manager names of frameworks, HTTP libraries and command-line tools. They do not identify a
 * program.
 */
const ANONYMOUS =
  /^(manager|controller|controller-manager|operator|main|app|default|unknown|node|node-fetch|undici|curl|okhttp|kopf|Go-http-client|OpenAPI-Generator|python.*|fabric8.*|kubectl.*|before-first-apply)$/i;

export interface Manager {
  readonly name: string;
  /** It wrote the spec as well, so it may only have applied a manifest that lists the finalizer. */
  readonly author: boolean;
}

/** The field manager that put a finalizer on an object. */
export function managerOf(body: Json | undefined, finalizer: string): Manager | undefined {
  const key = `v:${JSON.stringify(finalizer)}`;
  const managers = listField(body, 'metadata', 'managedFields')
    .filter((entry) => field(entry, 'fieldsV1', 'f:metadata', 'f:finalizers', key) !== undefined)
    .map((entry) => ({
      name: textField(entry, 'manager') ?? '',
      author: field(entry, 'fieldsV1', 'f:spec') !== undefined,
    }));
  return managers.find(({ name }) => namesAProgram(name)) ?? managers[0];
}

export function namesAProgram(manager: string): boolean {
  return manager !== '' && !ANONYMOUS.test(manager);
}

export function describeManager({ name, author }: Manager): string {
  return `The finalizer was set by field manager "${name}"${author ? ', which wrote the spec too' : ''}`;
}
