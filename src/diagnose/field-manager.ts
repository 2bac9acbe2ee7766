import { field, listField, textField, type Json } from '../model/object.js';

/** The names that frameworks, HTTP libraries and people's tools give to every program that uses them. */
const ANONYMOUS =
  /^(manager|controller|controller-manager|operator|main|app|default|unknown|node|node-fetch|undici|curl|okhttp|kopf|Go-http-client|OpenAPI-Generator|python.*|fabric8.*|kubectl.*|before-first-apply)$/i;

/** The field manager that put a finalizer on an object. */
export function managerOf(body: Json | undefined, finalizer: string): string | undefined {
  const key = `v:${JSON.stringify(finalizer)}`;
  const managers = listField(body, 'metadata', 'managedFields')
    .filter((entry) => field(entry, 'fieldsV1', 'f:metadata', 'f:finalizers', key) !== undefined)
    .map((entry) => textField(entry, 'manager') ?? '');
  return (managers.find(namesAProgram) ?? managers[0]) || undefined;
}

export function namesAProgram(manager: string): boolean {
  return manager !== '' && !ANONYMOUS.test(manager);
}
