import { isDeepStrictEqual } from 'node:util';

/** Gives the patched copy, or nothing where an operation fails. As on the server, null equals an absent key. */
export function applyPatch(body, operations) {
  let result = body;
  for (const operation of operations) {
    const keys = operation.path.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
    result = apply(result, keys.slice(1), operation);
    if (!result) return undefined;
  }
  return result;
}

function apply(parent, [key, ...deeper], operation) {
  if (typeof parent !== 'object' || parent === null) return undefined;
  const isList = Array.isArray(parent);
  const copy = isList ? [...parent] : { ...parent };
  if (deeper.length > 0) return (copy[key] = apply(parent[key], deeper, operation)) && copy;

  const { op, value } = operation;
  if (op === 'test') return isDeepStrictEqual(parent[key] ?? null, value) ? parent : undefined;
  if (op === 'remove') {
    if (parent[key] === undefined) return undefined;
    if (isList) copy.splice(Number(key), 1);
    else delete copy[key];
  } else if (isList) {
    const index = key === '-' ? parent.length : Number(key);
    if (!(index <= parent.length)) return undefined;
    copy.splice(index, 0, value);
  } else copy[key] = value;
  return copy;
}
