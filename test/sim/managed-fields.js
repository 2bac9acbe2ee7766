// Managed fields, as far as the program reads them: which of its patches set a finalizer or a label.
import { finalizersOf } from './kinds.js';

/** Each field under its part and its key, with its value. */
function fieldsOf(body) {
  return new Map([
    ...finalizersOf(body).map((name) => [`f:finalizers v:"${name}"`, true]),
    ...Object.entries(body?.metadata.labels ?? {}).map(([key, value]) => [`f:labels f:${key}`, value]),
  ]);
}

/** As on the server, a write takes each field that it changes or removes from its managers, and gets those that it sets. */
export function managedFieldsOf(before, after, manager, now) {
  const given = after.metadata.managedFields;
  if (!given && !manager) return undefined;
  const [old, fields] = [fieldsOf(before), fieldsOf(after)];
  const changed = [...fields.keys()].filter((key) => old.get(key) !== fields.get(key));
  const entries = new Map(
    (given ?? []).map((entry) => {
      const keys = Object.entries(entry.fieldsV1['f:metadata']).flatMap(([part, named]) =>
        Object.keys(named).map((key) => `${part} ${key}`),
      );
      const left = keys.filter((key) => fields.has(key) && !changed.includes(key));
      return [entry.manager, { time: entry.time, keys: left }];
    }),
  );
  if (manager && changed.length > 0)
    entries.set(manager, { time: now(), keys: [...(entries.get(manager)?.keys ?? []), ...changed] });
  const owning = [...entries].filter(([, { keys }]) => keys.length > 0);
  return owning.length > 0 ? owning.map(toEntry) : undefined;
}

function toEntry([manager, { time, keys }]) {
  const parts = {};
  for (const [part, key] of keys.map((one) => one.split(' '))) (parts[part] ??= {})[key] = {};
  return { manager, operation: 'Update', time, fieldsV1: { 'f:metadata': parts } };
}
