import type { Json } from '../model/object.js';
import { LIMITS, type SourceNode } from './source.js';

export interface YamlEntry {
  readonly key: YamlNode;
  readonly value?: YamlNode;
}

/** A scalar as it is written in a YAML file. It has few fields, because a file can have millions. */
export class YamlNode implements SourceNode {
  /** A colon comes next, so the following node is its value. */
  isKey = false;

  constructor(
    readonly offset: number,
    readonly value: Json,
  ) {}

  /** How many values it has, with its aliases expanded. */
  size(): number {
    return typeof this.value === 'string' ? 1 + Math.floor(this.value.length / LIMITS.charactersPerValue) : 1;
  }

  /** How deep they are nested. */
  height(): number {
    return 0;
  }

  child?(key: string): SourceNode | undefined;
}

/** A list or a mapping. An alias of one has no parts of its own. */
export class YamlCollection extends YamlNode {
  private expandedSize = 1;
  private expandedHeight = 1;
  private found: Map<string, SourceNode> | undefined;

  constructor(
    offset: number,
    value: Json,
    /** A list's items, or a mapping's keys and values, in the order of the file. */
    private readonly parts: readonly YamlNode[],
  ) {
    super(offset, value);
    for (const part of parts) {
      this.expandedSize += part.size();
      this.expandedHeight = Math.max(this.expandedHeight, part.height() + 1);
    }
  }

  aliasAt(offset: number): YamlCollection {
    const alias = new YamlCollection(offset, this.value, []);
    alias.expandedSize = this.expandedSize;
    alias.expandedHeight = this.expandedHeight;
    return alias;
  }

  override size(): number {
    return this.expandedSize;
  }

  override height(): number {
    return this.expandedHeight;
  }

  /** For a list, each item is the key of an entry. */
  *entries(): Generator<YamlEntry> {
    for (let index = 0; index < this.parts.length; index++) {
      const key = this.parts[index]!;
      yield { key, value: key.isKey ? this.parts[++index] : undefined };
    }
  }

  override child(key: string): SourceNode | undefined {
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
      else children.set(keyText(key), { offset: key.offset, child: (name) => value?.child?.(name) });
    }
    return children;
  }
}

export function isCollection(value: Json): value is Extract<Json, object> {
  return typeof value === 'object' && value !== null;
}

export function keyText({ value }: YamlNode): string {
  return isCollection(value) ? '' : String(value);
}
