import type { Json } from '../model/object.js';
import { LIMITS, type SourceNode } from './source.js';

export interface YamlEntry {
  readonly key: YamlNode;
  readonly value?: YamlNode;
}

/** A value as it is written in a YAML file. An alias has no parts of its own. */
export class YamlNode implements SourceNode {
  /** How many values it has, and how deep they are nested, with its aliases expanded. */
  size: number;
  height: number;
  /** A colon comes next, so the following node is its value. */
  isKey = false;
  private found: Map<string, SourceNode> | undefined;

  constructor(
    readonly offset: number,
    readonly value: Json,
    /** A list's items, or a mapping's keys and values, in the order of the file. */
    private readonly parts: readonly YamlNode[],
  ) {
    this.size = 1 + (typeof value === 'string' ? Math.floor(value.length / LIMITS.charactersPerValue) : 0);
    this.height = typeof value === 'object' && value !== null ? 1 : 0;
    for (const { size, height } of parts) {
      this.size += size;
      this.height = Math.max(this.height, height + 1);
    }
  }

  /** For a list, each item is the key of an entry. */
  *entries(): Generator<YamlEntry> {
    for (let index = 0; index < this.parts.length; index++) {
      const key = this.parts[index]!;
      yield { key, value: key.isKey ? this.parts[++index] : undefined };
    }
  }

  child(key: string): SourceNode | undefined {
    return (this.found ??= this.findChildren()).get(key);
  }

  private findChildren(): Map<string, SourceNode> {
    const children = new Map<string, SourceNode>();
    const items = Array.isArray(this.value) ? this.value : undefined;
    let index = 0;
    for (const { key, value } of this.entries()) {
      // js-yaml reports no node for some empty items.
      while (key.value !== null && items?.[index] === null) index++;
      if (items) children.set(String(index++), key);
      else children.set(keyText(key), { offset: key.offset, child: (name) => value?.child(name) });
    }
    return children;
  }
}

export function keyText({ value }: YamlNode): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}
