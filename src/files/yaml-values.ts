import { isAlias, isMap, isScalar, isSeq } from 'yaml';
import type { Alias, ParsedNode, Scalar, YAMLMap } from 'yaml';
import type { Json, JsonObject } from '../model/object.js';
import { LIMITS, SourceError, tooDeep, type Source } from './source.js';

/** A value, with the size and height that it has once its aliases are expanded. */
interface Measured {
  value: Json;
  size: number;
  height: number;
}

/** Turns the documents of one file into plain values, resolving aliases and merge keys within the limits. */
export function createConverter(source: Source, uniqueKeys: boolean): (root: ParsedNode | null) => Json {
  const anchors = new Map<string, Measured>();
  let aliased = 0;

  const fail = (node: ParsedNode | null, problem: string, suggestion?: string): never => {
    throw new SourceError(source, node?.range[0] ?? 0, problem, suggestion);
  };

  function convert(node: ParsedNode | null, depth: number): Measured {
    if (isAlias(node)) return expand(node, depth);
    const measured: Measured = { value: null, size: 1, height: isScalar(node) || !node ? 0 : 1 };
    if (node && depth + measured.height > LIMITS.depth) throw tooDeep(source, node.range[0]);
    const child = (item: ParsedNode | null): Json => {
      const { value, size, height } = convert(item, depth + 1);
      measured.size += size;
      measured.height = Math.max(measured.height, height + 1);
      return value;
    };
    if (isScalar(node)) measured.value = scalar(node);
    else if (isSeq(node)) measured.value = node.items.map(child);
    else if (isMap(node)) measured.value = mapping(node, child, depth);
    // Defined only now, so that no value can contain itself.
    if (node?.anchor) anchors.set(node.anchor, measured);
    return measured;
  }

  function expand(alias: Alias.Parsed, depth: number): Measured {
    const target =
      anchors.get(alias.source) ?? fail(alias, 'invalid YAML: no anchor comes before this alias');
    aliased += target.size;
    if (aliased > LIMITS.aliasedValues) {
      const limit = LIMITS.aliasedValues.toLocaleString('en');
      fail(alias, `aliases expand to more than ${limit} values, which is the limit`);
    }
    if (depth + target.height > LIMITS.depth) throw tooDeep(source, alias.range[0]);
    return target;
  }

  function mapping(node: YAMLMap.Parsed, child: (item: ParsedNode | null) => Json, depth: number): Json {
    const own = new Map<string, Json>();
    const merged = new Map<string, Json | undefined>();
    for (const { key, value } of node.items) {
      if (isScalar(key) && key.type === 'PLAIN' && key.source === '<<') {
        for (const base of [child(value)].flat()) {
          if (!isObject(base)) return fail(key, 'invalid YAML: only mappings can be merged');
          for (const [name, item] of Object.entries(base)) if (!merged.has(name)) merged.set(name, item);
        }
        continue;
      }
      const name = keyName(key, child(key));
      // kubectl lets the last one win, and charts rely on that. At the top it would hide a whole object.
      if (own.has(name) && depth === 0 && !source.applied)
        fail(key, 'this key is repeated', 'Put "---" between two documents.');
      if (own.has(name) && uniqueKeys) fail(key, 'this key is repeated');
      own.set(name, child(value));
    }
    return Object.fromEntries(merged.size > 0 ? [...merged, ...own] : own);
  }

  function keyName(node: ParsedNode, key: Json): string {
    if (typeof key !== 'object' || key === null) return isScalar(node) ? node.source : String(key);
    return fail(node, 'invalid YAML: a key must be text', 'If this is a template, render it first.');
  }

  return (root) => {
    anchors.clear();
    return convert(root, 0).value;
  };
}

function scalar({ value, source }: Scalar.Parsed): Json {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  return typeof value === 'number' && Number.isFinite(value) ? value : source;
}

function isObject(value: Json): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
